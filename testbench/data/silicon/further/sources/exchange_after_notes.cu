// The halves of a warp pass notes at different warp syncs, one step apart, and then reduce together.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  __shared__ volatile u32 notes[2][64];
  u32 value = in[INDEX], early = threadIdx.x & 1;
  if (early) {
    notes[0][threadIdx.x] = value;
    __syncwarp();
  }
  notes[early][threadIdx.x] = early ? value * 3 : value;
  __syncwarp();
  value += notes[early][threadIdx.x ^ 1 ^ early];
  if (!early) __syncwarp();
  out[INDEX] = value + __reduce_add_sync(~0u, value >> 5);
}
