// 64- and 128-bit multiplication, division and shifts, signed and not.
// case: grid=1 block=64 in=u64 out=u32:64 builds=nvcc,debug
#include "common.cuh"

KERNEL run(const u64* in, u32* out) {
  u64 a = in[INDEX], b = in[INDEX + 64] >> (a & 63) | 1, c = in[INDEX + 128];
  unsigned __int128 wide = (unsigned __int128)a * c + b;
  __int128 negative = -(__int128)(wide >> 3);
  u32 hash = mix64(mix64(0, a / b), (s64)a % (s64)b);
  hash = mix64(mix64(hash, wide % b), (wide << (c & 127)) >> 64);
  hash = mix64(mix64(hash, negative / (s64)b), negative >> (a >> 57));
  hash = mix64(mix64(hash, __mul64hi(a, c)), (s64)a / 1000003);
  hash = mix(hash, __clzll(b) + 64 * __popcll(a) + 4096 * __ffsll(c << 20));
  out[INDEX] = mix64(hash, __double_as_longlong((double)negative) ^ __brevll(a));
}
