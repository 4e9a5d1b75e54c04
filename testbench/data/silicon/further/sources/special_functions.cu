// Gamma, error, Bessel and power functions.
// case: grid=1 block=64 in=f32 out=f32:512 rtol=2e-4 atol=1e-5 builds=nvcc,fast
#include "common.cuh"

KERNEL run(const float* in, float* out) {
  float x = in[INDEX], y = in[INDEX + 64];
  float* mine = out + INDEX * 8;
  mine[0] = tgammaf(x * 5);
  mine[1] = lgammaf(x * 20);
  mine[2] = erfinvf(x) + erfcf(y * 3);
  mine[3] = j0f(x * 30);
  mine[4] = powf(fabsf(x) * 9, y * 6);
  mine[5] = cbrtf(x) + hypotf(x, y) + log1pf(y);
  mine[6] = tanhf(x * 3) / (1.5f + y) + sqrtf(fabsf(y));
  mine[7] = expf(x * 10) * rsqrtf(2 + y);
}
