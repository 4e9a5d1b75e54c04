// Producers and consumers on named barriers, reducing barriers, and warps that leave early.
// case: grid=2 block=160 out=u32:320 builds=nvcc,debug
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  __shared__ u32 box[64];
  u32 t = threadIdx.x, hash = in[INDEX];
  hash += __syncthreads_count(hash & 4) + 1000 * __syncthreads_or(hash < 1u << 24) + __syncthreads_and(hash > 99999);
  if (t >= 128) return;
  for (int round = 0; round < 4; round++) {
    if (t < 64) {
      box[t] = hash = mix(hash, round);
      asm volatile("bar.arrive 3, 128; bar.sync 7, 128;" ::: "memory");
    } else {
      asm volatile("bar.sync 3, 128;" ::: "memory");
      hash = mix(hash, box[(t * 5 + round) % 64]);
      asm volatile("bar.arrive 7, 128;" ::: "memory");
    }
  }
  out[INDEX] = hash;
}
