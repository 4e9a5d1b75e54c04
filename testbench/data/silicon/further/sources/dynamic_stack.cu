// alloca in a loop of calls.
// case: grid=1 block=32 out=u32:32
#include <alloca.h>
#include "common.cuh"

__device__ __noinline__ u32 scratch(const u32* in, u32 count) {
  u32* items = (u32*)alloca(count * 4);
  for (u32 i = 0; i < count; i++) items[i] = in[i] * count;
  return items[in[0] % count] + items[in[1] % count];
}

KERNEL run(const u32* in, u32* out) {
  u32 hash = 0;
  for (int i = 0; i < 20; i++) hash = mix(hash, scratch(in + INDEX + i, 1 + in[INDEX + i] % 24));
  out[INDEX] = hash;
}
