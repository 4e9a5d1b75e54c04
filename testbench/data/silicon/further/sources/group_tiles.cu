// Cooperative groups: tiles, their reductions and scans, and partitions by label.
// case: grid=2 block=128 out=u32:256
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include "common.cuh"
namespace cg = cooperative_groups;

KERNEL run(const u32* in, u32* out) {
  cg::thread_block block = cg::this_thread_block();
  auto warp = cg::tiled_partition<32>(block);
  auto eight = cg::tiled_partition<8>(warp);
  auto wide = cg::tiled_partition<64>(block);
  u32 value = in[INDEX];
  u32 hash = cg::reduce(eight, value, cg::plus<u32>());
  hash = mix(hash, cg::inclusive_scan(warp, value));
  hash = mix(hash, eight.shfl_xor(value, 5) + eight.ballot(value & 1));
  hash = mix(hash, cg::reduce(wide, value, cg::greater<u32>()));
  auto alike = cg::labeled_partition(warp, value % 3);
  hash = mix(hash, alike.thread_rank() + 100 * alike.size());
  hash = mix(hash, cg::reduce(alike, value, cg::bit_xor<u32>()));
  out[INDEX] = mix(hash, cg::exclusive_scan(alike, value >> 8));
}
