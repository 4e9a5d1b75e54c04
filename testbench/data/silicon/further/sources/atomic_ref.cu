// The standard library's atomics, with their orders and scopes: a ticket lock, and narrow and float updates.
// case: grid=3 block=40 out=u32:8
#include <cuda/atomic>
#include "common.cuh"

template <class T> using Ref = cuda::atomic_ref<T, cuda::thread_scope_device>;
__device__ u32 next_ticket, serving;

KERNEL run(const u32* in, u32* out) {
  u32 value = in[INDEX];
  if (threadIdx.x % 8 == 0) {
    u32 ticket = Ref<u32>(next_ticket).fetch_add(1, cuda::memory_order_relaxed);
    while (Ref<u32>(serving).load(cuda::memory_order_acquire) != ticket) {}
    out[0] += value;
    out[1] ^= value * value;
    Ref<u32>(serving).store(ticket + 1, cuda::memory_order_release);
  }
  Ref<u8>(((u8*)(out + 2))[value % 4]).fetch_add(value >> 8);
  Ref<float>(*(float*)(out + 3)).fetch_add(value % 64);
  Ref<s64>(*(s64*)(out + 4)).fetch_min((s64)(int)value * 77);
  Ref<u16>(((u16*)(out + 6))[value % 4]).fetch_or(1 << (value >> 28));
}
