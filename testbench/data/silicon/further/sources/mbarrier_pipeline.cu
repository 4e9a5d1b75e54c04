// A producer warp and a consumer warp that hand two buffers back and forth through mbarriers.
// case: grid=2 block=64 out=u32:128
#include <cuda/barrier>
#include "common.cuh"
#pragma nv_diag_suppress static_var_with_dynamic_init

KERNEL run(const u32* in, u32* out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> empty[2], full[2];
  __shared__ u32 buffer[2][32];
  if (threadIdx.x < 2) init(&empty[threadIdx.x], 64), init(&full[threadIdx.x], 64);
  __syncthreads();
  u32 lane = threadIdx.x % 32, hash = 0;
  if (threadIdx.x < 32) {
    for (int i = 0; i < 8; i++) {
      empty[i % 2].arrive_and_wait();
      buffer[i % 2][lane] = in[blockIdx.x * 256 + i * 32 + lane];
      (void)full[i % 2].arrive();
    }
  } else {
    (void)empty[0].arrive(), (void)empty[1].arrive();
    for (int i = 0; i < 8; i++) {
      full[i % 2].arrive_and_wait();
      hash = mix(hash, buffer[i % 2][31 - lane]);
      (void)empty[i % 2].arrive();
    }
  }
  out[INDEX] = hash;
}
