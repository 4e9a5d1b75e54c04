// A grid-stride loop whose last round shuffles among fewer lanes, after others of the warp have returned.
// case: grid=2 block=50 out=u32:100 builds=nvcc,debug,turing
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  u32 members = __ballot_sync(threadIdx.x < 32 ? ~0u : 0x3ffff, INDEX % 7 != 3), hash = 0;
  if (INDEX % 7 == 3) return;
  for (u32 at = INDEX, end = 700 + in[0] % 64; members = __ballot_sync(members, at < end), at < end; at += 100) {
    u32 value = in[at], highest = 31 - __clz(members);
    hash = mix(hash, __shfl_sync(members, value, highest) + __any_sync(members, value % 16 == 0));
  }
  out[INDEX] = hash;
}
