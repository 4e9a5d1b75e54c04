// One function that reads and writes through pointers into every space, differing between the lanes.
// case: grid=1 block=64 out=u32:128 builds=nvcc,debug,clang
#include "common.cuh"

__constant__ short limits[8] = {-5, 17, 300, -4000, 9, 1, -1, 77};
__device__ short defaults[8] = {1, 2, 3};
__device__ const short* choices[2] = {defaults + 1, defaults + 2};
__device__ const char* words[3] = {"warp", "weft", "heddle"};

__device__ __noinline__ int gather(const short* from, int count) {
  int sum = 0;
  for (int i = 0; i < count; i++) sum = sum * 7 + from[i];
  return sum;
}
__device__ __noinline__ void scatter(short* to, u32 value) { to[0] = value, to[1] = value >> 11; }

KERNEL run(const u32* in, u32* out) {
  __shared__ short tile[128];
  short own[4] = {4, 3, 2, 1};
  u32 value = in[INDEX];
  short* writable[3] = {own + 1, tile + 2 * threadIdx.x, (short*)(out + 64 + INDEX)};
  short* place = writable[value % 3];
  scatter(place, value);
  const short* readable[4] = {limits + 3, choices[value >> 8 & 1], own, (const short*)in};
  u32 hash = mix(gather(place, 2), gather(readable[value >> 4 & 3], 4));
  for (const char* c = words[value % 3]; *c; c++) hash = mix(hash, *c);
  out[INDEX] = hash;
}
