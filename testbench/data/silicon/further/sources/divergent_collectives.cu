// Shuffles, votes and matches among the lanes of a branch, and across the two arms of one.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  __shared__ u32 box[64];
  u32 value = in[INDEX], t = threadIdx.x, hash = 0;
  for (u32 alive = ~0u, round = 0;; round++) {
    bool stay = round < value % 5;
    alive = __ballot_sync(alive, stay);
    if (!stay) break;
    u32 peers = __match_any_sync(alive, value >> round & 3);
    hash = mix(hash, __shfl_sync(peers, value, __ffs(peers) - 1) + __reduce_min_sync(peers, value));
  }
  if (value & 64) {
    box[t] = value * 3;
    __syncwarp();
    hash += box[t ^ 1];
  } else {
    box[t] = in[value & 255];
    __syncwarp();
    hash ^= box[t ^ 2];
  }
  out[INDEX] = hash;
}
