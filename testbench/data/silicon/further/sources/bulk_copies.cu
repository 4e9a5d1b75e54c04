// An elected thread copies tiles in and out in bulk; the others wait on the mbarrier's parity.
// case: grid=2 block=64 out=u32:768
#include <cuda/ptx>
#include "common.cuh"
namespace ptx = cuda::ptx;

__device__ bool elected() {
  u32 chosen;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(chosen));
  return chosen;
}

KERNEL run(const u32* in, u32* out) {
  __shared__ alignas(128) u32 tile[128];
  __shared__ uint64_t landed;
  bool leader = threadIdx.x < 32 && elected();
  if (leader) ptx::mbarrier_init(&landed, 1), ptx::fence_proxy_async();
  cudaGridDependencySynchronize();
  for (u32 step = 0; step < 3; step++) {
    u32 at = (blockIdx.x * 3 + step) * 128;
    __syncthreads();
    if (leader) {
      ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &landed, 512);
      ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tile, in + at, 512, &landed);
    }
    while (!ptx::mbarrier_try_wait_parity(&landed, step & 1)) {}
    tile[threadIdx.x] += tile[threadIdx.x + 64] * step;
    ptx::fence_proxy_async();
    __syncthreads();
    if (leader) {
      ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out + at, tile, 512);
      ptx::cp_async_bulk_commit_group();
      ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>());
    }
  }
}
