// Cooperative groups: asynchronous copies and reductions, a tile of two warps, and one thread that acts for all.
// case: grid=2 block=128 out=u32:260
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cuda/atomic>
#include "common.cuh"
namespace cg = cooperative_groups;

KERNEL run(const u32* in, u32* out) {
  __shared__ u32 staged[150];
  auto block = cg::this_thread_block();
  cg::memcpy_async(block, staged, in + 3 + blockIdx.x * 150, sizeof staged);
  cg::wait(block);
  auto pair = cg::tiled_partition<64>(block);
  auto octet = cg::tiled_partition<8>(pair);
  u32 value = staged[149 - threadIdx.x];
  cuda::atomic_ref<u32, cuda::thread_scope_device> total(out[256]);
  cg::reduce_update_async(pair, total, value, cg::plus<u32>());
  u32 first = cg::invoke_one_broadcast(octet, [&] { return staged[octet.meta_group_rank()]; });
  out[INDEX] = mix(mix(first, pair.shfl(value, 40)), pair.any(value % 50 == 0));
}
