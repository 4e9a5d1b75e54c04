// Hopper's larger FP64 matrix products and a TF32 one, by inline PTX.
// case: grid=1 block=32 in=f64 out=f64:256
#include "common.cuh"

KERNEL run(const double* in, double* out) {
  double c[4] = {}, a[6];
  for (int i = 0; i < 6; i++) a[i] = in[INDEX + 32 * i] * (1 << 3 * i);
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%0,%9}, {%3}, {%3,%2,%1,%0};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3]) : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(a[4]), "d"(a[5]));
  float d[4];
  asm("{ .reg .b32 t<3>; cvt.rna.tf32.f32 t0, %4; cvt.rna.tf32.f32 t1, %5; mov.b32 t2, %6;"
      "mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {t0,t1}, {t2}, {%4,%4,%5,%6}; }"
      : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3]) : "f"((float)a[0]), "f"((float)c[1]), "f"((float)a[3]));
  for (int i = 0; i < 4; i++) out[INDEX * 8 + i] = c[i], out[INDEX * 8 + 4 + i] = d[i];
}
