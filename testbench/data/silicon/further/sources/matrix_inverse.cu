// Gauss-Jordan elimination with pivoting on a local 4x4 matrix of doubles.
// case: grid=1 block=32 in=f64 out=f64:128 rtol=1e-9 atol=1e-12 builds=nvcc,debug,clang
#include "common.cuh"

KERNEL run(const double* in, double* out) {
  double m[4][5];
  for (int r = 0; r < 4; r++) for (int c = 0; c < 5; c++) m[r][c] = in[INDEX * 20 + r * 5 + c];
  for (int k = 0; k < 4; k++) {
    int best = k;
    for (int r = k + 1; r < 4; r++) if (__builtin_fabs(m[r][k]) > __builtin_fabs(m[best][k])) best = r;
    for (int c = 0; c < 5; c++) { double old = m[k][c]; m[k][c] = m[best][c]; m[best][c] = old; }
    for (int r = 0; r < 4; r++) {
      double factor = m[r][k] / m[k][k];
      for (int c = k; r != k && c < 5; c++) m[r][c] -= factor * m[k][c];
    }
  }
  for (int r = 0; r < 4; r++) out[INDEX * 4 + r] = m[r][4] / m[r][r];
}
