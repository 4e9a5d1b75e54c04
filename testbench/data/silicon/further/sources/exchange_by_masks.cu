// With no branch at all, each half of a warp pairs its first shuffle or vote with the other half's second.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  u32 value = in[INDEX], low = threadIdx.x % 32 < 16;
  u32 first = low ? 0xffffu : ~0u, second = low ? ~0u : 0xffff0000u;
  value += __shfl_xor_sync(first, value, low ? 1 : 16);
  value = mix(value, __shfl_xor_sync(second, value, low ? 16 : 2));
  value += __ballot_sync(first, value & 1);
  out[INDEX] = mix(value, __ballot_sync(second, value & 2));
}
