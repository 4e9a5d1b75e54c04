// Calls through an initialised table of function pointers, and through a pointer that is passed on.
// case: grid=2 block=64 out=u32:128 builds=nvcc,debug,clang
#include "common.cuh"

typedef u32 (*Step)(u32, u64);
__device__ __noinline__ u32 add(u32 a, u64 b) { return a + (b >> 7); }
__device__ __noinline__ u32 divide(u32 a, u64 b) { return b / (a | 1); }
__device__ __noinline__ u32 spin(u32 a, u64 b) {
  for (u32 i = 0; i < (b & 7); i++) a = a << 5 | a >> 27;
  return a;
}
__device__ Step steps[4] = {add, divide, spin, add};
__device__ __noinline__ u32 twice(Step step, u32 a) { return step(step(a, 0x123456789abcull), a * 77777ull); }

KERNEL run(const u32* in, u32* out) {
  u32 value = in[INDEX];
  for (int i = 0; i < 4; i++) value = steps[value >> 9 & 3](value, (u64)in[INDEX + i] * value);
  out[INDEX] = twice(steps[value % 3], value);
}
