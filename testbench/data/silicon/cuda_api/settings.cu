// Settings of pools, devices, managed memory and launches that a runtime could accept and then ignore.
// Recorded on an H200, which has the H100's architecture and driver.
#include <cstdint>
#include <cstdio>

#define SHOW(call) printf("%s: %d\n", #call, (int)(call)), cudaGetLastError()

__global__ void nothing() {}

static uint64_t megabytes(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
  uint64_t bytes = 0;
  cudaMemPoolGetAttribute(pool, attribute, &bytes);
  return bytes >> 20;
}

static void pools() {
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  properties.maxSize = 64 << 20;
  cudaMemPool_t pool;
  void *first, *second;
  SHOW(cudaMemPoolCreate(&pool, &properties));
  SHOW(cudaMallocFromPoolAsync(&first, 1 << 30, pool, 0));
  SHOW(cudaMallocFromPoolAsync(&first, 64 << 20, pool, 0));
  SHOW(cudaMallocFromPoolAsync(&second, 1, pool, 0));
  cudaFreeAsync(first, 0), cudaDeviceSynchronize();
  SHOW(megabytes(pool, cudaMemPoolAttrReservedMemCurrent));

  uint64_t threshold = UINT64_MAX;
  cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold);
  SHOW(cudaMallocFromPoolAsync(&first, 64 << 20, pool, 0));
  cudaFreeAsync(first, 0), cudaDeviceSynchronize();
  SHOW(megabytes(pool, cudaMemPoolAttrReservedMemCurrent));
  SHOW(megabytes(pool, cudaMemPoolAttrUsedMemCurrent));
  SHOW(cudaMemPoolTrimTo(pool, 0));
  SHOW(megabytes(pool, cudaMemPoolAttrReservedMemCurrent));
  SHOW(megabytes(pool, cudaMemPoolAttrReservedMemHigh));
}

static void attaching() {
  char* managed;
  cudaStream_t stream;
  cudaMallocManaged(&managed, 1 << 20), cudaStreamCreate(&stream);
  SHOW(cudaStreamAttachMemAsync(stream, managed + 8, 16, cudaMemAttachGlobal));
  SHOW(cudaStreamAttachMemAsync(stream, managed + 8, 0, cudaMemAttachGlobal));
  SHOW(cudaStreamAttachMemAsync(stream, managed, 16, cudaMemAttachGlobal));
  SHOW(cudaStreamAttachMemAsync(stream, managed, 1 << 20, cudaMemAttachHost));
  SHOW(cudaStreamAttachMemAsync(stream, managed, 0, 3));
  SHOW(cudaStreamAttachMemAsync(stream, managed, 0, cudaMemAttachSingle));
  SHOW(cudaStreamAttachMemAsync(0, managed, 0, cudaMemAttachSingle));
}

static int launch_with(int id) {
  cudaLaunchAttribute attribute = {};
  attribute.id = (cudaLaunchAttributeID)id;
  cudaLaunchConfig_t config = {};
  config.gridDim = config.blockDim = 1;
  config.attrs = &attribute, config.numAttrs = 1;
  return cudaLaunchKernelEx(&config, nothing);
}

int main() {
  int absent[] = {0, 99}, twice[] = {0, 0};
  SHOW(cudaSetValidDevices(absent, 2));
  SHOW(cudaSetValidDevices(twice, 2));
  SHOW(cudaSetValidDevices(absent, 1));
  SHOW(cudaSetValidDevices(nullptr, 0));
  SHOW(cudaSetValidDevices(nullptr, 1));
  pools();
  attaching();
  SHOW(launch_with(cudaLaunchAttributeIgnore));
  SHOW(launch_with(999));
  SHOW(launch_with(-1));
}
