// Lanes at different depths of recursion exchange values and pass notes, on the way down and on the way up.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug,turing
#include "common.cuh"

__shared__ u32 notes[64];

__device__ __noinline__ u32 descend(u32 value, u32 depth) {
  if (depth == 0) {
    notes[threadIdx.x] = value;
    __syncwarp();
    value += notes[threadIdx.x ^ 11];
    for (int distance = 1; distance < 32; distance *= 2) value += __shfl_up_sync(~0u, value, distance) >> 3;
    return value ^ __ballot_sync(~0u, value & 4);
  }
  if (value & 32) return mix(descend(value * 5 + 1, depth - 1), depth);
  return descend(value >> 1, depth - 1) * 3 + value;
}

// Every lane makes six exchanges: one at each level that it passes, and the rest at its deepest.
__device__ __noinline__ u32 ladder(u32 value, u32 depth, u32 left) {
  if (depth == 0) {
    for (; left != 0; --left) value = mix(value, __shfl_down_sync(~0u, value, 3));
    return value;
  }
  u32 below = ladder(value + depth, depth - 1, left - 1);
  return mix(value, __shfl_down_sync(~0u, below, 1));
}

KERNEL run(const u32* in, u32* out) {
  u32 value = descend(in[INDEX], in[INDEX + 64] % 5);
  out[INDEX] = ladder(value, in[INDEX + 128] % 6, 6);
}
