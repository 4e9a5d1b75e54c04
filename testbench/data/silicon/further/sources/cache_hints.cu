// Loads and stores with each cache hint and vector width, prefetches, and tests of a pointer's space.
// case: grid=1 block=64 out=u32:768
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  __shared__ u32 box[64];
  u32 t = INDEX;
  asm volatile("prefetch.global.L2 [%0];" ::"l"(in + 2048 + t));
  u64 policy;
  u32 hinted;
  asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
  asm("ld.global.L1::no_allocate.L2::cache_hint.L2::128B.u32 %0, [%1], %2;" : "=r"(hinted) : "l"(in + t), "l"(policy));
  char4 bytes = __ldcs((const char4*)in + t);
  short2 halves = __ldcg((const short2*)in + t + 64);
  ulonglong2 wide = __ldg((const ulonglong2*)in + t);
  box[t] = __ldlu(in + t) + __ldcv(in + t + 7);
  const u32* somewhere = hinted & 1 ? box + t : in + t;
  __stcs((ulonglong2*)out + t, make_ulonglong2(wide.y + bytes.x, wide.x * halves.y));
  __stwt((short4*)(out + 256) + t, make_short4(bytes.w, bytes.z, halves.x, bytes.y));
  __stcg((uchar2*)(out + 384) + t, make_uchar2(__isShared(somewhere) + 2 * __isGlobal(somewhere), *somewhere));
  atomicAdd((float2*)(out + 512) + t % 8, make_float2(bytes.x, halves.x));
}
