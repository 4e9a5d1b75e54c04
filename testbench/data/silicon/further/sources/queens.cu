// Counts placements of seven queens by backtracking, two rows fixed for each thread.
// case: grid=1 block=49 out=u32:49 builds=nvcc,debug,clang
#include "common.cuh"

__device__ u32 place(u32 columns, u32 left, u32 right, int row, const int* fixed) {
  if (row == 7) return 1;
  u32 count = 0, open = ~(columns | left | right) & (row < 2 ? 1 << fixed[row] : 127);
  for (; open != 0; open &= open - 1) {
    u32 bit = open & -open;
    count += place(columns | bit, (left | bit) << 1, (right | bit) >> 1, row + 1, fixed);
  }
  return count;
}

KERNEL run(const u32* in, u32* out) {
  int fixed[2] = {(int)INDEX / 7, (int)INDEX % 7};
  out[INDEX] = place(0, 0, 0, 0, fixed) + (in[INDEX] << 8);
}
