// Clang's vector types, half floats, rotations and checked arithmetic.
// case: grid=1 block=32 out=u32:256 builds=clang,clang_debug
#include "common.cuh"

typedef signed char Bytes __attribute__((ext_vector_type(4)));
typedef short Shorts __attribute__((ext_vector_type(4)));
typedef _Float16 Halves __attribute__((ext_vector_type(2)));

__device__ __noinline__ Shorts widened(Bytes a, Bytes b) {
  return __builtin_convertvector(a.wzyx, Shorts) * __builtin_convertvector(b > a ? b : a >> 2, Shorts);
}

KERNEL run(const u32* in, u32* out) {
  Shorts product = widened(((const Bytes*)in)[INDEX], ((const Bytes*)in)[INDEX + 32]);
  out += 8 * INDEX;
  *(Shorts*)out = __builtin_elementwise_add_sat(product, (Shorts)30000) ^ __builtin_elementwise_abs(product).yxwz;
  Halves halves = __builtin_convertvector(product.xy, Halves) / (Halves)7;
  ((Halves*)out)[2] = halves.yx - halves;
  int small;
  u64 large, wide = ((const u64*)in)[INDEX];
  out[3] = __builtin_mul_overflow((int)in[INDEX] >> INDEX, 70000, &small) + 2 * __builtin_add_overflow(wide, wide << 3, &large);
  out[4] = small ^ __builtin_bswap32(in[INDEX]) ^ __builtin_rotateleft16(in[INDEX], INDEX);
  *(u64*)(out + 6) = __builtin_rotateright64(large, INDEX * 3) + __builtin_ctzll(wide | 1ull << 40) + __builtin_bitreverse64(wide);
}
