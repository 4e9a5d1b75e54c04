// Inline PTX with nested scopes, names that shadow each other, labels, and carry chains.
// case: grid=1 block=64 out=u32:64 builds=nvcc,debug,clang
#include "common.cuh"

__device__ inline u32 count_down(u32 n) {
  u32 sum;
  asm("{ .reg .u32 t; .reg .pred p; mov.u32 t, %1; mov.u32 %0, 0;\n"
      "AGAIN: { .reg .u32 u; mul.lo.u32 u, t, t; { .reg .u32 t; shr.u32 t, u, 1; add.u32 %0, %0, t; } }\n"
      "  setp.gt.u32 p, t, 0; @p sub.u32 t, t, 1; @p bra AGAIN; }" : "=&r"(sum) : "r"(n));
  return sum;
}

KERNEL run(const u32* in, u32* out) {
  u32 a = in[INDEX], b = in[INDEX + 64], c = in[INDEX + 128], low, middle, high, picked;
  asm("mad.lo.cc.u32 %0, %3, %4, %5; madc.hi.cc.u32 %1, %3, %4, %5; addc.u32 %2, 0, 0;"
      : "=&r"(low), "=&r"(middle), "=r"(high) : "r"(a), "r"(b), "r"(c));
  asm("{ .reg .b8 b<4>; .reg .b16 h; .reg .v2 .u32 v; mov.b32 {b0, b1, b2, b3}, %1; mov.b16 h, {b3, b0};\n"
      "  mov.b32 v.x, {h, h}; bfi.b32 v.y, %1, v.x, (1 << 3) + 1, 2 * 3; lop3.b32 %0, v.x, v.y, %2, 0x96; }"
      : "=r"(picked) : "r"(a), "r"(b));
  out[INDEX] = mix(mix(mix(low, middle), high + picked), count_down(a & 7) + count_down(b & 3));
}
