// Smith-Waterman on Hopper's dynamic-programming intrinsics, and the same source for a chip without them.
// case: grid=1 block=64 out=u32:192 builds=nvcc,turing
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  int above = 0, diagonal = 0, best = 0, lane = threadIdx.x % 32;
  u32 packed = in[INDEX];
#pragma unroll 1
  for (int step = 0; step < 24; step++) {
    int left = __shfl_up_sync(~0u, above, 1), gain = (in[INDEX] ^ in[100 + step]) & 3 ? -1 : 3;
    if (lane == 0) left = 0;
    above = __viaddmax_s32_relu(diagonal, gain, __vimax3_s32(above - 2, left - 2, -5));
    diagonal = left;
    bool first, second;
    best = __vibmax_s32(best, above, &first);
    packed = __viaddmin_s16x2(__vibmin_u16x2(packed, in[step], &first, &second), in[step + 50], __vimax3_u16x2(packed, in[INDEX + step], 77));
    packed += first + 2 * second;
  }
  out[INDEX] = best, out[INDEX + 64] = packed, out[INDEX + 128] = __vimin3_s16x2_relu(packed, in[INDEX], 0x7fff4000);
}
