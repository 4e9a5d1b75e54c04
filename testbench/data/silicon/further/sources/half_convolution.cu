// A convolution as wmma products of halves with a half accumulator, scaled element by element and stored by columns.
// case: grid=1 block=64 in=f32 out=f32:512 builds=nvcc,turing
#include <mma.h>
#include "common.cuh"
using namespace nvcuda::wmma;

KERNEL run(const float* in, float* out) {
  __shared__ alignas(32) half patches[2][32][24], weights[8][16], result[2][8][32];
  int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  for (int k = 0; k < 16; k++) patches[warp][lane][k] = in[(warp + k / 4) * 40 + lane + k % 4];
  for (int k = threadIdx.x; k < 128; k += 64) weights[k / 16][k % 16] = in[1000 + k];
  __syncthreads();
  fragment<matrix_a, 32, 8, 16, half, row_major> a;
  fragment<matrix_b, 32, 8, 16, half, col_major> b;
  fragment<accumulator, 32, 8, 16, half> c;
  fill_fragment(c, 0.125f);
  load_matrix_sync(a, patches[warp][0], 24);
  load_matrix_sync(b, weights[0], 16);
  mma_sync(c, a, b, c);
  for (int i = 0; i < c.num_elements; i++) c.x[i] = __hmax(c.x[i], c.x[i] * half(0.1f));
  store_matrix_sync(result[warp][0], c, 32, mem_col_major);
  __syncthreads();
  for (int k = 0; k < 8; k++) out[k * 64 + threadIdx.x] = result[warp][k][lane];
}
