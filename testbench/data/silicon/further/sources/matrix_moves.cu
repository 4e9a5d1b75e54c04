// Fragments through ldmatrix, an 8-bit mma, movmatrix and stmatrix.
// case: grid=1 block=64 out=u32:320
#include "common.cuh"

KERNEL run(const u32* in, u32* out) {
  __shared__ alignas(16) u32 tiles[2][128];
  u32 lane = threadIdx.x % 32, *tile = tiles[threadIdx.x / 32], a[4], b[2], c[4] = {1, 2, 3, 4}, turned;
  for (int i = lane; i < 128; i += 32) tile[i] = in[INDEX * 4 + i];
  __syncwarp();
  u32 row = __cvta_generic_to_shared(tile + lane * 4);
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3]) : "r"(row) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.b16 {%0,%1}, [%2];" : "=r"(b[0]), "=r"(b[1]) : "l"(tile + (31 - lane) * 4) : "memory");
  asm volatile("mma.sync.aligned.m16n8k32.row.col.satfinite.s32.s8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
               : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3]) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(turned) : "r"(c[0]));
  __syncwarp();
  asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1,%2,%3,%4};" ::"r"(row), "r"(c[0]), "r"(c[1]), "r"(c[2]), "r"(c[3]) : "memory");
  __syncwarp();
  for (int i = 0; i < 4; i++) out[INDEX * 5 + i] = tile[i * 32 + lane];
  out[INDEX * 5 + 4] = turned;
}
