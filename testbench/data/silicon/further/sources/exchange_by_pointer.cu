// Lanes call different functions through a table, and shuffle, vote, match and reduce with each other there.
// case: grid=1 block=80 out=u32:80 builds=nvcc,debug
#include "common.cuh"

__device__ u32 plain(u32 members, u32 value) {
  value += __shfl_xor_sync(members, value * 3, 5);
  value ^= __ballot_sync(members, value & 16);
  value += __reduce_add_sync(members, value >> 8) + __match_any_sync(members, value & 3);
  int same;
  value += __match_all_sync(members, members, &same) + same;
  return value + __all_sync(members, value % 16 != 0);
}

// Holds many values across its exchanges.
__device__ u32 crowded(u32 members, u32 value) {
  u32 kept[12];
  for (int at = 0; at < 12; ++at) kept[at] = value = mix(value, at);
  bool odd = value & 1;
  value = __shfl_xor_sync(members, kept[3], 9);
  value -= __ballot_sync(members, odd);
  value *= __reduce_add_sync(members, kept[7] >> 9) | 1;
  value ^= __match_any_sync(members, kept[0] & 3);
  int same;
  __match_all_sync(members, members, &same);
  if (__all_sync(members, true) && odd) value += same;
  for (int at = 0; at < 12; ++at) value = mix(value, kept[11 - at]);
  return value;
}

__device__ u32 (*table[3])(u32, u32);
__device__ u32 forwarding(u32 members, u32 value) { return table[value >> 4 & 1](members, ~value) * 7 + value; }

KERNEL run(const u32* in, u32* out) {
  if (threadIdx.x == 0) table[0] = plain, table[1] = crowded, table[2] = forwarding;
  __syncthreads();
  u32 value = in[INDEX], members = threadIdx.x < 64 ? ~0u : 0xffff;
  for (int round = 0; round < 3; ++round) value = table[(value >> 7) % 3](members, value);
  out[INDEX] = value;
}
