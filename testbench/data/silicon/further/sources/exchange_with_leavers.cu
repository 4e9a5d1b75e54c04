// An arm's exchange names the whole warp, and so waits until the lanes that skipped it have finished the kernel.
// case: grid=2 block=64 out=u32:128 builds=nvcc,debug
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  u32 value = in[INDEX], at = blockIdx.x * 7 + gridDim.x, step = blockIdx.x + 3;
  if (threadIdx.x % 32 < 20) value = __ballot_sync(~0u, value & 1) + __shfl_sync(~0u, value, 3) + at * step;
#pragma unroll 1
  for (; at < 90; at += step++) value = mix(value, at * step);
  out[INDEX] = value;
}
