// Montgomery multiplication of 256-bit numbers, and modular powers in 64 bits.
// case: grid=1 block=32 out=u32:288 builds=nvcc,debug,clang
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  const u32 *a = in + INDEX * 8, *b = a + 256, *m = in + 1000;
  u32 t[10] = {}, inverse = 1;
  for (int i = 0; i < 5; i++) inverse *= 2 - (m[0] | 1) * inverse;
  for (int i = 0; i < 8; i++) {
    u64 carry = 0;
    for (int j = 0; j < 8; j++) carry += (u64)a[j] * b[i] + t[j], t[j] = carry, carry >>= 32;
    carry += t[8], t[8] = carry, t[9] = carry >> 32;
    u32 q = t[0] * -inverse;
    carry = ((u64)q * (m[0] | 1) + t[0]) >> 32;
    for (int j = 1; j < 8; j++) carry += (u64)q * m[j] + t[j], t[j - 1] = carry, carry >>= 32;
    carry += t[8], t[7] = carry, t[8] = t[9] + (carry >> 32);
  }
  u64 power = 1, base = a[0];
  for (u32 e = b[0] & 1023; e != 0; e >>= 1, base = base * base % 4294967291u) if (e & 1) power = power * base % (m[1] | 1);
  for (int j = 0; j < 8; j++) out[INDEX * 9 + j] = t[j];
  out[INDEX * 9 + 8] = power;
}
