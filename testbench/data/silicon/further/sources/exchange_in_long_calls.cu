// One function, too long to inline, is called from the kernel and from another, and its lanes meet inside it.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug
#include "common.cuh"

#define FOUR_TIMES(work) work work work work
#define STIR(value) FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(value = value * value + 0x9e37u; value ^= value >> 7;))))

__device__ __noinline__ u32 inner(u32 value) {
  STIR(value)
  return __shfl_sync(~0u, value, value >> 20) + __reduce_min_sync(~0u, value);
}

__device__ __noinline__ u32 outer(u32 value) {
  STIR(value)
  return inner(value) ^ value;
}

KERNEL run(const u32* in, u32* out) {
  u32 value = in[INDEX];
  if (value % 3 == 0) {
    value = inner(value + 1) * 3;
  } else if (value % 3 == 1) {
    value = outer(value) + 5;
  } else {
    value = outer(in[value % 1024]);
  }
  out[INDEX] = value;
}
