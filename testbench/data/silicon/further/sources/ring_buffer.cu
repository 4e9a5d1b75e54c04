// A bounded queue between producer and consumer lanes of the same warps.
// case: grid=1 block=64 out=u32:2
#include <cuda/atomic>
#include "common.cuh"

using Word = cuda::atomic_ref<u32, cuda::thread_scope_block>;

KERNEL run(const u32* in, u32* out) {
  __shared__ u32 turns[4], slots[4], ends[2];
  if (INDEX < 4) turns[INDEX] = ends[INDEX % 2] = 0;
  __syncthreads();
  bool takes = INDEX % 2;
  for (int item = 0; item < 2; item++) {
    u32 ticket = Word(ends[takes]).fetch_add(1, cuda::memory_order_relaxed), turn = ticket / 4 * 2 + takes;
    while (Word(turns[ticket % 4]).load(cuda::memory_order_acquire) != turn) {}
    if (takes) atomicAdd(out, slots[ticket % 4]), atomicXor(out + 1, slots[ticket % 4]);
    else slots[ticket % 4] = in[INDEX + item];
    Word(turns[ticket % 4]).store(turn + 1, cuda::memory_order_release);
  }
}
