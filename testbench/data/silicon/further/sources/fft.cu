// A 256-point Fourier transform in shared memory, with bit reversal and sincospi.
// case: grid=2 block=128 in=f32 out=f32:1024 rtol=1e-4 atol=1e-4 builds=nvcc,debug,fast
#include "common.cuh"

KERNEL run(const float2* in, float2* out) {
  __shared__ float2 data[256];
  u32 t = threadIdx.x;
  for (u32 i = t; i < 256; i += 128) data[__brev(i) >> 24] = in[blockIdx.x * 256 + i];
  for (u32 half = 1; half < 256; half *= 2) {
    __syncthreads();
    u32 k = t % half, at = t / half * 2 * half + k;
    float s, c;
    sincospif(-(float)k / half, &s, &c);
    float2 a = data[at], b = data[at + half], w = {b.x * c - b.y * s, b.x * s + b.y * c};
    data[at] = {a.x + w.x, a.y + w.y}, data[at + half] = {a.x - w.x, a.y - w.y};
  }
  __syncthreads();
  for (u32 i = t; i < 256; i += 128) out[blockIdx.x * 256 + i] = data[i];
}
