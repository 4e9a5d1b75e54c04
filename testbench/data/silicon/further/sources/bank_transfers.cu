// Each transfer takes two locks in shared memory, and gives the first back if the second is taken.
// case: grid=2 block=64 out=u32:48 builds=nvcc,debug
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  __shared__ int locks[24];
  __shared__ volatile u32 balance[24];
  if (threadIdx.x < 24) locks[threadIdx.x] = 0, balance[threadIdx.x] = 1000;
  __syncthreads();
  u32 from = in[INDEX] % 24, to = (from + 1 + in[INDEX] / 24 % 23) % 24, first = min(from, to), second = max(from, to);
  while (true) {
    while (atomicCAS(locks + first, 0, 1)) {}
    if (!atomicCAS(locks + second, 0, 1)) break;
    atomicExch(locks + first, 0);
  }
  __threadfence_block();
  balance[from] = balance[from] - INDEX, balance[to] = balance[to] + INDEX;
  __threadfence_block();
  atomicExch(locks + second, 0), atomicExch(locks + first, 0);
  __syncthreads();
  if (threadIdx.x < 24) out[blockIdx.x * 24 + threadIdx.x] = balance[threadIdx.x];
}
