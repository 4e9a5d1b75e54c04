// The maths library's distributions, norms and modified Bessel functions, in both precisions.
// case: grid=1 block=32 in=f64 out=f64:256 rtol=1e-6 atol=1e-9
#include "common.cuh"

KERNEL run(const double* in, double* out) {
  double x = in[INDEX], y = in[INDEX + 32] * 40;
  out += INDEX * 8;
  out[0] = normcdfinv(fabs(x) * (INDEX % 4 ? 1 : 1e-30));
  out[1] = erfcx(y / 4);
  out[2] = rnorm3d(x, y, 1e-3);
  out[3] = rcbrt(y) + asinh(y);
  out[4] = cyl_bessel_i1f(y / 4);
  out[5] = normf(3, (const float[]){(float)x, (float)y, 2}) + rhypotf(x, y);
  out[6] = erfcinvf(1 + x) + log1pf(x);
  out[7] = atan2f(x, y) + expm1f(x) + exp10f(x);
}
