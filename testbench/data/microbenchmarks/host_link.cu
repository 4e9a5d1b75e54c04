// Measures copies, launches, mapped host memory and unified memory, as events on a stream see them.
#include <algorithm>
#include <cstdio>
#include <cstring>

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
}

// Reads one word in every `stride`, each after the last.
__global__ void chase(const volatile int* data, int count, int stride, int* sum) {
  int at = 0;
  for (int i = 0; i < count; ++i) at += data[at] + stride;
  *sum = at;
}

__global__ void stream_in(const int4* data, int* sum) {
  if (data[size_t{blockIdx.x} * blockDim.x + threadIdx.x].x != 0) *sum = 1;
}

// A kernel runs first, so that all the work is queued before its turn comes and the host's speed is left out.
template <class Work, class Prepare>
static float microseconds(int count, Work work, Prepare prepare) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  float best = 1e9, ms;
  for (int repeat = 0; repeat < 3; ++repeat) {
    prepare();
    spin<<<1, 1>>>(4000000);
    cudaEventRecord(start);
    for (int i = 0; i < count; ++i) work();
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&ms, start, stop);
    best = std::min(best, ms);
  }
  return best * 1000 / count;
}

template <class Work>
static float microseconds(int count, Work work) {
  return microseconds(count, work, [] {});
}

int main() {
  constexpr size_t kBytes = 256 << 20;
  char *host, *device, *other, *managed;
  int* sum;
  cudaMallocHost(&host, kBytes);
  cudaMalloc(&device, kBytes);
  cudaMalloc(&other, kBytes);
  cudaMalloc(&sum, sizeof *sum);
  memset(host, 0, kBytes);

  for (int count : {1, 100}) {
    printf("%d empty kernels: %.2f us each\n", count, microseconds(count, [] { spin<<<1, 1>>>(0); }));
  }
  for (size_t bytes : {size_t{4}, size_t{64} << 10, size_t{1} << 20, kBytes}) {
    const int count = bytes == kBytes ? 1 : 20;
    printf("%zu bytes: to device %.2f us, to host %.2f, on device %.2f, fill %.2f\n", bytes,
           microseconds(count, [&] { cudaMemcpyAsync(device, host, bytes, cudaMemcpyDefault); }),
           microseconds(count, [&] { cudaMemcpyAsync(host, device, bytes, cudaMemcpyDefault); }),
           microseconds(count, [&] { cudaMemcpyAsync(other, device, bytes, cudaMemcpyDefault); }),
           microseconds(count, [&] { cudaMemsetAsync(other, 0, bytes); }));
  }
  printf("mapped host memory: %.3f us a read, %.0f us for %zu bytes\n",
         microseconds(1, [&] { chase<<<1, 1>>>((int*)host, 1000, 1024, sum); }) / 1000,
         microseconds(1, [&] { stream_in<<<kBytes / 4096, 256>>>((int4*)host, sum); }), kBytes);

  constexpr size_t kManaged = 64 << 20;
  cudaMallocManaged(&managed, kManaged);
  const auto to_host = [&] { memset(managed, 0, kManaged); };
  printf("unified memory: %.2f us a lone fault\n",
         microseconds(1, [&] { chase<<<1, 1>>>((int*)managed, 32, 1 << 19, sum); }, to_host) / 32);
  for (size_t bytes : {size_t{1} << 20, kManaged}) {
    printf("unified memory, %zu bytes: on demand %.0f us, prefetched %.0f us\n", bytes,
           microseconds(1, [&] { stream_in<<<bytes / 4096, 256>>>((int4*)managed, sum); }, to_host),
           microseconds(1, [&] { cudaMemPrefetchAsync(managed, bytes, {cudaMemLocationTypeDevice, 0}, 0); },
                        to_host));
  }
  return cudaDeviceSynchronize();
}
