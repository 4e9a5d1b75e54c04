// Prints every device attribute by number, and the limits.
#include <cstdio>

int main() {
  for (int attribute = 0; attribute <= cudaDevAttrMax; ++attribute) {
    int value = 0;
    const cudaError_t status = cudaDeviceGetAttribute(&value, cudaDeviceAttr(attribute), 0);
    printf("attribute %d: %d, status %d\n", attribute, value, status);
  }
  for (int limit = 0; limit < 8; ++limit) {
    size_t value = 0;
    const cudaError_t status = cudaDeviceGetLimit(&value, cudaLimit(limit));
    printf("limit %d: %zu, status %d\n", limit, value, status);
  }
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  printf("%s, %zu bytes\n", properties.name, properties.totalGlobalMem);
}
