// CRC-32 from a table built in shared memory, Adler-32, and a 64-bit FNV hash.
// case: grid=1 block=256 out=u32:256 builds=nvcc,debug,clang
#include "common.cuh"

KERNEL run(const u8* in, u32* out) {
  __shared__ u32 table[256];
  u32 entry = threadIdx.x, crc = ~0u, low = 1, high = 0;
  for (int bit = 0; bit < 8; bit++) entry = entry & 1 ? 0xedb88320 ^ entry >> 1 : entry >> 1;
  table[threadIdx.x] = entry;
  __syncthreads();
  u64 fnv = 0xcbf29ce484222325;
  for (const u8 *p = in + INDEX * 13, *end = p + INDEX % 19; p != end; p++) {
    crc = table[(crc ^ *p) & 255] ^ crc >> 8;
    low = (low + *p) % 65521, high = (high + low) % 65521;
    fnv = (fnv ^ *p) * 0x100000001b3;
  }
  out[INDEX] = mix64(~crc + (high << 16 | low), fnv);
}
