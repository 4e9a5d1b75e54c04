// Arrays of objects with destructors on the heap, shared between the lanes of a warp through a shuffled pointer.
// case: grid=2 block=32 out=u32:64 builds=nvcc,debug
#include "common.cuh"

struct Row {
  u16* cells = new u16[6]();
  u32* tally = nullptr;
  __device__ ~Row() { atomicAdd(tally, cells[0] + cells[5]), delete[] cells; }
};

KERNEL run(const u32* in, u32* out) {
  Row* rows = threadIdx.x % 8 == 0 ? new Row[8] : nullptr;
  __syncwarp();
  rows = (Row*)__shfl_sync(~0u, (u64)rows, 0, 8);
  Row& own = rows[threadIdx.x % 8];
  own.tally = out + (INDEX ^ 3);
  memcpy(own.cells + INDEX % 2, (const u8*)in + 3 * INDEX, 10);
  __syncwarp();
  if (threadIdx.x % 8 == 7) delete[] rows;
}
