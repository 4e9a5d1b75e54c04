// 128-bit compare-and-swap and exchange, and atomics in block and system scope.
// case: grid=2 block=48 out=u32:16
#include "common.cuh"

struct alignas(16) Wide { u64 sum, count; };

KERNEL run(const u32* in, u32* out) {
  __shared__ Wide local;
  __shared__ int extremes[2];
  if (threadIdx.x == 0) local = {}, extremes[0] = extremes[1] = 0;
  __syncthreads();
  Wide* target = INDEX % 2 ? &local : (Wide*)out;
  for (Wide seen = {};;) {
    Wide old = atomicCAS(target, seen, Wide{seen.sum + in[INDEX], seen.count + 1});
    if (old.sum == seen.sum && old.count == seen.count) break;
    seen = old;
  }
  atomicMin_block(extremes, (int)in[INDEX]);
  atomicMax_block(extremes + 1, (int)in[INDEX]);
  atomicDec_system(out + 4, 1000);
  atomicXor_system((u64*)(out + 6), (u64)in[INDEX] << 17);
  __syncthreads();
  if (threadIdx.x == 0) atomicExch((Wide*)out + 2 + blockIdx.x, Wide{local.sum + local.count, (u64)extremes[0] * extremes[1]});
}
