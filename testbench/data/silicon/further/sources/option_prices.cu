// Black-Scholes and a binomial tree, and escape times whose overflow ends in infinity.
// case: grid=1 block=64 in=f32 out=f32:192 rtol=1e-5 atol=1e-6 builds=nvcc,fast,turing
#include "common.cuh"

KERNEL run(const float* in, float* out) {
  float spot = 50 + 30 * in[INDEX], years = 1.1f + in[INDEX + 64], sigma = 0.3f, rate = 0.02f;
  float d = (logf(spot / 55) + (rate + sigma * sigma / 2) * years) / (sigma * sqrtf(years));
  out[INDEX] = spot * normcdff(d) - 55 * expf(-rate * years) * normcdff(d - sigma * sqrtf(years));
  float values[12], up = __expf(sigma * sqrtf(years / 11));
  int steps = 4 + INDEX % 8;
#pragma unroll 1
  for (int i = 0; i <= steps; i++) values[i] = fmaxf(spot * __powf(up, 2 * i - steps) - 55, 0);
  for (int n = steps; n > 0; n--)
    for (int i = 0; i < n; i++) values[i] = __fdividef(values[i] * up + values[i + 1], 1 + up);
  out[INDEX + 64] = values[0];
  float x = 0, y = 0;
  int turns = 0;
  for (float old; isfinite(x) && turns < 40; turns++) old = x, x = x * x - y * y + in[INDEX], y = 2 * old * y + in[INDEX + 9];
  out[INDEX + 128] = turns + __saturatef(y);
}
