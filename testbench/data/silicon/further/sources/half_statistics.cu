// Half and bfloat16 atomics on neighbouring cells of every space, with values that add exactly.
// case: grid=2 block=48 out=u32:24
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include "common.cuh"

template <class T>
__device__ __noinline__ void bump(T* cell, int amount) { atomicAdd(cell, T(amount)); }

KERNEL run(const u32* in, u32* out) {
  __shared__ u32 cells[8];
  if (threadIdx.x < 8) cells[threadIdx.x] = 0;
  __syncthreads();
  u32 value = in[INDEX], *base = value & 64 ? cells : out;
  bump((__half*)base + value % 5, value >> 29);
  bump((__nv_bfloat16*)(base + 3) + value % 3, (int)value >> 30);
  bump((double*)(base + 6), value >> 4);
  atomicAdd((__half2*)(base + 5), __halves2half2(__int2half_rd(value & 3), __short2half_ru(-1)));
  __syncthreads();
  if (threadIdx.x < 8) out[8 + 8 * blockIdx.x + threadIdx.x] = cells[threadIdx.x];
}
