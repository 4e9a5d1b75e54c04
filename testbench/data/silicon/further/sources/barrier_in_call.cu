// Barriers and shuffles inside functions that are not inlined, one of them recursive.
// case: grid=2,2 block=64 out=u32:256 builds=nvcc,debug
#include "common.cuh"

__device__ __noinline__ u32 fold(u32* box, u32 width) {
  __syncthreads();
  if (width == 1) return box[0];
  if (threadIdx.x < width / 2) box[threadIdx.x] = mix(box[threadIdx.x], box[threadIdx.x + width / 2]);
  return fold(box, width / 2) + width;
}
__device__ __noinline__ u32 neighbour(u32 value, bool odd) {
  if (odd) value = value / 7 + 1;
  return __shfl_down_sync(~0u, value, 3, 16);
}

KERNEL run(const u32* in, u32* out) {
  __shared__ u32 box[64];
  u32 at = blockIdx.y * 128 + INDEX;
  box[threadIdx.x] = neighbour(in[at], in[at] & 1);
  out[at] = fold(box, 64) ^ neighbour(at, false);
}
