// The standard library's barrier with a completion step, and threads that drop out of it.
// case: grid=2 block=80 out=u32:160
#include <cuda/barrier>
#include "common.cuh"

struct Fold {
  u32* cells;
  __device__ void operator()() noexcept { cells[1] = mix(cells[1], cells[0]), cells[0] = 0; }
};

KERNEL run(const u32* in, u32* out) {
  using Barrier = cuda::barrier<cuda::thread_scope_block, Fold>;
  __shared__ alignas(Barrier) char storage[sizeof(Barrier)];
  __shared__ u32 cells[2];
  if (threadIdx.x == 0) cells[0] = cells[1] = 0, new (storage) Barrier(blockDim.x, Fold{cells});
  __syncthreads();
  Barrier& barrier = *(Barrier*)storage;
  u32 seen = 0;
#pragma unroll 1
  for (u32 phase = 0; phase < in[INDEX] % 4; phase++) {
    atomicAdd(cells, in[INDEX + 200 * phase]);
    barrier.wait(barrier.arrive());
    seen = mix(seen, cells[1]);
  }
  barrier.arrive_and_drop();
  out[INDEX] = seen;
}
