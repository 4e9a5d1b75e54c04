// Reverses each block's part of `data`, and adds up all of it.
#include <cuda_runtime.h>

#include <cstdio>

__global__ void reverse(int* data, int* sum) {
  extern __shared__ int tile[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int value = tile[threadIdx.x] = data[i];
  __syncthreads();
  data[i] = tile[blockDim.x - 1 - threadIdx.x];
  for (int step = warpSize / 2; step > 0; step /= 2) value += __shfl_down_sync(~0u, value, step);
  if (threadIdx.x % warpSize == 0) atomicAdd(sum, value);
  if (i == 49) printf("root %.1f\n", sqrtf(min(i, 100)));
}

int main() {
  int* data;
  cudaMalloc(&data, 65 * sizeof(int));
  reverse<<<2, 32, 32 * sizeof(int)>>>(data, data + 64);
  return cudaDeviceSynchronize();
}
