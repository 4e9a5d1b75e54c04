// Virtual methods and their caller use tiles of cooperative groups together, after some lanes have returned.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "common.cuh"

namespace cg = cooperative_groups;
using Tile = cg::thread_block_tile<8>;

struct Step {
  __device__ virtual u64 apply(const Tile& tile, u64 value) const = 0;
};
struct Rotate : Step {
  __device__ u64 apply(const Tile& tile, u64 value) const override {
    value += tile.shfl(value, (tile.thread_rank() + 1) % 8);
    tile.sync();
    value += cg::reduce(tile, (u32)value, cg::greater<u32>());
    return value * 3 + tile.any(value % 8 == 0) + tile.match_any(value & 0x100000001);
  }
};
struct Mirror : Step {
  __device__ u64 apply(const Tile& tile, u64 value) const override {
    value ^= tile.shfl(~value, 7 - tile.thread_rank());
    tile.sync();
    value -= cg::reduce(tile, (u32)(value >> 32), cg::greater<u32>());
    return value * 5 + tile.any(false) + tile.match_any(value & 0x100000000);
  }
};

__device__ __noinline__ u64 perform(const Step& step, const Tile& tile, u64 value) { return step.apply(tile, value) + 1; }

KERNEL run(const u32* in, u32* out) {
  Tile tile = cg::tiled_partition<8>(cg::this_thread_block());
  if (threadIdx.x / 8 == 5) return;
  Rotate rotate;
  Mirror mirror;
  const Step* steps[] = {&rotate, &mirror};
  u64 value = (u64)in[INDEX] << 32 | in[INDEX + 64];
  for (int round = 0; round < 3; ++round) {
    u32 choice = in[INDEX + 128 + 64 * round] % 5;
    if (choice < 2) {
      value = steps[choice]->apply(tile, value);
    } else if (choice < 4) {
      value = perform(*steps[choice - 2], tile, value);
    } else {
      value = tile.shfl(value * 9, 0);
      tile.sync();
      value += cg::reduce(tile, 1u, cg::greater<u32>());
      value = value * 7 + tile.any(true) + tile.match_any(0ull);
    }
  }
  out[INDEX] = mix64(0, value);
}
