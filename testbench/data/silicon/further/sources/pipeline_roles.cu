// Half the lanes load and the others compute, joined by the standard library's partitioned pipeline.
// case: grid=2 block=64 out=u32:64
#include <cooperative_groups.h>
#include <cuda/pipeline>
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  __shared__ uint2 stages[2][32];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  bool loads = threadIdx.x % 2 == blockIdx.x;
  auto pipe = cuda::make_pipeline(cooperative_groups::this_thread_block(), &state,
                                  loads ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer);
  u32 lane = threadIdx.x / 2, hash = 0;
#pragma unroll 1
  for (int step = 0; step < 5; step++) {
    if (loads) {
      pipe.producer_acquire();
      cuda::memcpy_async(&stages[step % 2][lane], (const uint2*)in + step * 32 + lane, sizeof(uint2), pipe);
      pipe.producer_commit();
    } else {
      pipe.consumer_wait();
      hash = mix(hash, stages[step % 2][31 - lane].x) + stages[step % 2][lane].y;
      pipe.consumer_release();
    }
  }
  if (!loads) out[blockIdx.x * 32 + lane] = hash;
}
