// What needs several GPUs, or what Heddle does by CUDA's documentation. The argument picks a scene.
#include <cuda.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string>
#include <thread>

__device__ int own_count;
__managed__ int shared_count;

__global__ void store(int* to, int value) { *to = value; }
__global__ void count(int* out) { ++shared_count, *out = ++own_count; }
__global__ void await(volatile int* flag) {
  while (*flag == 0) {
  }
}
__global__ void work(unsigned* out, int rounds) {
  unsigned value = 1;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) value += round;
  *out = value;
}
__global__ void stage(int* p) {
  __shared__ int tile[4096];
  tile[threadIdx.x] = *p;
  __syncthreads();
  *p = tile[*p];
}
__global__ void swap_wide(uint4* p) {
  asm volatile("{ .reg .b128 v; mov.b128 v, {%1, %1}; atom.sys.exch.b128 v, [%0], v; }" ::"l"(p), "l"(7ULL));
}

static void show(int value) { printf("%d\n", value); }

static int* fresh() {
  int* data = nullptr;
  cudaMalloc(&data, 4);
  return data;
}

static int fetched(const int* data) {
  int value = -1;
  cudaMemcpy(&value, data, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

static void store_and_show(int* to) {
  store<<<1, 1>>>(to, 6);
  show(cudaDeviceSynchronize());
}

int main(int, char** argv) {
  const std::string scene = argv[1];
  if (scene == "contexts") {
    CUcontext bystander, faulty;
    cuInit(0);
    cuCtxCreate(&bystander, nullptr, 0, 0);
    int* kept = fresh();
    work<<<1, 1>>>((unsigned*)kept, 100);
    cuCtxCreate(&faulty, nullptr, 0, 0);
    store_and_show(nullptr);
    cuCtxDestroy(faulty);
    show(fetched(kept));
    cuCtxCreate(&faulty, nullptr, 0, 0);
    store_and_show(fresh());
  } else if (scene == "gpus") {
    int* kept = fresh();
    work<<<1, 1>>>((unsigned*)kept, 2000);
    cudaSetDevice(1);
    store_and_show(nullptr);
    cudaDeviceReset();
    store_and_show(fresh());
    cudaSetDevice(0);
    show(fetched(kept));
  } else if (scene == "peer") {
    int* far = fresh();
    cudaSetDevice(1);
    cudaDeviceEnablePeerAccess(0, 0);
    store_and_show(far);
    cudaDeviceDisablePeerAccess(0);
    store_and_show(far);
  } else if (scene == "pool") {
    int* far;
    cudaMemPool_t pool;
    cudaDeviceGetDefaultMemPool(&pool, 0);
    cudaMallocAsync(&far, 4, 0);
    cudaSetDevice(1);
    cudaDeviceEnablePeerAccess(0, 0);
    store_and_show(far);
    cudaDeviceReset();
    const cudaMemAccessDesc grant{{cudaMemLocationTypeDevice, 1}, cudaMemAccessFlagsProtReadWrite};
    cudaMemPoolSetAccess(pool, &grant, 1);
    store_and_show(far);
  } else if (scene == "variables") {
    for (int device : {0, 0, 1}) {
      cudaSetDevice(device);
      int* out = fresh();
      count<<<1, 1>>>(out);
      show(fetched(out));
    }
    show(shared_count);
  } else if (scene == "visible") {
    int devices = 0, bus = 0;
    cudaGetDeviceCount(&devices);
    show(devices);
    for (int device = 0; device < devices; ++device) cudaDeviceGetAttribute(&bus, cudaDevAttrPciBusId, device), show(bus);
  } else if (scene == "endless") {
    int* flag;
    cudaMallocHost(&flag, 4);
    await<<<1, 1>>>(flag);
    show(cudaDeviceSynchronize());
  } else if (scene == "thread_ends") {
    int* flag;
    cudaMallocManaged(&flag, 4);
    await<<<1, 1>>>(flag);
    std::thread([=] { usleep(100000), *flag = 1; }).detach();
    show(cudaDeviceSynchronize());
  } else if (scene == "alarm") {
    static int* flag;
    cudaMallocHost(&flag, 4);
    signal(SIGALRM, [](int) { *flag = 1; });
    await<<<1, 1>>>(flag);
    ualarm(500000, 0);
    show(cudaDeviceSynchronize());
  } else if (scene == "signals") {
    signal(SIGHUP, [](int) { show(1); });
    store_and_show(fresh());
    raise(SIGHUP);
    fflush(stdout);
    const int child = fork();
    while (child == 0) raise(SIGTERM);
    int status = 0;
    wait(&status);
    show(WTERMSIG(status));
    raise(SIGTERM);
    show(-1);
  } else if (scene == "fork") {
    int* out = fresh();
    count<<<1, 1>>>(out);
    cudaDeviceSynchronize();
    if (fork() == 0) count<<<1, 1>>>(out), cudaDeviceSynchronize();
    wait(nullptr);
    show(shared_count);
  } else if (scene == "polls") {
    char *pinned, *big;
    cudaMallocHost(&pinned, 16 << 20), cudaMalloc(&big, 16 << 20);
    cudaMemcpyAsync(big, pinned, 16 << 20, cudaMemcpyDefault);
    int polls = 0;
    while (cudaStreamQuery(0) == cudaErrorNotReady) ++polls;
    show(polls);
  } else if (scene == "wide") {
    swap_wide<<<1, 1>>>(nullptr);
    show(cudaGetLastError());
  } else if (scene == "overlap" || scene == "in turn") {
    cudaStream_t first, second;
    cudaStreamCreate(&first), cudaStreamCreate(&second);
    int *out = fresh(), *index = fresh();
    work<<<1, 7, 0, first>>>((unsigned*)out, 2000);
    stage<<<3, 64, 0, scene == "overlap" ? second : first>>>(index);
    cudaDeviceSynchronize();
  } else if (scene == "padding") {
    store_and_show(fresh() + 1);
  } else if (scene == "backlog") {
    unsigned* out = (unsigned*)fresh();
    for (int launch = 0; launch < 1000; ++launch) work<<<1, 1>>>(out, 100000);
  } else if (scene == "unfinished") {
    store<<<1, 1>>>(fresh(), 1);
    await<<<1, 1>>>(fresh());
  } else if (scene == "carveout") {
    for (int percent : {-1, 10}) {
      cudaFuncSetAttribute(stage, cudaFuncAttributePreferredSharedMemoryCarveout, percent);
      stage<<<12, 32>>>(fresh());
    }
    cudaDeviceSynchronize();
  } else if (scene == "zeros") {
    char* big;
    cudaMalloc(&big, 1 << 30);
    store<<<1, 1>>>((int*)big + 5000, 9);
    store<<<1, 1>>>((int*)big, -1);
    cudaMemset(big + 1, 0, (1 << 30) - 1);
    char* managed;
    cudaMallocManaged(&managed, 1 << 29), cudaMemset(managed, 0, 1 << 29);
    cudaMemset2D(big + (1 << 20), 4096, 0, 4000, 100000);
    cudaMemcpy(big + (1 << 29), big + (1 << 20), 400 << 20, cudaMemcpyDefault);
    show(fetched((int*)big)), show(fetched((int*)big + 5000));
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    show(usage.ru_maxrss < 300 << 10);
  }
}
