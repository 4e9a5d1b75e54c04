// Lanes in an arm exchange with lanes that skipped it, and that have gone on past the place where the arms join.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  u32 value = in[INDEX], early = in[INDEX + 64] % 4, scale = blockDim.x * 3 + gridDim.x;
  if (value & 1) value += __shfl_xor_sync(~0u, value * 3, 1) & ~1u;
  u32 middle = __shfl_xor_sync(~0u, value + scale, 2);
  if (!(value & 1)) value ^= __shfl_xor_sync(~0u, middle, 4);
  value += middle;

  for (u32 round = 0; round < early; ++round) value += __ballot_sync(~0u, value & 8);
  for (u32 at = 0; at < scale; at += 50) value = mix(value, in[at]);
  for (u32 round = early; round < 4; ++round) value = value * 3 + __ballot_sync(~0u, value & 2);
  out[INDEX] = value;
}
