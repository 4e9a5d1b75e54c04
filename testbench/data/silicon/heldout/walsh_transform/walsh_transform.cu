// A Walsh-Hadamard transform of 2,048 values for each block, by butterflies in shared memory.
extern "C" __global__ void walsh_transform(float* data) {
  __shared__ float tile[2048];
  float* mine = data + blockIdx.x * 2048;
  for (int i = threadIdx.x; i < 2048; i += blockDim.x) tile[i] = mine[i];
  for (int stride = 1024; stride > 0; stride /= 2) {
    __syncthreads();
    for (int i = threadIdx.x; i < 1024; i += blockDim.x) {
      int low = i & (stride - 1), at = 2 * (i - low) + low;
      float a = tile[at], b = tile[at + stride];
      tile[at] = a + b, tile[at + stride] = a - b;
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 2048; i += blockDim.x) mine[i] = tile[i];
}
