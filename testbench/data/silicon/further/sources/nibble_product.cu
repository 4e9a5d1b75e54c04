// Four-bit and FP8 matrix products on tensor cores, with scaling and saturating conversions after them.
// case: grid=1 block=32 out=u32:256
#include <cuda_fp8.h>
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  int sums[4] = {};
  float reals[4] = {};
  for (int step = 0; step < 3; step++) {
    uint4 a = ((const uint4*)in)[INDEX + 32 * step];
    uint2 b = ((const uint2*)in)[INDEX + 300 + 32 * step];
    asm("mma.sync.aligned.m16n8k64.row.col.satfinite.s32.s4.u4.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3]) : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
    const u32 small = 0xbfbfbfbf;
    asm("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e5m2.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(reals[0]), "+f"(reals[1]), "+f"(reals[2]), "+f"(reals[3])
        : "r"(a.x & small), "r"(a.y & small), "r"(a.z & small), "r"(a.w & small), "r"(b.x & small), "r"(b.y & small));
  }
  ((int4*)out)[INDEX] = {sums[0], sums[1], sums[2], sums[3]};
  for (int i = 0; i < 3; i++) out[128 + 32 * i + INDEX] = __float_as_uint(reals[i]);
  out[224 + INDEX] = __nv_fp8x4_e4m3(float4{reals[3], sums[0] * 0.7f, sums[1] * 1e-4f, 1e9f}).__x;
}
