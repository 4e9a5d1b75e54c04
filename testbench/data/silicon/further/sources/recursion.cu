// Direct and mutual recursion, to depths that differ between the lanes.
// case: grid=2 block=48 out=u32:96 builds=nvcc,debug,clang
#include "common.cuh"

__device__ __noinline__ u32 odd_step(u32 n, u32 depth);
__device__ __noinline__ u32 even_step(u32 n, u32 depth) {
  return depth == 0 ? n : (n & 1 ? odd_step(n, depth - 1) : even_step(n / 2, depth - 1)) * 3 + depth;
}
__device__ __noinline__ u32 odd_step(u32 n, u32 depth) { return depth == 0 ? ~n : even_step(3 * n + 1, depth - 1) ^ n; }
__device__ __noinline__ u64 fibonacci(int n, u64 salt) {
  return n < 2 ? salt + n : fibonacci(n - 1, salt * 5) + fibonacci(n - 2, salt + 1);
}

KERNEL run(const u32* in, u32* out) {
  u32 value = in[INDEX];
  out[INDEX] = mix64(even_step(value, value >> 29), fibonacci(value % 7, value));
}
