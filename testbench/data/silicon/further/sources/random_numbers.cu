// Philox and a 64-bit permuted generator, with conversions in each rounding mode.
// case: grid=1 block=8,4,2 out=u32:64 builds=nvcc,debug
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  u32 t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  uint4 c = reinterpret_cast<const uint4*>(in)[t];
  for (u32 round = 0, key = t; round < 10; round++, key += 0x9e3779b9) {
    u64 p = 0xd2511f53ull * c.x, q = 0xcd9e8d57ull * c.z;
    c = make_uint4(q >> 32 ^ c.y ^ key, q, p >> 32 ^ c.w ^ ~key, p);
  }
  u64 state = ((u64)c.x << 32 | c.y) * 6364136223846793005ull + c.z;
  float a = __ull2float_rd(state), b = __int2float_ru(c.w);
  u32 hash = mix(__float_as_uint(__fdiv_rz(a, b)), __float_as_uint(__fsqrt_ru(a)));
  hash = mix64(hash, __double_as_longlong(__ddiv_rd(__ll2double_rz(state), b)));
  hash = mix64(hash, __float2ll_ru(__fmul_rd(b, 1e-3f)) + __double2uint_rn(__dsqrt_rz(a)));
  out[t] = mix(hash, __float_as_uint(__saturatef(__fmaf_ru(b, 1e-9f, 0.1f))) + __float_as_uint(__frcp_rd(b)));
}
