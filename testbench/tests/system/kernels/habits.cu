// What CUDA programs do beyond the recorded ones. The argument picks a habit; each prints what it finds.
#include <atomic>
#include <cassert>
#include <cooperative_groups.h>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

__managed__ int shared_total;

__global__ void add(int* data, int amount) { data[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void sum(int* to, const int* other) { *to += *other; }
__global__ void insist(int value) { assert(value == 1); }
__global__ void count() { atomicAdd_system(&shared_total, 1); }
__global__ void forever(volatile int* flag) {
  while (*flag == 0) atomicAdd((int*)flag + 1, 1);
}

__global__ void rotate(int* data) {
  const auto grid = cooperative_groups::this_grid();
  data[grid.thread_rank()] = grid.thread_rank();
  grid.sync();
  const int next = data[(grid.thread_rank() + 100) % grid.size()];
  grid.sync();
  data[grid.thread_rank()] = next;
}

static void show(cudaError_t status) { printf("%s\n", cudaGetErrorName(status)); }

static int* zeros(int count) {
  int* data;
  cudaMalloc(&data, count * sizeof(int));
  cudaMemset(data, 0, count * sizeof(int));
  return data;
}

static int first(const int* data) {
  int value = -1;
  cudaMemcpy(&value, data, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

static struct FreedLate {
  int* data = nullptr;
  ~FreedLate() {
    if (data != nullptr) show(cudaFree(data));
  }
} late;

int main(int, char** argv) {
  const std::string habit = argv[1];
  int* data = zeros(256);
  if (habit == "exit") {
    add<<<2, 128>>>(late.data = data, 1);
    add<<<1, 32>>>(data, 1);
    exit(7);
  } else if (habit == "overrun") {
    add<<<3, 128>>>(data, 1);
    show(cudaGetLastError());
    show(cudaDeviceSynchronize());
    show(cudaMalloc(&data, 4));
    show(cudaDeviceReset());
    add<<<1, 32>>>(data = zeros(32), 5);
    printf("%d\n", first(data));
  } else if (habit == "assert") {
    insist<<<1, 1>>>(2);
    show(cudaDeviceSynchronize());
  } else if (habit == "unsupported") {
    cudaGraph_t graph;
    for (int call = 0; call < 2; ++call) show(cudaGraphCreate(&graph, 0));
    show(cudaGetLastError());
    add<<<1, 32>>>(data, 1);
    show(cudaGetLastError());
  } else if (habit == "graph") {
    cudaStream_t trunk, branch;
    cudaEvent_t forked, joined;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    int* pinned;
    cudaStreamCreate(&trunk);
    cudaStreamCreate(&branch);
    cudaEventCreate(&forked);
    cudaEventCreate(&joined);
    cudaMallocHost(&pinned, sizeof(int));
    cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal);
    cudaMemsetAsync(data + 1, 0, sizeof(int), trunk);
    cudaEventRecord(forked, trunk);
    cudaStreamWaitEvent(branch, forked);
    for (int round = 0; round < 3; ++round) add<<<1, 1, 0, branch>>>(data + 1, 10);
    add<<<1, 1, 0, trunk>>>(data, 1);
    cudaEventRecord(joined, branch);
    cudaStreamWaitEvent(trunk, joined);
    sum<<<1, 1, 0, trunk>>>(data, data + 1);
    cudaMemcpyAsync(pinned, data, sizeof(int), cudaMemcpyDeviceToHost, trunk);
    cudaLaunchHostFunc(trunk, [](void* value) { printf("%d\n", *static_cast<int*>(value)); }, pinned);
    show(cudaStreamEndCapture(trunk, &graph));
    printf("%d\n", first(data));
    cudaGraphInstantiate(&executable, graph);
    cudaGraphDestroy(graph);
    cudaGraphLaunch(executable, trunk);
    cudaGraphLaunch(executable, branch);
    cudaGraphExecDestroy(executable);
    show(cudaDeviceSynchronize());

    cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal);
    show(cudaStreamSynchronize(trunk));
    show(cudaStreamEndCapture(trunk, &graph));
    cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal);
    cudaEventRecord(forked, trunk);
    cudaStreamWaitEvent(branch, forked);
    add<<<1, 1, 0, branch>>>(data, 1);
    show(cudaStreamEndCapture(trunk, &graph));
  } else if (habit == "threads") {
    std::vector<std::thread> threads;
    for (int thread = 0; thread < 8; ++thread) {
      threads.emplace_back([=] {
        for (int round = 0; round < 5; ++round)
          add<<<1, 32, 0, cudaStreamPerThread>>>(data + 32 * thread, thread);
        cudaStreamSynchronize(cudaStreamPerThread);
      });
    }
    for (std::thread& thread : threads) thread.join();
    printf("%d %d\n", first(data + 32), first(data + 255));
  } else if (habit == "callback") {
    static std::atomic<bool> called;
    add<<<1, 32>>>(data, 3);
    cudaLaunchHostFunc(0, [](void*) { show(cudaDeviceSynchronize()), called = true; }, nullptr);
    while (!called) std::this_thread::yield();
    printf("%d\n", first(data));
  } else if (habit == "cooperative") {
    void* arguments[] = {&data};
    show(cudaLaunchCooperativeKernel((void*)rotate, 4, 64, arguments));
    printf("%d %d\n", first(data), first(data + 200));
  } else if (habit == "peers") {
    show(cudaDeviceEnablePeerAccess(1, 0));
    count<<<1, 64>>>();
    cudaSetDevice(1);
    int* other = zeros(256);
    add<<<1, 256>>>(other, 2);
    cudaMemcpyPeer(data, 0, other, 1, 1024);
    count<<<1, 32>>>();
    cudaDeviceSynchronize();
    cudaSetDevice(0);
    add<<<1, 256>>>(other, 5);
    cudaDeviceSynchronize();
    printf("%d %d %d\n", first(data), first(other), shared_total);
  } else if (habit == "timing") {
    cudaEvent_t start, stop;
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    char *pinned, *big;
    cudaMallocHost(&pinned, 50000000);
    cudaMalloc(&big, 50000000);
    cudaEventRecord(start);
    cudaMemcpyAsync(big, pinned, 50000000, cudaMemcpyHostToDevice);
    cudaEventRecord(stop);
    show(cudaEventQuery(stop));
    while (cudaEventQuery(stop) == cudaErrorNotReady) {
    }
    float milliseconds;
    cudaEventElapsedTime(&milliseconds, start, stop);
    printf("%.2f\n", milliseconds);
  } else if (habit == "forever") {
    forever<<<1, 32>>>(data);
    puts("started");
    fflush(stdout);
    show(cudaDeviceSynchronize());
  }
}
