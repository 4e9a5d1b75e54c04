// The double-precision maths library.
// case: grid=1 block=32 in=f64 out=f64:256 rtol=1e-12 atol=1e-14
#include "common.cuh"

KERNEL run(const double* in, double* out) {
  double x = in[INDEX], y = in[INDEX + 32];
  double* mine = out + INDEX * 8;
  int exponent;
  mine[0] = pow(fabs(x) * 100, y * 40);
  mine[1] = log(fabs(x) * 1e-310) + exp(y * 5);
  mine[2] = erfc(x * 9);
  mine[3] = tgamma(y * 8);
  mine[4] = acos(x) + asinh(y * 1e6);
  mine[5] = cbrt(x) / rsqrt(fabs(y));
  mine[6] = frexp(x / (y * 1e-300), &exponent) + exponent + llrint(x * 1e9);
  mine[7] = nextafter(sqrt(fabs(x)), 2.0) * normcdfinv(fabs(y));
}
