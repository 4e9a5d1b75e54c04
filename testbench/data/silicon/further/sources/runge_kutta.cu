// An adaptive integrator, templated on the precision and given its equation as a lambda.
// case: grid=1 block=32 in=f32 out=f32:64 rtol=1e-3 atol=1e-4 builds=nvcc,debug,fast
#include "common.cuh"

template <class Real, class Slope>
__device__ __noinline__ Real integrate(Real y, Real end, Slope slope) {
  for (Real t = 0, h = 0.25; t < end; t += h) {
    h = min(end - t + (Real)1e-6, (Real)0.3 / (1 + fabs(slope(t, y))));
    Real a = slope(t, y), b = slope(t + h / 2, y + h / 2 * a), c = slope(t + h / 2, y + h / 2 * b);
    y += h / 6 * (a + 2 * b + 2 * c + slope(t + h, y + h * c));
  }
  return y;
}

KERNEL run(const float* in, float* out) {
  float rate = in[INDEX + 32];
  out[INDEX] = integrate(in[INDEX], 1.5f, [=](float t, float y) { return rate * cosf(t) - sinhf(y); });
  out[INDEX + 32] = integrate((double)in[INDEX], 1.0, [&](double t, double y) { return atan(y * rate) - log2(1 + t); });
}
