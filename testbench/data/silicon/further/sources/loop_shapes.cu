// Loops that tempt an optimizer: odd strides, counters that wrap, aliased stores and values used afterwards.
// case: grid=1 block=64 out=u32:576 builds=nvcc,debug,clang
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  u32 value = in[INDEX], hash = 0;
  u32* mine = out + 64 + INDEX * 8;
  for (u8 i = 250 + value % 5; i != 4; i++) hash += in[i];
  int down = value % 40;
  for (; down > -7; down -= 3) hash = mix(hash, in[100 + down]);
  for (u32 i = 0xfffffff0u + value % 8; i >= 16; i += 5) hash ^= in[i + 20];
  for (int i = 0; i < 7; i++) mine[i + 1] = mine[value >> i & 7] + mine[i] + hash;
  s64 far = -(s64)(value % 9);
  do hash += (in + 500)[far * 3]; while (++far < 2);
  for (int i = 0; i < 6; i++) {
    for (int j = i; j < 9; j++) {
      if ((value >> j & 3) == 0) continue;
      if ((value >> (i + j) & 15) == 7) goto escape;
      hash = mix(hash, i * j);
    }
  }
  hash = ~hash;
escape:
  out[INDEX] = hash + down;
}
