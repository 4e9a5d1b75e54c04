// Conway's game on a torus of booleans, in a block of three dimensions whose size is no multiple of a warp.
// case: grid=1,1,2 block=7,5,3 out=u32:210 builds=nvcc,debug,clang
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  __shared__ bool cells[2][3][5][7];
  int x = threadIdx.x, y = threadIdx.y, z = threadIdx.z, at = ((blockIdx.z * 3 + z) * 5 + y) * 7 + x;
  u32 history = 0;
  cells[0][z][y][x] = in[at] % 3 == 0;
  for (int step = 0; step < 6; step++) {
    __syncthreads();
    int around = 0;
    for (int dy = -1; dy <= 1; dy++)
      for (int dx = -1; dx <= 1; dx++) around += (dx || dy) && cells[step & 1][z][(y + dy + 5) % 5][(x + dx + 7) % 7];
    cells[~step & 1][z][y][x] = around == 3 || (around == 2 && cells[step & 1][z][y][x]);
    history = history * 9 + around;
  }
  out[at] = history;
}
