// Arms that return, and so never join, exchange with each other and with a function that one of them calls.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug
#include "common.cuh"

__device__ __noinline__ u32 climb(u32 value, u32 depth) {
  if (depth != 0) return mix(climb(value + 1, depth - 1), value);
  return __shfl_xor_sync(~0u, value, 3) + __ballot_sync(~0u, value & 4);
}

KERNEL run(const u32* in, u32* out) {
  u32 value = in[INDEX];
  if (value % 4 == 0) {
    atomicAdd(&out[INDEX], climb(value, value >> 30));
    return;
  }
  if (value % 4 == 1) {
    value = __shfl_xor_sync(~0u, ~value, 9);
    atomicMax(&out[INDEX], value ^ __ballot_sync(~0u, value & 8));
    return;
  }
  value *= __shfl_xor_sync(~0u, value, 16);
  out[INDEX] = value - __ballot_sync(~0u, value & 64);
}
