// Shuffles, votes, matches and reductions whose members are spread over the arms of a switch.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  u32 value = in[INDEX];
  switch (value % 3) {
    case 0:
      value = __shfl_xor_sync(~0u, value * 5, 1);
      value += __ballot_sync(~0u, value & 8);
      value ^= __reduce_max_sync(~0u, value) + __match_any_sync(~0u, value & 3);
      break;
    case 1:
      __shfl_xor_sync(~0u, in[value & 1023], 7);
      value -= __ballot_sync(~0u, value > 1u << 30);
      __reduce_max_sync(~0u, value >> 1);
      value *= __match_any_sync(~0u, 2);
      break;
    default:
      value = mix(value, __shfl_xor_sync(~0u, ~value, 16));
      __ballot_sync(~0u, true);
      value |= __reduce_max_sync(~0u, 7u) >> 9;
      value += __match_any_sync(~0u, value % 5);
  }
  out[INDEX] = value;
}
