// Lanes reach one barrier from different arms, and halves of a warp synchronize on their own.
// case: grid=1 block=96 out=u32:96
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  __shared__ u32 box[96];
  u32 value = in[INDEX], t = threadIdx.x, half = t & 16 ? 0xffff0000 : 0xffff;
  if (value & 1) {
    box[t] = in[value & 255];
    __barrier_sync_count(1, 96);
    value += box[95 - t];
  } else {
    for (u32 n = value >> 29; n; n--) value = mix(value, n);
    box[t] = value;
    __barrier_sync_count(1, 96);
    value ^= box[(t + 40) % 96];
  }
  __syncthreads();
  for (u32 round = 0; round < 2 + t / 16; round++) {
    box[t] = value;
    __syncwarp(half);
    value = mix(value, box[t ^ (round + 1)]);
    __syncwarp(half);
  }
  out[INDEX] = value;
}
