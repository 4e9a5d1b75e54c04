// Breadth-first search, whose frontier grows by one atomic for each warp.
// case: grid=1 block=96 out=u32:400 builds=nvcc,debug,turing
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  __shared__ u16 frontier[2][400];
  __shared__ u32 sizes[2];
  if (threadIdx.x == 0) frontier[0][0] = 0, sizes[0] = out[0] = 1;
  for (int level = 0; __syncthreads(), sizes[level & 1]; level++) {
    if (threadIdx.x == 0) sizes[~level & 1] = 0;
    __syncthreads();
    for (u32 at = threadIdx.x; at < sizes[level & 1]; at += blockDim.x) {
      u32 node = frontier[level & 1][at];
      for (u32 edge = 0; edge < 2 + node % 3; edge++) {
        u32 next = in[node * 4 + edge] % 400;
        if (atomicCAS(out + next, 0, level + 2) != 0) continue;
        u32 peers = __activemask(), lane = threadIdx.x % 32, base;
        if (lane == __ffs(peers) - 1) base = atomicAdd(sizes + (~level & 1), __popc(peers));
        frontier[~level & 1][__shfl_sync(peers, base, __ffs(peers) - 1) + __popc(peers & ((1u << lane) - 1))] = next;
      }
    }
  }
}
