// Measures the block dispatcher: the order in which it fills the SMs, its rate, and the time to refill an SM.
#include <algorithm>
#include <cstdio>
#include <vector>

struct Visit {
  unsigned sm;
  long long start, end;
};

__global__ void empty() {}

__global__ void visit(Visit* visits, int cycles) {
  const long long start = clock64();
  long long end = start;
  while (end - start < cycles) end = clock64();
  unsigned sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  if (threadIdx.x == 0) visits[blockIdx.x] = {sm, start, end};
}

static float nanoseconds(unsigned blocks, unsigned threads, unsigned shared) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  float best = 1e9, ms;
  for (int repeat = 0; repeat < 5; ++repeat) {
    cudaEventRecord(start);
    empty<<<blocks, threads, shared>>>();
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    cudaEventElapsedTime(&ms, start, stop);
    best = std::min(best, ms);
  }
  return best * 1e6f;
}

static std::vector<Visit> run(unsigned blocks, unsigned threads, unsigned shared, int cycles) {
  std::vector<Visit> visits(blocks);
  Visit* device;
  cudaMalloc(&device, blocks * sizeof(Visit));
  for (int repeat = 0; repeat < 2; ++repeat) visit<<<blocks, threads, shared>>>(device, cycles);
  cudaMemcpy(visits.data(), device, blocks * sizeof(Visit), cudaMemcpyDeviceToHost);
  cudaFree(device);
  return visits;
}

static std::vector<Visit> on_sm(std::vector<Visit> visits, unsigned sm) {
  visits.erase(std::remove_if(visits.begin(), visits.end(), [&](const Visit& v) { return v.sm != sm; }),
               visits.end());
  std::sort(visits.begin(), visits.end(), [](const Visit& a, const Visit& b) { return a.start < b.start; });
  return visits;
}

int main() {
  constexpr unsigned kWholeSm = 200 << 10;
  cudaFuncSetAttribute(empty, cudaFuncAttributeMaxDynamicSharedMemorySize, kWholeSm);
  cudaFuncSetAttribute(visit, cudaFuncAttributeMaxDynamicSharedMemorySize, kWholeSm);
  run(1, 32, 0, 200000000);  // until the clock is at its highest

  for (unsigned shared : {0u, 24u << 10, kWholeSm}) {
    for (unsigned threads : {32, 64, 128, 256, 512, 1024}) {
      printf("empty blocks of %u threads, %u shared bytes: %.3f ns each\n", threads, shared,
             (nanoseconds(400000, threads, shared) - nanoseconds(200000, threads, shared)) / 200000);
    }
  }
  for (unsigned threads : {32, 128, 256, 1024}) {
    const std::vector<Visit> visits = on_sm(run(132 * std::min(32u, 2048 / threads), threads, 0, 50000), 10);
    printf("first wave of %u threads, starts on one SM:", threads);
    for (const Visit& v : visits) printf(" %lld", v.start - visits[0].start);
    printf("\n");
  }
  for (unsigned threads : {32, 256, 1024}) {
    const std::vector<Visit> visits = on_sm(run(132 * 12, threads, kWholeSm, 3000), 10);
    printf("one block of %u threads an SM, from an end to the next start:", threads);
    for (size_t i = 1; i < visits.size(); ++i) printf(" %lld", visits[i].start - visits[i - 1].end);
    printf("\n");
  }
  for (unsigned blocks : {16, 64, 132, 300}) {
    printf("SMs of %u blocks:", blocks);
    for (const Visit& v : run(blocks, 256, 0, 50000)) printf(" %u", v.sm);
    printf("\n");
  }
  return cudaDeviceSynchronize();
}
