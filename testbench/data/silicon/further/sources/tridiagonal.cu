// Parallel cyclic reduction in double, and a sparse product with a quarter of a warp for each row.
// case: grid=2 block=64 shared=2048 in=f64 out=f64:144 rtol=1e-12 atol=1e-14 builds=nvcc,fast,turing
#include "common.cuh"

KERNEL run(const double* in, double* out) {
  extern __shared__ double4_32a rows[];
  int i = threadIdx.x;
  double4_32a own = {i ? in[INDEX] : 0, 3 + in[INDEX + 200], i < 63 ? in[INDEX + 400] : 0, in[INDEX + 600]};
  for (int stride = 1; stride < 64; stride *= 2) {
    rows[i] = own;
    __syncthreads();
    double4_32a none = {0, 1, 0, 0}, up = i >= stride ? rows[i - stride] : none, down = i + stride < 64 ? rows[i + stride] : none;
    double a = -own.x / up.y, c = -own.z / down.y;
    own = {a * up.x, own.y + a * up.z + c * down.x, c * down.z, own.w + a * up.w + c * down.w};
    __syncthreads();
  }
  double sum = out[INDEX] = own.w / own.y;
  for (int k = i % 8; k < 3 + INDEX / 8 * 2; k += 8) sum += in[k] * in[(int)(fabs(in[k + i]) * 4000)];
  for (int step = 4; step; step /= 2) sum += __shfl_down_sync(~0u, sum, step, 8);
  if (i % 8 == 0) out[128 + INDEX / 8] = sum;
}
