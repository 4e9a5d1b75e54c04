// CUB's scan of affine maps over several tiles with a running prefix, its shuffle and its warp exchange.
// case: grid=1 block=16,4 out=u32:384
#include <cub/block/block_scan.cuh>
#include <cub/block/block_shuffle.cuh>
#include <cub/warp/warp_exchange.cuh>
#include "common.cuh"

struct Affine { u32 scale; u16 shift; };
struct Compose {
  __device__ Affine operator()(Affine a, Affine b) const { return {a.scale * b.scale, u16(a.shift * b.scale + b.shift)}; }
};

KERNEL run(const u32* in, u32* out) {
  using Scan = cub::BlockScan<Affine, 16, cub::BLOCK_SCAN_WARP_SCANS, 4>;
  using Shuffle = cub::BlockShuffle<u32, 16, 4>;
  using Exchange = cub::WarpExchange<u32, 2, 16>;
  __shared__ Scan::TempStorage scan;
  __shared__ Shuffle::TempStorage shuffle;
  __shared__ Exchange::TempStorage exchange[4];
  u32 rank = threadIdx.y * 16 + threadIdx.x;
  Affine running{1, 0};
  auto prefix = [&](Affine tile) { Affine old = running; running = Compose()(old, tile); return old; };
#pragma unroll 1
  for (int at = rank * 2; at < 384; at += 128) {
    Affine maps[2] = {{in[at] | 1, u16(in[at] >> 9)}, {in[at + 1] | 1, u16(at)}};
    Scan(scan).InclusiveScan(maps, maps, Compose(), prefix);
    u32 words[2] = {maps[0].scale ^ maps[0].shift, maps[1].shift};
    Exchange(exchange[threadIdx.y]).BlockedToStriped(words, words);
    Shuffle(shuffle).Rotate(words[0], words[0], 5);
    out[at] = words[0], out[at + 1] = words[1];
    __syncthreads();
  }
}
