// Double-double arithmetic and compensated sums, where a fused or reordered operation changes the bits.
// case: grid=1 block=64 in=f64 out=f64:256 builds=nvcc,debug
#include "common.cuh"

__device__ double2 two_sum(double a, double b) {
  double sum = __dadd_rn(a, b), part = sum - a;
  return {sum, (a - (sum - part)) + (b - part)};
}

KERNEL run(const double* in, double* out) {
  double2 total = {0, 0};
  float sum = 0, lost = 0;
  for (int i = 0; i < 20; i++) {
    double a = in[INDEX + 64 * i], b = scalbn(in[INDEX + 64 * i + 2000], i * 3), product = __dmul_rn(a, b);
    double2 step = two_sum(total.x, product);
    total = {step.x, total.y + step.y + fma(a, b, -product)};
    float term = (float)b - lost, next = sum + term;
    lost = (next - sum) - term, sum = next;
  }
  double whole;
  out[INDEX * 4] = total.x, out[INDEX * 4 + 1] = total.y, out[INDEX * 4 + 2] = (double)sum - lost;
  out[INDEX * 4 + 3] = modf(total.x / 7e12, &whole) + fmod(total.y, 0.3) + round(whole / 3);
}
