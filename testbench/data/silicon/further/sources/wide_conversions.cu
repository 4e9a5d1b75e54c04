// 128-bit integers to and from floats, and arithmetic that reports overflow.
// case: grid=1 block=64 in=u64 out=u64:256
#include "common.cuh"

KERNEL run(const u64* in, u64* out) {
  __int128 wide = (__int128)((unsigned __int128)in[INDEX] << 64 | in[INDEX + 64]) >> 2 * INDEX;
  double near = (double)wide;
  float rough = (float)(unsigned __int128)(wide < 0 ? -wide : wide);
  out[INDEX] = __double_as_longlong(near);
  out[INDEX + 64] = __float_as_uint(rough);
  out[INDEX + 128] = (u64)((__int128)(near / 3) >> 20) ^ (u64)((unsigned __int128)(rough / 5) >> 31);
  out[INDEX + 192] = __mul64hi(in[INDEX], wide) + (wide > (__int128)(s64)in[INDEX + 9]) + (u64)(wide % 1000003);
}
