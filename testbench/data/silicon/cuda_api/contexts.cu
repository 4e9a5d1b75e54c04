// What contexts own, and what the calls that take options do with them. Each scene is a process.
// nvcc: -arch=sm_90 -cudart shared -lcuda
#include <cuda.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#define SHOW(call) printf("  %s: %d\n", #call, (int)(call))

__device__ int counter = 5;
__global__ void store(int* to, int value) { *to = value; }
__global__ void load(const int* from, int* to) { *to = *from; }
__global__ void bump(int* to) { *to = ++counter; }
__global__ void allocate(int* to) { *to = malloc(16) != nullptr; }
__global__ void stage(int* p) {
  __shared__ int tile[4096];
  tile[threadIdx.x] = *p;
  __syncthreads();
  *p = tile[*p];
}

const char* kPtx = R"(
.version 8.0
.target sm_90
.address_size 64
.visible .global .u32 total = 3;
.visible .entry add() {
  red.global.add.u32 [total], 1;
  ret;
}
)";

int* fresh() {
  int* data = nullptr;
  cudaMalloc(&data, 256);
  return data;
}

int read(const void* from) {
  int value = -1;
  cuMemcpyDtoH(&value, (CUdeviceptr)from, 4);
  return value;
}

CUcontext create(unsigned flags = 0) {
  CUcontext context = nullptr;
  cuInit(0);
  cuCtxCreate(&context, nullptr, flags, 0);
  return context;
}

void ownership() {
  CUcontext first = create(CU_CTX_SCHED_BLOCKING_SYNC);
  unsigned flags = 0;
  cuCtxGetFlags(&flags);
  SHOW(flags & CU_CTX_SCHED_MASK);
  int* data = fresh();
  bump<<<1, 1>>>(data);
  bump<<<1, 1>>>(data);
  SHOW(read(data));
  CUmodule module;
  CUfunction add;
  CUstream stream;
  cuModuleLoadData(&module, kPtx);
  cuModuleGetFunction(&add, module, "add");
  cuStreamCreate(&stream, 0);

  CUcontext second = create(), owner = nullptr;
  int* own = fresh();
  bump<<<1, 1>>>(own);
  SHOW(read(own));
  SHOW(read(data));
  cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, (CUdeviceptr)data);
  SHOW(owner == first);
  SHOW(cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  SHOW(cuStreamSynchronize(stream));
  SHOW(cuCtxDestroy(first));
  SHOW(cuMemFree((CUdeviceptr)data));
  SHOW(read(own));
  SHOW(cuCtxDestroy(second));
  SHOW(cuCtxSynchronize());
}

void foreign_memory() {
  create();
  int* data = fresh();
  create();
  store<<<1, 1>>>(data, 1);
  SHOW(cuCtxSynchronize());
}

void primary() {
  unsigned flags;
  int active;
  const auto is_active = [&] { return cuDevicePrimaryCtxGetState(0, &flags, &active), active; };
  cuInit(0);
  SHOW(is_active());
  SHOW(cuDevicePrimaryCtxRelease(0));
  CUcontext context;
  cuDevicePrimaryCtxRetain(&context, 0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  CUdeviceptr memory, more;
  cuMemAlloc(&memory, 256);
  SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW(is_active());
  SHOW(cuMemsetD8(memory, 0, 256));
  SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW(is_active());
  SHOW(cuMemAlloc(&more, 256));
  cuDevicePrimaryCtxRetain(&context, 0);
  SHOW(cuMemFree(memory));
  SHOW(cuDevicePrimaryCtxReset(0));
  SHOW(is_active());
  SHOW(cuMemAlloc(&more, 256));
  SHOW(cudaFree(nullptr));
  SHOW(is_active());
  SHOW(cudaDeviceReset());
  SHOW(is_active());
}

void pools_outlive_a_reset() {
  int* data;
  cudaMallocAsync(&data, 256, 0);
  cudaDeviceSynchronize();
  cudaDeviceReset();
  SHOW(cudaFree(data));
}

void libraries() {
  cuInit(0);
  CUlibrary library;
  CUkernel add;
  SHOW(cuLibraryLoadData(&library, kPtx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  SHOW(cuLibraryGetKernel(&add, library, "add"));
  for (int launches : {2, 1}) {
    CUcontext context = create();
    for (int launch = 0; launch < launches; ++launch) cuLaunchKernel((CUfunction)add, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
    CUdeviceptr total;
    cuLibraryGetGlobal(&total, nullptr, library, "total");
    SHOW(read((void*)total));
    cuCtxDestroy(context);
  }
  SHOW(cuLibraryUnload(library));
}

void logs() {
  create();
  for (const char* text : {kPtx, ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() { nonsense; }"}) {
    char info[256], error[256];
    memset(info, 'x', sizeof info), memset(error, 'x', sizeof error);
    CUjit_option keys[] = {CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, CU_JIT_ERROR_LOG_BUFFER,
                           CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void* values[] = {info, (void*)sizeof info, error, (void*)16};
    CUmodule module;
    SHOW(cuModuleLoadDataEx(&module, text, 4, keys, values));
    SHOW(info[0]);
    SHOW((size_t)values[1]);
    SHOW(strnlen(error, 32));
    SHOW((size_t)values[3]);
  }
  CUjit_option unknown = (CUjit_option)1000;
  void* value = nullptr;
  CUmodule module;
  SHOW(cuModuleLoadDataEx(&module, kPtx, 1, &unknown, &value));
}

std::atomic<int> functions, callbacks;

void callbacks_after_a_fault() {
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  static std::atomic<bool> queued;
  store<<<1, 1, 0, stream>>>(fresh(), 1);
  cudaLaunchHostFunc(stream, [](void*) { while (!queued) usleep(100); }, nullptr);
  store<<<1, 1, 0, stream>>>((int*)16, 1);
  cudaLaunchHostFunc(stream, [](void*) { ++functions; }, nullptr);
  const auto note = [](cudaStream_t, cudaError_t error, void*) { callbacks += error; };
  cudaStreamAddCallback(stream, note, nullptr, 0);
  queued = true;
  SHOW(cudaStreamSynchronize(stream));
  SHOW(cudaStreamAddCallback(stream, note, nullptr, 0));
  usleep(300000);
  SHOW(functions.load());
  SHOW(callbacks.load());
}

void read_only() {
  int* page = (int*)mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *page = 9;
  SHOW(cudaHostRegister(page, 4096, cudaHostRegisterReadOnly));
  int *mapped, *data = fresh();
  cudaHostGetDevicePointer(&mapped, page, 0);
  load<<<1, 1>>>(mapped, data);
  SHOW(read(data));
  SHOW(cudaMemcpy(page, data, 4, cudaMemcpyDeviceToHost));
  store<<<1, 1>>>(mapped, 1);
  SHOW(cudaDeviceSynchronize());
  SHOW(*page);
}

void heap() {
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  store<<<1, 1>>>(fresh(), 1);
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
  allocate<<<1, 1>>>(fresh());
  cudaDeviceSynchronize();
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
}

void preferences() {
  const auto blocks = [] {
    int count = 0;
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, stage, 32, 0), count;
  };
  for (auto preference : {cudaFuncCachePreferShared, cudaFuncCachePreferEqual, cudaFuncCachePreferL1}) {
    cudaDeviceSetCacheConfig(preference);
    SHOW(blocks());
  }
  for (auto preference : {cudaFuncCachePreferL1, cudaFuncCachePreferShared, cudaFuncCachePreferEqual}) {
    cudaFuncSetCacheConfig(stage, preference);
    SHOW(blocks());
  }
  for (int percent : {0, 14, 15, 28, 29, 44, 58, 72, 86}) {
    cudaFuncSetAttribute(stage, cudaFuncAttributePreferredSharedMemoryCarveout, percent);
    printf("  %d%%: %d\n", percent, blocks());
  }
}

void in_a_process(const char* name, void (*scene)()) {
  printf("%s\n", name);
  if (fork() == 0) scene(), exit(0);
  wait(nullptr);
}

void visible() {
  for (const char* list : {"0", "", "-1", "0,7", "7,0", "0,0", " 0", "none"}) {
    setenv("CUDA_VISIBLE_DEVICES", list, 1);
    in_a_process(list, [] {
      int count = -1;
      SHOW(cudaGetDeviceCount(&count));
      SHOW(count);
      SHOW(cuInit(0));
      SHOW(cudaFree(nullptr));
      SHOW(cudaDriverGetVersion(&count));
    });
  }
}

#define SCENE(name) in_a_process(#name, name)

int main() {
  setvbuf(stdout, nullptr, _IONBF, 0);
  SCENE(ownership);
  SCENE(foreign_memory);
  SCENE(primary);
  SCENE(pools_outlive_a_reset);
  SCENE(libraries);
  SCENE(logs);
  SCENE(callbacks_after_a_fault);
  SCENE(read_only);
  SCENE(heap);
  SCENE(preferences);
  SCENE(visible);
}
