// CUB's block radix sort of key-value pairs, with transposing loads and stores.
// case: grid=2 block=64 out=u32:512
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_store.cuh>
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  using Load = cub::BlockLoad<u32, 64, 4, cub::BLOCK_LOAD_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<u32, 64, 4, u16>;
  using Store = cub::BlockStore<u32, 64, 4, cub::BLOCK_STORE_WARP_TRANSPOSE>;
  __shared__ union { Load::TempStorage load; Sort::TempStorage sort; Store::TempStorage store; } room;
  u32 keys[4];
  u16 values[4];
  Load(room.load).Load(in + blockIdx.x * 256, keys);
  for (int i = 0; i < 4; i++) values[i] = threadIdx.x * 4 + i;
  __syncthreads();
  Sort(room.sort).SortDescending(keys, values, 8, 24);
  for (int i = 0; i < 4; i++) keys[i] ^= values[i];
  __syncthreads();
  Store(room.store).Store(out + blockIdx.x * 256, keys);
}
