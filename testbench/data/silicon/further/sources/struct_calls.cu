// Structs of mixed fields, passed and returned by value.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug,clang
#include "common.cuh"

struct Record { char tag; short parts[3]; double weight; u8 bytes[5]; s64 total; };
struct Pair { signed char low; bool flag; };

__device__ __noinline__ Record make(u32 seed, short small, signed char tiny) {
  Record r;
  r.tag = tiny;
  for (int i = 0; i < 3; i++) r.parts[i] = small * (i - 1);
  for (int i = 0; i < 5; i++) r.bytes[i] = seed >> 5 * i;
  r.weight = (int)seed;
  r.total = (s64)small * tiny;
  return r;
}
__device__ __noinline__ Pair fold(Record r, int at) {
  r.bytes[at % 5] += r.parts[at % 3];
  return {(signed char)(r.bytes[(at + 5) % 5] + r.bytes[2] + r.tag + r.total), r.weight < 0};
}

KERNEL run(const u32* in, u32* out) {
  u32 value = in[INDEX];
  Record r = make(value, value >> 3, value >> 20);
  Pair p = fold(r, value & 63);
  out[INDEX] = mix64(p.low * 2 + p.flag, r.total + r.parts[0] + r.bytes[value % 5]);
}
