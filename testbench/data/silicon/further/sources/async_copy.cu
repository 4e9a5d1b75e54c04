// Asynchronous copies: a pipeline of two stages, and a bulk copy that completes on a barrier.
// case: grid=2 block=64 out=u32:128
#include <cooperative_groups.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include "common.cuh"
#pragma nv_diag_suppress static_var_with_dynamic_init

KERNEL run(const u32* in, u32* out) {
  auto block = cooperative_groups::this_thread_block();
  __shared__ alignas(16) u32 stages[2][128], bulk[256];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ cuda::barrier<cuda::thread_scope_block> landed;
  if (threadIdx.x == 0) init(&landed, 64);
  auto pipeline = cuda::make_pipeline(block, &state);
  u32 hash = 0;
  for (int used = 0, fetched = 0; used < 5; used++) {
    for (; fetched < 5 && fetched < used + 2; fetched++) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], in + 128 * (fetched + blockIdx.x), 512, pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    hash = mix(hash, stages[used % 2][127 - threadIdx.x]);
    pipeline.consumer_release();
  }
  cuda::memcpy_async(block, bulk, in + 1024, cuda::aligned_size_t<16>(1024), landed);
  landed.arrive_and_wait();
  out[INDEX] = mix(hash, bulk[threadIdx.x * 3]);
}
