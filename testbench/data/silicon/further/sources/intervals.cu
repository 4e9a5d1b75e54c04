// Interval arithmetic in directed rounding, with intervals that cancel to signed zeros.
// case: grid=1 block=64 in=f64 out=f64:256 builds=nvcc,debug
#include "common.cuh"

struct Interval { double low, high; };
__device__ Interval operator-(Interval a, Interval b) { return {__dsub_rd(a.low, b.high), __dsub_ru(a.high, b.low)}; }
__device__ Interval scaled(Interval a, double k) {
  return {fmin(__dmul_rd(a.low, k), __dmul_rd(a.high, k)), fmax(__dmul_ru(a.low, k), __dmul_ru(a.high, k))};
}

KERNEL run(const double* in, double* out) {
  double x = INDEX % 5 ? in[INDEX] : 0.0;
  Interval root{__dsqrt_rd(fabs(x)), __dsqrt_ru(fabs(x))}, third{__ddiv_rd(x, 3), __ddiv_ru(x, 3)};
  Interval gap = scaled(root - third, in[INDEX + 64]) - (third - third);
  out[INDEX] = gap.low;
  out[INDEX + 64] = gap.high;
  out[INDEX + 128] = __fma_rd(x, 1.0, -x);
  float low = __double2float_rd(x), high = __double2float_ru(x);
  out[INDEX + 192] = (double)__fsub_rd(low, high) * __frcp_ru(__fmaf_rz(low, high, 1.0f));
}
