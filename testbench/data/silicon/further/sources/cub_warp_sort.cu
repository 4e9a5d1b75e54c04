// CUB's warp merge sort, loads and stores, and a block reduction of a struct.
// case: grid=1 block=64 out=u32:258
#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_load.cuh>
#include <cub/warp/warp_merge_sort.cuh>
#include <cub/warp/warp_store.cuh>
#include "common.cuh"

struct Greater { __device__ bool operator()(u32 a, u32 b) const { return a > b; } };
struct Peak { short where; double height; };
struct Higher { __device__ Peak operator()(Peak a, Peak b) const { return b.height > a.height ? b : a; } };

KERNEL run(const u32* in, u32* out) {
  using Load = cub::WarpLoad<u32, 4, cub::WARP_LOAD_VECTORIZE, 16>;
  using Sort = cub::WarpMergeSort<u32, 4, 16>;
  using Store = cub::WarpStore<u32, 4, cub::WARP_STORE_TRANSPOSE, 16>;
  using Reduce = cub::BlockReduce<Peak, 64>;
  __shared__ Load::TempStorage a[4];
  __shared__ Sort::TempStorage b[4];
  __shared__ Store::TempStorage c[4];
  __shared__ Reduce::TempStorage d;
  u32 group = threadIdx.x / 16, keys[4];
  Load(a[group]).Load(in + group * 64, keys);
  Sort(b[group]).Sort(keys, Greater());
  Store(c[group]).Store(out + group * 64, keys, 61);
  Peak peak = Reduce(d).Reduce(Peak{(short)INDEX, (double)(keys[0] - keys[3])}, Higher());
  if (INDEX == 0) out[256] = peak.where, out[257] = peak.height;
}
