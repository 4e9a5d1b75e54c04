// A number-theoretic transform modulo 2^64 - 2^32 + 1, with its butterflies over shuffles.
// case: grid=2 block=32 in=u64 out=u64:64 builds=nvcc,debug,turing
#include "common.cuh"

constexpr u64 kPrime = 0xffffffff00000001;
__device__ u64 add(u64 a, u64 b) { u64 sum = a + b; return sum < a || sum >= kPrime ? sum - kPrime : sum; }
__device__ u64 subtract(u64 a, u64 b) { return a < b ? a - b + kPrime : a - b; }
__device__ u64 multiply(u64 a, u64 b) {
  u64 high = __umul64hi(a, b), low = a * b;
  return add(subtract(low >= kPrime ? low - kPrime : low, high >> 32), (high << 32) - (u32)high);
}

KERNEL run(const u64* in, u64* out) {
  u64 x = in[INDEX] % kPrime, root = 64;
  for (int half = 16; half; half /= 2, root = multiply(root, root)) {
    u64 other = __shfl_xor_sync(~0u, x, half), twiddle = 1;
    for (int n = threadIdx.x % half; n; n--) twiddle = multiply(twiddle, root);
    x = threadIdx.x & half ? multiply(subtract(other, x), twiddle) : add(x, other);
  }
  out[blockIdx.x * 32 + (__brev(threadIdx.x) >> 27)] = x;
}
