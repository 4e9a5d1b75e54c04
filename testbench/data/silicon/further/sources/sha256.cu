// SHA-256's rounds, with random constants, for each thread, with its message schedule in a ring.
// case: grid=1 block=32 out=u32:256 builds=nvcc,debug,clang
#include "common.cuh"

__device__ inline u32 turn(u32 x, int n) { return x >> n | x << (32 - n); }

KERNEL run(const u32* in, u32* out) {
  u32 w[16], s[8];
  for (int i = 0; i < 16; i++) w[i] = in[INDEX * 16 + i];
  for (int i = 0; i < 8; i++) s[i] = in[1000 + i];
#pragma unroll 4
  for (int i = 0; i < 64; i++) {
    u32 a = w[(i + 1) & 15], b = w[(i + 14) & 15];
    if (i >= 16) w[i & 15] += (turn(a, 7) ^ turn(a, 18) ^ a >> 3) + w[(i + 9) & 15] + (turn(b, 17) ^ turn(b, 19) ^ b >> 10);
    u32 t = s[7] + (turn(s[4], 6) ^ turn(s[4], 11) ^ turn(s[4], 25)) + ((s[4] & s[5]) ^ (~s[4] & s[6])) + in[2000 + i] + w[i & 15];
    u32 u = (turn(s[0], 2) ^ turn(s[0], 13) ^ turn(s[0], 22)) + ((s[0] & s[1]) ^ (s[0] & s[2]) ^ (s[1] & s[2]));
    for (int j = 7; j > 0; j--) s[j] = s[j - 1];
    s[4] += t;
    s[0] = t + u;
  }
  for (int i = 0; i < 8; i++) out[INDEX * 8 + i] = s[i];
}
