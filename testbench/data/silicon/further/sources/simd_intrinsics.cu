// Integer intrinsics: SIMD in a word, dot products, permutes, funnel shifts and halving adds.
// case: grid=1 block=128 out=u32:1024
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  u32 a = in[INDEX], b = in[INDEX + 128], c = in[INDEX + 256];
  u32* mine = out + INDEX * 8;
  mine[0] = __vaddss4(a, b) ^ __vsubus2(b, c) ^ __vavgs4(a, c);
  mine[1] = __vcmpgts4(a, b) + __vsadu4(a, c) + __vabsdiffs2(a, b);
  mine[2] = __dp4a((int)a, (int)b, (int)c) ^ __dp2a_hi(a, b, c);
  mine[3] = __byte_perm(a, b, c) + __funnelshift_rc(a, b, c & 63) + __funnelshift_l(a, b, c);
  mine[4] = __hadd((int)a, (int)b) ^ __urhadd(a, c) ^ __sad((int)a, (int)b, c);
  mine[5] = __mul24(a, b) + __umulhi(a, c) + __fns(a, b & 31, (int)(c % 9) - 4);
  mine[6] = __vimax3_s16x2(a, b, c) ^ __viaddmin_s32_relu(a, b, c) ^ __vminu2(a, c);
  mine[7] = __vnegss4(a) + __vsetleu2(a, b) + __viaddmax_u16x2(a, b, c);
}
