// CUB's warp primitives on logical warps of odd sizes, with segments.
// case: grid=1 block=64 out=u32:64
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  using Segments = cub::WarpReduce<u32>;
  using Eights = cub::WarpScan<u64, 8>;
  using Seven = cub::WarpScan<int, 7>;
  using Reals = cub::WarpScan<double, 16>;
  __shared__ Segments::TempStorage a[2];
  __shared__ Eights::TempStorage b[8];
  __shared__ Seven::TempStorage c[2];
  __shared__ Reals::TempStorage d[4];
  u32 value = in[INDEX], t = threadIdx.x;
  bool head = t % 32 == 0 || value % 5 == 0;
  u32 segment = Segments(a[t / 32]).HeadSegmentedSum(value, head);
  u64 prefix, total;
  Eights(b[t / 8]).ExclusiveSum((u64)value << 9, prefix, total);
  int few = 0;
  if (t % 32 < 7) Seven(c[t / 32]).InclusiveSum((int)(value >> 8), few);
  double real;
  Reals(d[t / 16]).InclusiveSum((double)value, real);
  out[INDEX] = mix64(mix64(mix(head ? segment : 0, few), prefix ^ total), (u64)real);
}
