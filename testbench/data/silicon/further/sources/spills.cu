// Sixty live values under launch bounds that leave 32 registers.
// case: grid=1 block=64 out=u32:64 builds=nvcc,clang
#include "common.cuh"

KERNEL __launch_bounds__(1024, 2) run(const u32* in, u32* out) {
  u32 state[60];
#pragma unroll
  for (int i = 0; i < 60; i++) state[i] = in[INDEX + 64 * i];
#pragma unroll 1
  for (u32 round = 0; round < 1 + threadIdx.x % 3; round++) {
#pragma unroll
    for (int i = 0; i < 60; i++) state[i] += state[(i + 7) % 60] ^ state[(i + 31) % 60] >> round;
  }
  u32 hash = 0;
#pragma unroll
  for (int i = 0; i < 60; i++) hash = hash * 31 + state[i];
  out[INDEX] = hash;
}
