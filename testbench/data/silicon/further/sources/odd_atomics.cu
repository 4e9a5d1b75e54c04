// The standard library's atomics on a byte, a pair of shorts, a double, a pointer and a flag.
// case: grid=2 block=40 out=u32:16
#include <cuda/atomic>
#include "common.cuh"

struct alignas(4) Range { short low, high; };
template <class T> using Ref = cuda::atomic_ref<T, cuda::thread_scope_device>;
__device__ cuda::std::atomic_flag busy;

KERNEL run(const u32* in, u32* out) {
  short value = in[INDEX];
  Ref<u8>(((u8*)out)[INDEX % 7]).fetch_add(value, cuda::memory_order_relaxed);
  Ref<Range> range(*(Range*)(out + 2));
  for (Range old = range.load(); !range.compare_exchange_weak(old, {(short)min(old.low, value), (short)max(old.high, value)});) {}
  Ref<double>(*(double*)(out + 4)).fetch_sub(value);
  Ref<float>(*(float*)(out + 3)).fetch_max(value * 0.25f);
  Ref<u16*>(*(u16**)(out + 6)).fetch_add(INDEX);
  if (INDEX % 9 == 0) {
    while (busy.test_and_set(cuda::memory_order_acquire)) {}
    out[8] += value;
    busy.clear(cuda::memory_order_release);
  }
}
