// Pixels: three-byte structs, saturation, packing into 5-6-5, and bilinear weights in fixed point.
// case: grid=2,2 block=8,8 out=u32:512 builds=nvcc,debug
#include "common.cuh"

__device__ u8 clamp_byte(int value) { return min(max(value, 0), 255); }

KERNEL run(const uchar3* in, ushort4* out) {
  int x = INDEX, y = blockIdx.y * blockDim.y + threadIdx.y, fx = x * 179 & 255, from = y * 40 + (x * 179 >> 8);
  uchar3 p = in[from], q = in[from + 1];
  short luma = (p.x * (256 - fx) + q.x * fx + 128) >> 8, u = p.y - 128, v = q.z - 128;
  u8 r = clamp_byte(luma + (359 * v >> 8)), g = clamp_byte(luma - ((88 * u + 183 * v) >> 8)), b = clamp_byte(luma + 454 * u / 256);
  char2 signs = make_char2(u * v >> 6, -u);
  out[y * 16 + x] = make_ushort4(r >> 3 << 11 | g >> 2 << 5 | b >> 3, (u8)__float2uint_rn(__saturatef(u / 100.f) * 255),
                                 signs.x * signs.y, (u16)(luma * 257) / (u16)(g + 1));
}
