// A layer norm's gradient on vectors of bfloat16, with packed and vector atomics.
// case: grid=4 block=32 in=f32 out=f32:1156 rtol=2e-2 atol=2e-2
#include <cuda_bf16.h>
#include "common.cuh"

KERNEL run(const float* in, float* out) {
  __shared__ __nv_bfloat162 bias[2];
  if (threadIdx.x < 2) bias[threadIdx.x] = __float2bfloat162_rn(0);
  __syncwarp();
  float4 x = __ldcs((const float4*)in + INDEX), g = __ldg((const float4*)in + 200 + INDEX);
  __nv_bfloat162 low = __floats2bfloat162_rn(x.x, x.y), high = __floats2bfloat162_rn(x.z, x.w);
  __nv_bfloat162 squares = __hfma2(low, low, __hmul2(high, high));
  for (int step = 16; step; step /= 2) squares = __hadd2(squares, __shfl_xor_sync(~0u, squares, step));
  float scale = rsqrtf((__low2float(squares) + __high2float(squares)) / 128 + 1e-5f);
  float4 dx = {g.x * scale, g.y * scale, __low2float(__habs2(high)) * scale, __high2float(__hmax2_nan(low, high))};
  __stwt((float4*)out + INDEX, dx);
  atomicAdd((float4*)out + 256 + threadIdx.x, dx);
  atomicAdd(bias + threadIdx.x % 2, __hgt2(low, high));
  __syncwarp();
  if (threadIdx.x == 0) atomicAdd((float2*)out + 576, __bfloat1622float2(__hsub2(bias[0], bias[1])));
}
