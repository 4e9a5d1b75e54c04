// The maths library's exact functions: remainders, exponents, neighbours and roundings.
// case: grid=1 block=64 out=u32:64
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  double x = ldexp((double)(int)in[INDEX], (int)(in[INDEX + 64] % 90) - 60), y = (int)in[INDEX + 128] / 65536.0, whole;
  float a = x, b = y, part;
  int quotient, exponent;
  u32 hash = 0;
  for (double value : {remquo(x, y, &quotient), frexp(x, &exponent), modf(x, &whole), nextafter(x, y), fdim(x, y),
                       logb(x), scalbn(x, -1060), round(y), nearbyint(x)})
    hash = mix64(hash, __double_as_longlong(value));
  for (float value : {remainderf(a, b), modff(b, &part), nextafterf(a, 0), roundf(b), ldexpf(a, -140)})
    hash = mix(hash, __float_as_uint(value));
  out[INDEX] = mix64(mix(mix(hash, quotient), exponent + ilogbf(a)), llround(x) + lrintf(b) + (s64)whole + (int)part);
}
