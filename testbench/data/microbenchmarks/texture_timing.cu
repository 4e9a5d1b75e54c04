// Measures the texture unit: the latency of a fetch against its footprint, and the interval between fetches.
#include <cstdio>
#include <vector>

constexpr int kFetches = 4096;

__global__ void latency(cudaTextureObject_t texture, int warm_up, long long* out) {
  int at = 0;
  for (int i = 0; i < warm_up; ++i) at = tex1Dfetch<int>(texture, at);
  const long long start = clock64();
#pragma unroll 16
  for (int i = 0; i < kFetches; ++i) at = tex1Dfetch<int>(texture, at);
  out[1] = at;
  out[0] = clock64() - start;
}

__global__ void filtered_latency(cudaTextureObject_t texture, long long* out) {
  float at = 0;
  const long long start = clock64();
#pragma unroll 16
  for (int i = 0; i < kFetches; ++i) at = tex2D<float>(texture, at, at);
  out[1] = at;
  out[0] = clock64() - start;
}

template <bool kPlane>
__global__ void interval(cudaTextureObject_t texture, long long* out) {
  float sum = 0;
  const long long start = clock64();
#pragma unroll 16
  for (int i = 0; i < kFetches; ++i) {
    sum += kPlane ? tex2D<float>(texture, threadIdx.x % 32 + 0.3f, (i & 31) + 0.3f)
                  : __int_as_float(tex1Dfetch<int>(texture, threadIdx.x + 32 * (i & 31)));
  }
  __syncthreads();
  out[1] = sum;
  out[0] = clock64() - start;
}

static double cycles(const long long* out) {
  long long total;
  cudaMemcpy(&total, out, sizeof total, cudaMemcpyDeviceToHost);
  return double(total) / kFetches;
}

int main() {
  long long* out;
  cudaMalloc(&out, 16);
  cudaTextureDesc how = {};
  cudaTextureObject_t texture;
  for (int kilobytes : {4, 64, 128, 192, 256, 512, 4096}) {
    std::vector<int> next(kilobytes * 256);
    for (size_t i = 0; i < next.size(); ++i) next[i] = (i + 32) % next.size();
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    cudaMalloc(&resource.res.linear.devPtr, next.size() * 4);
    cudaMemcpy(resource.res.linear.devPtr, next.data(), next.size() * 4, cudaMemcpyHostToDevice);
    resource.res.linear.desc = cudaCreateChannelDesc<int>();
    resource.res.linear.sizeInBytes = next.size() * 4;
    cudaCreateTextureObject(&texture, &resource, &how, nullptr);
    latency<<<1, 1>>>(texture, next.size() / 32, out);
    printf("%d KB: latency %.1f\n", kilobytes, cycles(out));
  }
  interval<false><<<1, 1024>>>(texture, out);
  printf("by index: %.2f cycles a warp\n", cycles(out) / 32);

  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  const std::vector<float> zeros(64 * 64);
  cudaResourceDesc resource = {cudaResourceTypeArray};
  cudaMallocArray(&resource.res.array.array, &format, 64, 64);
  cudaMemcpy2DToArray(resource.res.array.array, 0, 0, zeros.data(), 256, 256, 64, cudaMemcpyHostToDevice);
  for (cudaTextureFilterMode filter : {cudaFilterModePoint, cudaFilterModeLinear}) {
    how.filterMode = filter;
    cudaCreateTextureObject(&texture, &resource, &how, nullptr);
    filtered_latency<<<1, 1>>>(texture, out);
    const double wait = cycles(out);
    interval<true><<<1, 1024>>>(texture, out);
    printf("2-D, filter %d: latency %.1f, %.2f cycles a warp\n", filter, wait, cycles(out) / 32);
  }
  return cudaDeviceSynchronize();
}
