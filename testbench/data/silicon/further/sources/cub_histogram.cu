// CUB's block histograms, by sorting and by atomics, and its adjacent differences.
// case: grid=1 block=64 out=u32:192
#include <cub/block/block_adjacent_difference.cuh>
#include <cub/block/block_histogram.cuh>
#include "common.cuh"

struct Minus { __device__ u32 operator()(u32 a, u32 b) const { return a - b; } };

KERNEL run(const u32* in, u32* out) {
  using Sorting = cub::BlockHistogram<u8, 64, 4, 64, cub::BLOCK_HISTO_SORT>;
  using Atomic = cub::BlockHistogram<u8, 64, 4, 64, cub::BLOCK_HISTO_ATOMIC>;
  using Differences = cub::BlockAdjacentDifference<u32, 64>;
  __shared__ Sorting::TempStorage a;
  __shared__ Atomic::TempStorage b;
  __shared__ Differences::TempStorage c;
  __shared__ u32 first[64], second[64];
  u8 items[4], others[4];
  for (int i = 0; i < 4; i++) items[i] = in[INDEX] >> 8 * i & 63, others[i] = in[INDEX + 64] >> 8 * i & 63;
  Sorting(a).Histogram(items, first);
  Atomic(b).Histogram(others, second);
  __syncthreads();
  u32 counts[2] = {first[INDEX], second[INDEX]};
  out[INDEX] = counts[0];
  Differences(c).SubtractLeft(counts, counts, Minus());
  out[64 + INDEX] = counts[0];
  out[128 + INDEX] = counts[1];
}
