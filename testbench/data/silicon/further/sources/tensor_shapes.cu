// wmma in its less common types: 8-bit integers, TF32, bfloat16 and double.
// case: grid=1 block=32 out=u32:896
#include <mma.h>
#include "common.cuh"
using namespace nvcuda::wmma;

template <int M, int N, int K, class Kind, class Element, class Sum>
__device__ void multiply(const u32* in, Sum* out) {
  __shared__ alignas(32) Element a[M * K], b[K * N];
  for (int i = threadIdx.x; i < M * K; i += 32) a[i] = (Element)(float)((int)(in[i] % 15) - 7);
  for (int i = threadIdx.x; i < K * N; i += 32) b[i] = (Element)(float)((int)(in[i + 600] % 15) - 7);
  __syncwarp();
  fragment<matrix_a, M, N, K, Kind, row_major> left;
  fragment<matrix_b, M, N, K, Kind, col_major> right;
  fragment<accumulator, M, N, K, Sum> sum;
  fill_fragment(sum, (Sum)1);
  load_matrix_sync(left, a, K);
  load_matrix_sync(right, b, K);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(out, sum, M, mem_col_major);
}

KERNEL run(const u32* in, u32* out) {
  multiply<32, 8, 16, signed char, signed char>(in, (int*)out);
  multiply<16, 16, 8, precision::tf32, float>(in + 1, (float*)out + 256);
  multiply<8, 32, 16, __nv_bfloat16, __nv_bfloat16>(in + 2, (float*)out + 512);
  multiply<8, 8, 4, double, double>(in + 3, (double*)(out + 768));
}
