// Edit distance along anti-diagonals in dynamic shared memory, with a loop that all threads leave together.
// case: grid=2 block=33 shared=512 out=u32:66 builds=nvcc,debug,clang
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  extern __shared__ short rows[];
  const u8* a = (const u8*)(in + 20 * blockIdx.x);
  const u8* b = a + 40;
  short *older = rows, *old = rows + 40, *now = rows + 80;
  int i = threadIdx.x, last = 0;
  for (int diagonal = 0; diagonal <= 64; diagonal++) {
    int j = diagonal - i;
    if (j >= 0 && j <= 32) {
      if (i == 0 || j == 0) {
        last = i + j;
      } else {
        int step = (old[i] < old[i - 1] ? old[i] : old[i - 1]) + 1, match = older[i - 1] + (a[i - 1] % 4 != b[j - 1] % 4);
        last = step < match ? step : match;
      }
      now[i] = last;
    }
    __syncthreads();
    short* spare = older;
    older = old, old = now, now = spare;
  }
  out[INDEX] = last;
}
