// CUB's block scans and reductions, by each of their algorithms.
// case: grid=2 block=96 out=u32:192
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include "common.cuh"

struct Larger { __device__ s64 operator()(s64 a, s64 b) const { return a > b ? a : b; } };

KERNEL run(const u32* in, u32* out) {
  using Raking = cub::BlockScan<u32, 96, cub::BLOCK_SCAN_RAKING_MEMOIZE>;
  using ByWarps = cub::BlockScan<s64, 96, cub::BLOCK_SCAN_WARP_SCANS>;
  using Reduce = cub::BlockReduce<u64, 96, cub::BLOCK_REDUCE_RAKING>;
  using Partial = cub::BlockReduce<int, 96>;
  __shared__ Raking::TempStorage a;
  __shared__ ByWarps::TempStorage b;
  __shared__ Reduce::TempStorage c;
  __shared__ Partial::TempStorage d;
  u32 items[3] = {in[INDEX], in[INDEX + 500], in[INDEX + 1000]}, total;
  Raking(a).ExclusiveSum(items, items, total);
  s64 peak = (s64)(int)items[1] * items[2];
  ByWarps(b).InclusiveScan(peak, peak, Larger());
  u64 sum = Reduce(c).Sum((u64)peak >> 8);
  int some = Partial(d).Sum((int)(items[0] & 0xffff), 70);
  u32 hash = mix64(mix(items[0], total), peak);
  out[INDEX] = threadIdx.x == 0 ? mix64(hash, sum) + some : hash;
}
