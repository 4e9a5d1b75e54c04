// The half and bfloat16 maths functions, and their atomics.
// case: grid=1 block=64 in=f32 out=f32:576 rtol=1e-2 atol=2e-3
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include "common.cuh"

KERNEL run(const float* in, float* out) {
  __shared__ __half sums[4];
  __shared__ __nv_bfloat162 pair;
  if (INDEX < 4) sums[INDEX] = 0;
  if (INDEX == 0) pair = __floats2bfloat162_rn(0, 0);
  __syncthreads();
  __half x = in[INDEX] * 3, y = fabsf(in[INDEX + 64]) + 0.1f;
  __nv_bfloat16 z = in[INDEX + 128] * 2;
  atomicAdd(&sums[INDEX % 4], __int2half_rn(in[INDEX] * 9));
  atomicAdd(&pair, __floats2bfloat162_rn(1, -2));
  __syncthreads();
  float* mine = out + INDEX * 9;
  mine[0] = hexp(x), mine[1] = hlog(y), mine[2] = hsin(x), mine[3] = x / y, mine[4] = hrsqrt(y);
  mine[5] = hexp2(z), mine[6] = htanh(z), mine[7] = __high2float(h2sqrt(__halves2half2(x, y)));
  mine[8] = (float)sums[INDEX % 4] + __high2float(pair);
}
