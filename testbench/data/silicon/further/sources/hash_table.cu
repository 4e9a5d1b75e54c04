// An open-addressed table filled by compare-and-swap, and atomics of every width in both spaces.
// case: grid=4 block=128 out=u32:160 builds=nvcc,debug
#include "common.cuh"

__device__ u64 table[1024];
__device__ u32 arrivals;

KERNEL run(const u32* in, u32* out) {
  __shared__ u64 largest;
  __shared__ double total;
  __shared__ u16 smallest[2];
  __shared__ bool last;
  if (threadIdx.x == 0) largest = 0, total = 0, smallest[1] = 0xffff;
  __syncthreads();
  u64 key = in[INDEX] % 300 + (1ull << 40);
  for (u32 slot = key * 7 % 1024;; slot = (slot + 1) % 1024) {
    u64 old = atomicCAS(&table[slot], 0, key);
    if (old == 0 || old == key) break;
  }
  atomicMax(&largest, key * in[INDEX + 512]);
  atomicAdd(&total, (double)(in[INDEX] & 0xffff));
  for (u16 seen = 0xffff, mine = in[INDEX] >> 9; mine < seen;) {
    u16 old = atomicCAS(&smallest[1], seen, mine);
    seen = old == seen ? mine : old;
  }
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) {
    out[128 + blockIdx.x] = mix64(mix((u32)total, smallest[1]), largest);
    last = atomicInc(&arrivals, 3) == 3;
  }
  __syncthreads();
  for (int slot = threadIdx.x; last && slot < 1024; slot += 128) {
    u64 found = ((volatile u64*)table)[slot];
    if (found != 0) atomicAdd(&out[found % 128], (u32)found);
  }
}
