// What the runtime answers where its documentation is silent.
#include <cstdio>
#include <cstdlib>

#define SHOW(call) printf("%s: %s\n", #call, cudaGetErrorName(call)), cudaGetLastError()
#define LAUNCH(...) __VA_ARGS__, printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(cudaGetLastError()))
#define VALUE(value) printf("%s = %lld\n", #value, (long long)(value))

__device__ int variable[4];
__global__ void nothing(int*) {}
__global__ void __launch_bounds__(64) bounded() {}

static char *device, *pinned, *managed, plain[4096];

static void allocation() {
  void* pointer = plain;
  size_t pitch;
  SHOW(cudaMalloc(&pointer, 0));
  VALUE(pointer == nullptr);
  SHOW(cudaMalloc((void**)nullptr, 4));
  SHOW(cudaMallocHost(&pointer, 0));
  SHOW(cudaMallocManaged(&pointer, 0));
  SHOW(cudaMallocManaged(&pointer, 4, 0));
  SHOW(cudaHostAlloc(&pointer, 4, 64));
  SHOW(cudaMallocPitch(&pointer, &pitch, 1, 1));
  VALUE(pitch);
  SHOW(cudaFree(pointer));
  SHOW(cudaFree(pointer));
  SHOW(cudaFree(device + 16));
  SHOW(cudaFree(plain));
  SHOW(cudaFree(pinned));
  SHOW(cudaFreeHost(device));
  SHOW(cudaFreeHost(plain));
  SHOW(cudaFreeHost(nullptr));
  SHOW(cudaFreeArray(nullptr));
  SHOW(cudaFreeAsync(nullptr, 0));
  SHOW(cudaHostGetDevicePointer(&pointer, plain, 0));
  SHOW(cudaHostGetDevicePointer(&pointer, pinned + 8, 0));
  VALUE((char*)pointer - pinned);
  unsigned flags;
  SHOW(cudaHostGetFlags(&flags, pinned));
  VALUE(flags);
  SHOW(cudaHostUnregister(plain));
  SHOW(cudaHostRegister(plain, sizeof plain, 0));
  SHOW(cudaHostRegister(plain, sizeof plain, 0));
  SHOW(cudaHostUnregister(plain));
  SHOW(cudaHostRegister(plain, 0, 0));
  SHOW(cudaHostRegister(pinned, 64, 0));
  for (char* at : {device + 4, pinned + 4, managed + 4, plain + 4}) {
    cudaPointerAttributes about;
    SHOW(cudaPointerGetAttributes(&about, at));
    printf("type %d, device %d, on device %d, on host %d\n", about.type, about.device, about.devicePointer == at,
           about.hostPointer == at);
  }
}

static void copies() {
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, plain, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, nullptr, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, plain, 2048, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(plain, device + 1000, 100, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(device, plain, 4, cudaMemcpyKind(9)));
  SHOW(cudaMemcpy(device, plain, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(plain, device, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, plain, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(device, pinned, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(device, device + 8, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(plain, plain + 8, 4, cudaMemcpyDefault));
  SHOW(cudaMemcpy2D(device, 8, plain, 16, 16, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(device, 8, plain, 16, 16, 1, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMemset(plain, 0, 4));
  SHOW(cudaMemset(pinned, 0, 4));
  SHOW(cudaMemset(device, 0, 2048));
  SHOW(cudaMemset2D(device, 8, 0, 16, 2));
  SHOW(cudaMemcpyToSymbol(variable, plain, 20));
  SHOW(cudaMemcpyToSymbol(variable, plain, 4, 16));
  SHOW(cudaMemcpyToSymbol(variable, plain, 4, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyToSymbol(plain, plain, 4));
  SHOW(cudaMemcpyPeer(device, 99, device, 0, 4));
  const cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0}, absent = {cudaMemLocationTypeDevice, 99};
  SHOW(cudaMemPrefetchAsync(device, 4, gpu, 0));
  SHOW(cudaMemPrefetchAsync(managed, 4, absent, 0));
  SHOW(cudaMemPrefetchAsync(managed, 0, gpu, 0));
  SHOW(cudaMemAdvise(device, 4, cudaMemAdviseSetReadMostly, gpu));
  int answers[2];
  for (int attribute = 1; attribute <= 4; ++attribute) {
    SHOW(cudaMemRangeGetAttribute(answers, 4, cudaMemRangeAttribute(attribute), managed, 1024));
    VALUE(answers[0]);
  }
}

static void streams() {
  cudaStream_t stream;
  cudaEvent_t start, stop;
  float ms;
  int priority;
  unsigned flags;
  SHOW(cudaStreamCreateWithFlags(&stream, 8));
  SHOW(cudaStreamCreateWithPriority(&stream, 0, -100));
  SHOW(cudaStreamGetPriority(stream, &priority));
  VALUE(priority);
  SHOW(cudaStreamGetFlags(cudaStreamPerThread, &flags));
  VALUE(flags);
  SHOW(cudaStreamDestroy(0));
  SHOW(cudaEventCreateWithFlags(&start, 64));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaEventDestroy(nullptr));
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  SHOW(cudaEventQuery(start));
  SHOW(cudaEventSynchronize(start));
  SHOW(cudaStreamWaitEvent(stream, start));
  SHOW(cudaEventElapsedTime(&ms, start, stop));
  SHOW(cudaStreamAddCallback(stream, nullptr, nullptr, 0));
  SHOW(cudaGetDeviceFlags(&flags));
  VALUE(flags);
  SHOW(cudaSetDeviceFlags(0x1000));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
  SHOW(cudaDeviceCanAccessPeer(&priority, 0, 0));
  VALUE(priority);
}

static void launches() {
  int* argument = nullptr;
  void* arguments[] = {&argument};
  int blocks;
  size_t bytes;
  LAUNCH(bounded<<<1, 128>>>());
  LAUNCH(nothing<<<1, 0>>>(nullptr));
  SHOW(cudaLaunchKernel((void*)plain, 1, 1, arguments, 0, 0));
  SHOW(cudaLaunchKernel((void*)nullptr, 1, 1, arguments, 0, 0));
  SHOW(cudaLaunchKernel((void*)nothing, 1, 1, nullptr, 0, 0));
  SHOW(cudaLaunchCooperativeKernel((void*)nothing, 265, 1024, arguments));
  SHOW(cudaLaunchCooperativeKernel((void*)nothing, 2, 32, arguments));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nothing, 0, 0));
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nothing, 2048, 0));
  VALUE(blocks);
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, nothing, 32, 65536));
  VALUE(blocks);
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 128, 0));
  VALUE(blocks);
  for (int wanted : {1, 8}) {
    SHOW(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, nothing, wanted, 128));
    VALUE(bytes);
  }
  cudaFuncAttributes about;
  SHOW(cudaFuncGetAttributes(&about, bounded));
  printf("threads %d, PTX %d, binary %d, carve-out %d, dynamic %d\n", about.maxThreadsPerBlock, about.ptxVersion,
         about.binaryVersion, about.preferredShmemCarveout, about.maxDynamicSharedSizeBytes);
}

static void textures() {
  cudaArray_t array;
  const cudaChannelFormatDesc three = {8, 8, 8, 0, cudaChannelFormatKindUnsigned};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  SHOW(cudaMallocArray(&array, &three, 4, 4));
  SHOW(cudaMallocArray(&array, &format, 0, 4));
  SHOW(cudaMallocArray(&array, &format, 1 << 18, 4));
  SHOW(cudaMallocArray(&array, &format, 4, 4));
  SHOW(cudaMemcpy2DToArray(array, 0, 2, plain, 16, 16, 4, cudaMemcpyHostToDevice));
  cudaTextureObject_t texture;
  cudaResourceDesc resource = {cudaResourceTypeArray};
  resource.res.array.array = array;
  cudaTextureDesc how = {};
  how.filterMode = cudaFilterModeLinear;
  SHOW(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  how = {};
  how.readMode = cudaReadModeNormalizedFloat;
  SHOW(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  how = {};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {device + 4, format, 64};
  SHOW(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  resource.res.linear = {device + 32, format, 64};
  SHOW(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {device, format, 4, 4, 20};
  SHOW(cudaCreateTextureObject(&texture, &resource, &how, nullptr));
  SHOW(cudaDestroyTextureObject(0));
}

int main() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  cudaMalloc(&device, 1024);
  cudaMallocHost(&pinned, 1024);
  cudaMallocManaged(&managed, 1024);
  streams();
  launches();
  textures();
  allocation();
  copies();
  SHOW(cudaDeviceSynchronize());
}
