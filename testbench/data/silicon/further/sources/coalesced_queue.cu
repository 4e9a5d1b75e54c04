// Lanes of a branch reserve places in a queue together; the block then sorts it, so its order does not matter.
// case: grid=2 block=96 out=u32:192
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include "common.cuh"
namespace cg = cooperative_groups;

KERNEL run(const u32* in, u32* out) {
  __shared__ u32 items[96], queue[96], count;
  cg::thread_block block = cg::this_thread_block();
  if (threadIdx.x == 0) count = 0;
  cg::memcpy_async(block, items, in + 96 * blockIdx.x + 1, sizeof items);
  cg::wait(block);
  u32 value = items[95 - threadIdx.x];
  if (value % 3 != 0) {
    cg::coalesced_group active = cg::coalesced_threads();
    u32 base = 0;
    if (active.thread_rank() == 0) base = atomicAdd(&count, active.size());
    queue[active.shfl(base, 0) + active.thread_rank()] = value;
  }
  block.sync();
  if (threadIdx.x >= count) return;
  u32 rank = 0;
  for (u32 i = 0; i < count; i++) rank += queue[i] < queue[threadIdx.x];
  out[96 * blockIdx.x + rank] = queue[threadIdx.x];
}
