// Kernels that wait for other kernels, for copies and for the host, and host threads that wait side by side.
// nvcc: -arch=sm_90 -cudart shared
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>

__global__ void await(volatile int* flag, int value) {
  while (*flag != value) {
  }
}
__global__ void count_until(volatile int* flag, unsigned* laps) {
  unsigned count = 1;
  while (*flag == 0) ++count;
  *laps = count;
}
__global__ void set(volatile int* flag, int value) { *flag = value; }
__global__ void rally(volatile int* ball, int side) {
  for (int stroke = side; stroke < 40; stroke += 2) {
    while (*ball != stroke) {
    }
    *ball = stroke + 1;
  }
}
// Both sides write word 0, which lies in one line with the others.
__global__ void serve(volatile int* box) {
  for (int turn = 1; turn <= 5; ++turn) {
    while (box[0] != turn) {
    }
    box[0] = 0;
    box[1] = turn * turn;
    __threadfence_system();
    box[2] = turn;
    __threadfence_system();
  }
}

__global__ void add_up(unsigned* total, volatile int* done) {
  for (int round = 0; round < 2000; ++round) atomicAdd_system(total, 1);
  __threadfence_system();
  *done = 1;
}

cudaStream_t first, second;
int *on_device, *pinned;

int fetched() {
  int value = -1;
  cudaMemcpyAsync(&value, on_device, 4, cudaMemcpyDeviceToHost, first);
  cudaStreamSynchronize(first);
  return value;
}

void two_kernels() {
  rally<<<1, 1, 0, first>>>(on_device, 0);
  rally<<<1, 1, 0, second>>>(on_device, 1);
  cudaDeviceSynchronize();
  printf("strokes %d\n", fetched());
}

void a_copy_releases_a_counting_kernel() {
  *pinned = 3;
  count_until<<<1, 32, 0, first>>>(on_device, (unsigned*)on_device + 1);
  cudaMemcpyAsync(on_device, pinned, 4, cudaMemcpyHostToDevice, second);
  printf("released by %d\n", fetched());
}

void a_callback_releases_a_kernel() {
  await<<<1, 1, 0, first>>>(pinned, 4);
  cudaLaunchHostFunc(second, [](void*) { usleep(100000), *pinned = 4; }, nullptr);
  printf("status %d\n", cudaStreamSynchronize(first));
}

void a_callback_waits_for_another_stream() {
  cudaLaunchHostFunc(first, [](void*) { while (*(volatile int*)pinned != 5) usleep(100); }, nullptr);
  set<<<1, 1, 0, second>>>(on_device, 1);
  set<<<1, 1, 0, second>>>(pinned, 5);
  printf("status %d\n", cudaStreamSynchronize(first));
}

void a_thread_works_while_another_waits() {
  await<<<1, 1, 0, first>>>(on_device, 50);
  std::thread other([] {
    for (int value = 1; value <= 50; ++value) {
      set<<<1, 1, 0, second>>>(on_device, value);
      cudaStreamSynchronize(second);
    }
  });
  printf("reached %d\n", fetched());
  other.join();
}

void many_launches_that_the_host_watches() {
  int sum = 0;
  for (int round = 1; round <= 100; ++round) {
    set<<<1, 1, 0, first>>>(pinned, round);
    while (*(volatile int*)pinned != round) {
    }
    sum += round;
  }
  printf("sum %d\n", sum);
}

void turns_through_managed_memory() {
  int* raw;
  cudaMallocManaged(&raw, 16);
  volatile int* box = raw;
  box[0] = box[2] = 0;
  serve<<<1, 1, 0, first>>>(raw);
  for (int turn = 1; turn <= 5; ++turn) {
    box[0] = turn;
    while (box[2] != turn) {
    }
    printf("%d ", box[1]);
  }
  printf("status %d\n", cudaDeviceSynchronize());
}

void atomics_of_both_sides_on_managed_memory() {
  unsigned *total, own = 0;
  cudaMallocManaged(&total, 4);
  *total = 0;
  add_up<<<1, 1, 0, first>>>(total, pinned);
  for (; *(volatile int*)pinned == 0; ++own) __atomic_fetch_add(total, 1, __ATOMIC_RELAXED);
  cudaDeviceSynchronize();
  printf("the kernel added %u\n", *total - own);
}

int main() {
  // Loading a kernel at its first launch would wait for those that spin.
  setenv("CUDA_MODULE_LOADING", "EAGER", 1);
  setvbuf(stdout, nullptr, _IONBF, 0);
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaMalloc(&on_device, 8);
  cudaMallocHost(&pinned, 4);
  for (auto scene : {two_kernels, a_copy_releases_a_counting_kernel, a_callback_releases_a_kernel,
                     a_callback_waits_for_another_stream, a_thread_works_while_another_waits,
                     many_launches_that_the_host_watches, turns_through_managed_memory,
                     atomics_of_both_sides_on_managed_memory}) {
    cudaMemset(on_device, 0, 8);
    *pinned = 0;
    cudaDeviceSynchronize();
    scene();
    cudaDeviceSynchronize();
  }
}
