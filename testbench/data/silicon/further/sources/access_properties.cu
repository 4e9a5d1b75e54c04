// Pointers annotated with cache policies, a barrier that counts bytes, and the compiler's hints.
// case: grid=2 block=64 out=u32:128
#include <cuda/annotated_ptr>
#include <cuda/barrier>
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  __shared__ alignas(16) u32 tile[64];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> filled;
  if (threadIdx.x == 0) init(&filled, blockDim.x), cuda::ptx::fence_proxy_async();
  __syncthreads();
  if (threadIdx.x == 0) cuda::device::memcpy_async_tx(tile, in + 512, cuda::aligned_size_t<16>(256), filled);
  auto token = cuda::device::barrier_arrive_tx(filled, 1, threadIdx.x == 0 ? 256 : 0);
  cuda::annotated_ptr<const u32, cuda::access_property::persisting> hot(in);
  cuda::annotated_ptr<u32, cuda::access_property::streaming> cold(out);
  cuda::annotated_ptr<const u32, cuda::access_property> mixed(in + 128, cuda::access_property(cuda::access_property::persisting{}, 0.5f));
  cuda::apply_access_property(in, 256, cuda::access_property::normal{});
  __builtin_assume(blockDim.x == 64);
  filled.wait(cuda::std::move(token));
  cold[INDEX] = mix(hot[INDEX], mixed[INDEX]) + tile[63 - threadIdx.x];
}
