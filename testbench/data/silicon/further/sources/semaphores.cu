// The standard library's semaphore and latch, and an atomic that threads wait on.
// case: grid=1 block=96 out=u32:98
#include <cuda/atomic>
#include <cuda/latch>
#include <cuda/semaphore>
#include "common.cuh"

__device__ cuda::binary_semaphore<cuda::thread_scope_device> gate(1);
__device__ cuda::latch<cuda::thread_scope_device> ready(96);
__device__ cuda::atomic<u32, cuda::thread_scope_device> answer;

KERNEL run(const u32* in, u32* out) {
  if (INDEX % 12 == 0) {
    gate.acquire();
    out[96] += in[INDEX];
    out[97] |= 1 << INDEX / 12;
    gate.release();
  }
  ready.arrive_and_wait();
  if (INDEX == 95) answer.store(out[96] | 1), answer.notify_all();
  answer.wait(0);
  out[INDEX] = answer.load() + INDEX;
}
