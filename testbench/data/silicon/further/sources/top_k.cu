// A warp keeps the 32 largest of a stream in registers, by bitonic merges over shuffles of 64-bit keys.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug
#include "common.cuh"

__device__ u64 exchange(u64 key, int distance, bool keep_larger) {
  u64 other = __shfl_xor_sync(~0u, key, distance);
  return (other > key) == keep_larger ? other : key;
}

KERNEL run(const u32* in, u32* out) {
  int lane = threadIdx.x % warpSize;
  u64 best = 0;
  for (int at = INDEX; at < 384; at += 64) {
    u64 key = (u64)(in[at] >> 20) << 32 | at;
    for (int size = 2; size <= 32; size *= 2)
      for (int d = size / 2; d > 0; d /= 2) key = exchange(key, d, ((lane & d) != 0) != ((lane & size) != 0));
    best = max(best, key);
    for (int d = 16; d > 0; d /= 2) best = exchange(best, d, (lane & d) == 0);
  }
  out[INDEX] = mix64(0, best);
}
