// CUB's block merge sort, then flags at the heads of its runs, and an exchange.
// case: grid=1 block=64 out=u32:192
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_merge_sort.cuh>
#include "common.cuh"

struct Less { __device__ bool operator()(s64 a, s64 b) const { return a < b; } };
struct Differ { __device__ bool operator()(s64 a, s64 b) const { return a != b; } };

KERNEL run(const u32* in, u32* out) {
  using Sort = cub::BlockMergeSort<s64, 64, 3, u8>;
  using Heads = cub::BlockDiscontinuity<s64, 64>;
  using Exchange = cub::BlockExchange<u32, 64, 3>;
  __shared__ Sort::TempStorage a;
  __shared__ Heads::TempStorage b;
  __shared__ Exchange::TempStorage c;
  s64 keys[3];
  u8 values[3];
  int heads[3];
  u32 results[3];
  for (int i = 0; i < 3; i++) keys[i] = ((s64)(in[INDEX * 3 + i] % 90) - 45) * (1ll << 30), values[i] = INDEX * 3 + i;
  Sort(a).StableSort(keys, values, Less());
  Heads(b).FlagHeads(heads, keys, Differ());
  for (int i = 0; i < 3; i++) results[i] = mix64(values[i] * 2 + heads[i], keys[i]);
  Exchange(c).BlockedToStriped(results, results);
  for (int i = 0; i < 3; i++) out[INDEX * 3 + i] = results[i];
}
