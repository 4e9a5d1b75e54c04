// Infinities, NaNs, zeros and subnormals through comparisons, selections, rounding and conversions.
// case: grid=1 block=64 out=u32:512 builds=nvcc,debug,fast
#include "common.cuh"

__constant__ u32 edges[8] = {0, 0x80000000, 0x7f800000, 0xff800000, 0x7fc00000, 0x00000123, 0x4f000000, 0xbf000000};

KERNEL run(const u32* in, u32* out) {
  float a = __uint_as_float(edges[INDEX % 8]), b = __uint_as_float(edges[INDEX / 8]);
  double wide = a;
  u32* mine = out + INDEX * 8;
  mine[0] = (a < b) | (a >= b) << 1 | (a != b) << 2 | !(a > b) << 3 | isnan(a) << 4 | isfinite(b) << 5 | signbit(b) << 6;
  mine[1] = __float_as_uint(fminf(a, b));
  mine[2] = __float_as_uint(a + b);
  mine[3] = __float_as_uint(copysignf(fdimf(a, b), b));
  mine[4] = __float2int_rn(a) ^ __float2uint_rz(b);
  mine[5] = __float_as_uint(roundf(a)) + __float_as_uint(ceilf(b));
  mine[6] = mix64(ilogbf(a), __double2ll_rd(wide * b));
  mine[7] = __float_as_uint(a > 0 ? -a : fabsf(b)) + __float_as_uint((float)fmax(wide, (double)b));
}
