// Connected components by lock-free union-find in shared memory, repeated until nothing changes.
// case: grid=2 block=128 out=u32:256 builds=nvcc,debug
#include "common.cuh"

__device__ u32 root(volatile u32* parent, u32 node) {
  for (u32 next; (next = parent[node]) != node;) node = next;
  return node;
}

KERNEL run(const u32* in, u32* out) {
  __shared__ u32 parent[128];
  parent[threadIdx.x] = threadIdx.x;
  __syncthreads();
  u32 a = in[INDEX] % 128, b = in[INDEX] >> 31 ? a : in[INDEX] >> 8 & 127;
  for (bool changed = true; __syncthreads_or(changed);) {
    u32 x = root(parent, a), y = root(parent, b);
    changed = x != y;
    if (changed) atomicMin(&parent[max(x, y)], min(x, y));
  }
  out[INDEX] = root(parent, threadIdx.x);
}
