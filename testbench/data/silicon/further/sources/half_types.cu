// Arithmetic, comparisons and conversions in half, bfloat16 and FP8.
// case: grid=1 block=128 in=f32 out=u32:1024
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include "common.cuh"

template <class T> __device__ u32 bits(T value) { u32 word = 0; memcpy(&word, &value, sizeof value); return word; }

KERNEL run(const float* in, u32* out) {
  float x = in[INDEX] * 300, y = in[INDEX + 128], z = in[INDEX + 256] * 1e-4f;
  __half2 a = __floats2half2_rn(x, y), b = __floats2half2_rn(z, x);
  __nv_bfloat162 c = __floats2bfloat162_rn(x, z), d = __floats2bfloat162_rn(y, y);
  u32* mine = out + INDEX * 8;
  mine[0] = bits(__hfma2(a, b, __lowhigh2highlow(a)));
  mine[1] = bits(__hmax2(__habs2(b), __hneg2(a))) ^ bits(__hgt2(a, b));
  mine[2] = bits(__hfma2_relu(c, d, c));
  mine[3] = bits(__hadd_sat(__low2half(b), __high2half(a))) + (__half2int_rd(__low2half(a)) << 16);
  mine[4] = bits(__nv_fp8x2_e4m3(make_float2(x * 2, y))) | bits(__nv_fp8_e5m2(z)) << 16;
  mine[5] = bits(float(__nv_fp8_e4m3(x))) ^ bits(__double2half(y));
  mine[6] = bits(__hsub2_rn(c, d)) ^ bits(h2floor(a));
  mine[7] = bits(__shfl_xor_sync(~0u, a, 3)) + __hisinf(__hmul(__low2half(a), __low2half(a)));
}
