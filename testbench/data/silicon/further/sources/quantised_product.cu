// Four-bit weights unpacked into halves by bit tricks, as inference kernels do, and a GELU.
// case: grid=2 block=64 out=f32:128 rtol=5e-3 atol=5e-3
#include <cuda_fp16.h>
#include "common.cuh"

KERNEL run(const u32* in, float* out) {
  float sum = 0;
  for (int k = 0; k < 8; k++) {
    u32 packed = __ldg(in + k * 128 + INDEX);
    for (int part = 0; part < 4; part++) {
      u32 bits = packed >> 4 * part & 0x000f000f | 0x64006400;
      __half2 weights = __hsub2(*reinterpret_cast<__half2*>(&bits), __float2half2_rn(1032));
      char2 inputs = reinterpret_cast<const char2*>(in + 2048)[k * 4 + part];
      float2 product = __half22float2(weights * __halves2half2(__short2half_rn(inputs.x), __short2half_rn(inputs.y)));
      sum += product.x + product.y;
    }
  }
  sum /= 2048;
  out[INDEX] = 0.5f * sum * (1 + tanhf(0.79788456f * (sum + 0.044715f * sum * sum * sum)));
}
