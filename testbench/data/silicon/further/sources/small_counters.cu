// Loops on bytes, shorts, floats and pointers, which wrap, run backwards or never start.
// case: grid=1 block=64 out=u32:64 builds=nvcc,turing,clang,clang_debug
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  u32 seed = in[INDEX], hash = 0;
  for (u8 i = seed | 0xe0; i != (seed >> 8 & 15); i++) hash = hash * 3 + i;
  for (short i = -32760 + seed % 20; i < 0; i -= 3) hash ^= i * hash + 1;
  for (u32 i = seed % 11; i-- > 0;) hash += in[i] >> i;
  for (const u16* p = (const u16*)in + seed % 30; p > (const u16*)in + 9; p -= 2) hash = mix(hash, p[-9]);
  for (s64 i = 0xfffffff8ll + seed % 9; i <= 0x100000003ll; i++) hash += i >> 30;
  for (float x = seed % 7; x >= 0.1f; x *= 0.5f) hash += (u32)(x * 64);
  for (int i = 0x7fffffff - seed % 6; i > 0x7ffffff4; i -= 2) hash -= i / 7;
  out[INDEX] = hash;
}
