// Variable-length integers written to and read from a local stream of bits, and Morton codes.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug,clang
#include "common.cuh"

__device__ inline u64 spread(u64 x) {
  x = (x | x << 16) & 0x0000ffff0000ffff, x = (x | x << 8) & 0x00ff00ff00ff00ff;
  x = (x | x << 4) & 0x0f0f0f0f0f0f0f0f, x = (x | x << 2) & 0x3333333333333333;
  return (x | x << 1) & 0x5555555555555555;
}

KERNEL run(const u32* in, u32* out) {
  u64 stream[6] = {};
  u32 bits = 0, hash = 0;
  for (int i = 0; i < 6; i++) {
    u32 value = in[INDEX * 6 + i] >> in[i + INDEX] % 31 | 1, length = 32 - __builtin_clz(value);
    u64 code = (u64)value << 6 | length;
    stream[bits / 64] |= code << bits % 64;
    if (bits % 64 + length + 6 > 64) stream[bits / 64 + 1] |= code >> (64 - bits % 64);
    bits += length + 6;
  }
  for (u32 at = 0; at < bits;) {
    u64 window = stream[at / 64] >> at % 64 | (at % 64 ? stream[at / 64 + 1] << (64 - at % 64) : 0);
    u32 length = window & 63;
    hash = mix64(hash, spread(window >> 6 & ((1ull << length) - 1)) | spread(at) << 1);
    at += length + 6;
  }
  out[INDEX] = hash;
}
