// CUB's guarded loads and stores of a ragged tile, its flags at both ends of runs, and reductions to a key and value.
// case: grid=2 block=96 out=u32:600
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_store.cuh>
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  using Load = cub::BlockLoad<u8, 96, 3, cub::BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED>;
  using Flags = cub::BlockDiscontinuity<u8, 96>;
  using Pair = cub::KeyValuePair<int, s64>;
  using Reduce = cub::BlockReduce<Pair, 96, cub::BLOCK_REDUCE_RAKING>;
  using Store = cub::BlockStore<u32, 96, 3, cub::BLOCK_STORE_TRANSPOSE>;
  __shared__ union { Load::TempStorage load; Flags::TempStorage flags; Reduce::TempStorage reduce; Store::TempStorage store; } space;
  int valid = 250 - 77 * blockIdx.x;
  u8 items[3];
  u32 heads[3], tails[3];
  Load(space.load).Load((const u8*)in + 301 * blockIdx.x, items, valid, 0);
  __syncthreads();
  Flags(space.flags).FlagHeadsAndTails(heads, tails, items, [](u8 a, u8 b) { return a / 64 != b / 64; });
  __syncthreads();
  Pair best = Reduce(space.reduce).Reduce(Pair(threadIdx.x, (s64)items[0] << 33 | items[1]), cub::ArgMax(), valid / 3);
  __syncthreads();
  for (int i = 0; i < 3; i++) heads[i] += 2 * tails[i] + 4 * items[i];
  Store(space.store).Store(out + 300 * blockIdx.x, heads, valid);
  if (threadIdx.x == 0) out[300 * blockIdx.x + 299] = mix64(best.key, best.value);
}
