// Lambdas with captures behind a wrapper that erases their type, and a fold over a parameter pack.
// case: grid=1 block=32 out=u32:32 builds=nvcc,debug,clang,clang_debug
#include "common.cuh"

struct Step {
  alignas(8) char state[32];
  u32 (*call)(const char*, u32);
  template <class F>
  __device__ Step(F f) : call([](const char* state, u32 x) { return (*(const F*)state)(x); }) { __builtin_memcpy(state, &f, sizeof f); }
  __device__ u32 operator()(u32 x) const { return call(state, x); }
};

template <class... Steps>
__device__ u32 chained(u32 x, Steps... steps) { return ((x = steps(x)), ...); }
__device__ u32 halve(u32 x) { return x / 2; }

KERNEL run(const u32* in, u32* out) {
  u32 calls = 0;
  u64 a = in[INDEX], b = in[INDEX + 32], c = a * b, d = c >> 7;
  Step step = &halve;
  if (a % 3 == 1) step = [&](u32 x) { return x + ++calls; };
  if (a % 3 == 2) step = [a, b, c, d](u32 x) { return mix64(x, a + b * x + (c ^ d)); };
  u32 result = chained(b, step, [&](u32 x) { return step(x ^ 5); });
  out[INDEX] = result + calls;
}
