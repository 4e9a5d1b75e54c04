// Rounds of k-means on integers, with 64-bit shared atomics, counting barriers and a last block that sums up.
// case: grid=3 block=70 out=u32:214 builds=nvcc,debug
#include "common.cuh"

__device__ u32 finished;

KERNEL run(const u32* in, u32* out) {
  __shared__ u64 sums[4];
  __shared__ short2 centres[4];
  __shared__ bool last;
  ushort2 point = ((const ushort2*)in)[INDEX];
  int x = point.x >> 4, y = point.y >> 4, label = -1, moved, rounds = 0;
  if (threadIdx.x < 4) centres[threadIdx.x] = make_short2(x, y);
  do {
    if (threadIdx.x < 4) sums[threadIdx.x] = 0;
    __syncthreads();
    u32 best = ~0u;
    for (int k = 0; k < 4; k++) best = min(best, __sad(x, centres[k].x, __sad(y, centres[k].y, 0)) * 4 + k);
    atomicAdd(sums + best % 4, 1ull << 48 | (u64)x << 24 | y);
    moved = __syncthreads_count(label != best % 4), label = best % 4;
    if (u64 sum = threadIdx.x < 4 ? sums[threadIdx.x] : 0)
      centres[threadIdx.x] = make_short2((sum >> 24 & 0xffffff) / (sum >> 48), (sum & 0xffffff) / (sum >> 48));
  } while (moved && ++rounds < 6);
  out[INDEX] = label;
  if (threadIdx.x == 0) out[210 + blockIdx.x] = rounds + 1, __threadfence(), last = atomicInc(&finished, 2) == 2;
  __syncthreads();
  if (last && threadIdx.x < 3) atomicAdd(out + 213, __ldcv(out + 210 + threadIdx.x));
}
