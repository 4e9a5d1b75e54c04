// Persistent warps take jobs from a counter, and a barrier of their own joins the whole grid.
// case: grid=6 block=64 out=u32:100 builds=nvcc,debug
#include "common.cuh"

__device__ u32 next_job, finished, results[100];

KERNEL run(const u32* in, u32* out) {
  for (;;) {
    u32 job = 0;
    if (threadIdx.x % 32 == 0) job = atomicAdd(&next_job, 1);
    job = __shfl_sync(~0u, job, 0);
    if (job >= 100) break;
    u32 sum = __reduce_add_sync(~0u, in[job * 32 + threadIdx.x % 32] >> job % 9);
    if (threadIdx.x % 32 == 0) results[job] = sum;
  }
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) {
    atomicAdd(&finished, 1);
    while (atomicAdd(&finished, 0) < gridDim.x) {}
    __threadfence();
  }
  __syncthreads();
  if (INDEX < 100) out[INDEX] = __ldcg(results + 99 - INDEX);
}
