// AES-like rounds over byte tables in constant and shared memory, then ChaCha's quarter rounds on vectors.
// case: grid=1 block=32 out=u32:128 builds=nvcc,clang,clang_debug
#include "common.cuh"

__constant__ u8 rotations[4] = {16, 12, 8, 7};
__device__ u8 doubled(u8 x) { return x << 1 ^ ((signed char)x >> 7 & 0x1b); }

KERNEL run(const u32* in, u32* out) {
  __shared__ u32 table[64];
  table[INDEX] = in[INDEX + 200], table[INDEX + 32] = in[INDEX + 300];
  __syncthreads();
  union { u32 words[4]; u8 bytes[16]; } state, next;
  for (int i = 0; i < 4; i++) state.words[i] = in[4 * INDEX + i];
#pragma unroll 1
  for (int round = 0; round < 3; round++) {
    for (int i = 0; i < 16; i++) next.bytes[i] = ((const u8*)table)[state.bytes[i * 5 % 16]];
    for (int i = 0; i < 16; i++) state.bytes[i] = doubled(next.bytes[i] ^ next.bytes[i ^ 1]) ^ next.bytes[i ^ 2];
#pragma unroll 1
    for (int i = 0; i < 4; i++) {
      u32 &a = state.words[i & 1 ? 2 : 0], &b = state.words[i & 1 ? 3 : 1], &d = state.words[i & 1 ? 1 : 3];
      a += b, d ^= a, d = d << rotations[i] | d >> (32 - rotations[i]);
    }
  }
  for (int i = 0; i < 4; i++) out[4 * INDEX + i] = state.words[i];
}
