// A single-pass scan whose blocks take tickets and wait for those before them.
// case: grid=12 block=64 out=u32:768 builds=nvcc,debug
#include "common.cuh"

__device__ u32 tickets;
__device__ volatile u64 status[12];  // 1 << 32: a tile's own sum; 2 << 32: its whole prefix

KERNEL run(const u32* in, u32* out) {
  __shared__ u32 tile, sums[2], before;
  if (threadIdx.x == 0) tile = atomicAdd(&tickets, 1);
  __syncthreads();
  u32 at = tile * 64 + threadIdx.x, sum = in[at];
  for (int step = 1; step < 32; step *= 2) {
    u32 lower = __shfl_up_sync(~0u, sum, step);
    if (threadIdx.x % 32 >= step) sum += lower;
  }
  if (threadIdx.x % 32 == 31) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    u32 own = sums[0] + sums[1], prefix = 0;
    status[tile] = 1ull << 32 | own;
    for (int other = tile - 1; other >= 0; other--) {
      u64 seen;
      while ((seen = status[other]) == 0) __nanosleep(20);
      prefix += (u32)seen;
      if (seen >> 33) break;
    }
    status[tile] = 2ull << 32 | (prefix + own);
    before = prefix;
  }
  __syncthreads();
  out[at] = before + sum + (threadIdx.x >= 32 ? sums[0] : 0);
}
