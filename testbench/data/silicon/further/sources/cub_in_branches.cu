// CUB's warp scans and reductions on groups of eight lanes that take different branches.
// case: grid=1 block=64 out=u32:64 builds=nvcc,turing
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  using Scan = cub::WarpScan<u64, 8>;
  using Reduce = cub::WarpReduce<short, 8>;
  __shared__ Scan::TempStorage scans[8];
  __shared__ Reduce::TempStorage sums[8];
  u32 group = INDEX / 8;
  u64 value = in[INDEX], total;
  for (u32 choices = in[100 + group] % 61; choices; choices /= 3) {
    if (choices % 3 == 0) Scan(scans[group]).ExclusiveSum(value << 9, value, total), value ^= total;
    else if (choices % 3 == 1) value += Scan(scans[group]).Broadcast(Reduce(sums[group]).Sum((short)value), 0);
    else Scan(scans[group]).InclusiveScan(value, value, cuda::maximum<>());
  }
  out[INDEX] = mix64(0, value);
}
