// Prints the launch's status, and the architecture for which the kernel that ran was compiled.
#include <cstdio>

__global__ void which(int* out) {
#ifdef __CUDA_ARCH__
  *out = __CUDA_ARCH__;
#endif
}

int main() {
  int *on_device, value = 0;
  cudaMalloc(&on_device, 4);
  which<<<1, 1>>>(on_device);
  const int status = cudaGetLastError();
  cudaMemcpy(&value, on_device, 4, cudaMemcpyDeviceToHost);
  printf("%d %d", status, value);
}
