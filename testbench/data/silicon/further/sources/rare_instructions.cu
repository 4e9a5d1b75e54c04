// Instructions that compilers seldom choose, by inline PTX.
// case: grid=1 block=64 out=u32:768
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  u32 a = in[INDEX], b = in[INDEX + 64], c = in[INDEX + 128], *mine = out + INDEX * 12;
  float x = (int)a * 1e-7f, y = (int)b * 1e-7f;
  asm("slct.u32.f32 %0, %1, %2, %3;" : "=r"(mine[0]) : "r"(a), "r"(b), "f"(x));
  asm("set.gtu.u32.f32 %0, %1, %2;" : "=r"(mine[1]) : "f"(x), "f"(y));
  asm("cvt.pack.sat.s8.s32.b32 %0, %1, %2, %3;" : "=r"(mine[2]) : "r"((int)a >> 23), "r"((int)b >> 23), "r"(c));
  asm("szext.wrap.s32 %0, %1, %2;" : "=r"(mine[3]) : "r"(a), "r"(b));
  asm("bmsk.clamp.b32 %0, %1, %2;" : "=r"(mine[4]) : "r"(a & 63), "r"(b & 63));
  asm("vmad.s32.s32.u32.sat.shr7 %0, %1.h1, %2.b2, %3;" : "=r"(mine[5]) : "r"(a), "r"(b), "r"(c));
  asm("vshr.u32.u32.u32.clamp.add %0, %1.h0, %2.b0, %3;" : "=r"(mine[6]) : "r"(a), "r"(b & 31), "r"(c));
  asm("{ .reg .pred p, q; setp.lt.s32 p|q, %1, %2; testp.normal.f32 p, %3; and.pred p, p, q; selp.u32 %0, 7, 9, p; }"
      : "=r"(mine[7]) : "r"(a), "r"(b), "f"(x));
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(mine[8]) : "f"(y));
  asm("ldu.global.u32 %0, [%1];" : "=r"(mine[9]) : "l"(in + 5));
  asm("{ .reg .b128 w; .reg .b64 l, h; ld.relaxed.gpu.b128 w, [%1]; mov.b128 {l, h}, w; xor.b64 l, l, h; mov.b64 {_, %0}, l; }"
      : "=r"(mine[10]) : "l"(in + INDEX * 4));
  asm("{ .reg .u32 m; mov.u32 m, %%lanemask_ge; mad24.hi.sat.s32 %0, %1, m, %2; }" : "=r"(mine[11]) : "r"(a), "r"(b));
}
