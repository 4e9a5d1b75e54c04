// A block of 1,024 threads with 200 KiB of shared memory, used as bytes, doubles and vectors.
// case: grid=1 block=16,8,8 shared=204800 out=u32:1024
#include "common.cuh"

KERNEL __launch_bounds__(1024) run(const u32* in, u32* out) {
  extern __shared__ uint4 space[];
  u32 t = (threadIdx.z * 8 + threadIdx.y) * 16 + threadIdx.x;
  uint4* top = space + 12799;
  double* middle = (double*)(space + 4500);
  top[-(int)t] = ((const uint4*)in)[t];
  middle[t * 3] = in[t];
  __syncthreads();
  out[t] = ((const signed char*)top)[15 - (int)(in[t] % 16384)] + (u32)(middle[3069 - 3 * t] / 3);
}
