// The lanes of a warp pass a token along through shared memory, each waiting for its neighbour.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug,turing
#include "common.cuh"

__device__ __noinline__ u32 receive(volatile u32* box) {
  u32 token;
  do token = *box; while (token == 0);
  return token;
}

KERNEL run(const u32* in, u32* out) {
  __shared__ volatile u32 boxes[65];
  boxes[INDEX] = 0;
  if (INDEX == 0) boxes[64] = 1;
  __syncthreads();
  u32 token = mix(receive(boxes + INDEX + 1), in[INDEX]) | 1;
  boxes[INDEX] = token;
  __syncwarp();
  out[INDEX] = token ^ __shfl_xor_sync(~0u, token, 5);
}
