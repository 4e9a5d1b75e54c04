// A tiled product fed by a three-stage ring of cp.async, with zero-filled edges.
// case: grid=1 block=16,8 out=u32:128 builds=nvcc,debug
#include <cuda_pipeline_primitives.h>
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  __shared__ alignas(16) u32 ring[3][256];
  u32 t = threadIdx.y * 16 + threadIdx.x, sum = 0;
  auto fetch = [&](int step) {
    if (step < 7) __pipeline_memcpy_async(ring[step % 3] + 2 * t, in + step * 256 + 2 * t, 8, t == 127 ? 4 : 0);
    __pipeline_commit();
  };
  fetch(0), fetch(1);
  for (int step = 0; step < 7; step++) {
    __pipeline_wait_prior(1);
    __syncthreads();
    fetch(step + 2);
    const u32* tile = ring[step % 3];
    for (int k = 0; k < 8; k++) sum += tile[threadIdx.y * 8 + k] * tile[128 + k * 16 + threadIdx.x];
  }
  out[t] = sum;
}
