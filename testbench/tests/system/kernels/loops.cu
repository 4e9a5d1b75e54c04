// loops.ptx is made from this file: nvcc -arch=sm_90 -ptx loops.cu
// `f` starts as zeros.
extern "C" {

// These never end.
__global__ void spin(volatile int* f) {
  while (!*f) {
  }
}
__global__ void held_lock(int* f) {
  while (atomicCAS(f, 0, 1) != 0) {
  }
}
__global__ void grid_barrier(int* f) {
  if (threadIdx.x == 0) {
    atomicAdd(f, 1);
    while (*(volatile int*)f < gridDim.x) {
    }
  }
  __syncthreads();
}
__global__ void same_store(volatile int* f) {
  for (;;) f[threadIdx.x] = 3;
}
__global__ void same_reduction(int* f) {
  while (!*(volatile int*)f) atomicOr(f + 1, 1);
}
__global__ void through_barriers(volatile int* f) {
  while (!__syncthreads_or(*f)) {
  }
}
__global__ void back_off(volatile int* f) {
  while (!*f) {
#pragma unroll 1
    for (int nap = 0; nap < 300; ++nap) __nanosleep(1);
  }
}
__global__ void two_paths(volatile int* f) {
  if (threadIdx.x & 1) {
    while (!f[0]) {
    }
    f[2] = 1;
  } else {
    while (!f[1]) __nanosleep(100);
  }
}

// These look as if they might not, for a long time, and then leave 1 in f[0].
__global__ void late_release(volatile int* f) {
  if (threadIdx.x < 32) {
    while (!*f) {
    }
  } else if (threadIdx.x == 32) {
#pragma unroll 1
    for (int nap = 0; nap < 1000; ++nap) __nanosleep(1000);
    *f = 1;
  }
}
__global__ void count_in_memory(volatile int* f) {
  while (atomicInc((unsigned*)f + 1, 20000) != 20000) {
  }
  *f = 1;
}
__global__ void count_in_shared_memory(volatile int* f) {
  __shared__ int count;
  count = 0;
  __syncthreads();
  while (!__syncthreads_or(*(volatile int*)&count == 30000)) {
    if (threadIdx.x == 32) atomicAdd(&count, 1);
    __syncthreads();
  }
  *f = 1;
}
__global__ void watch_the_clock(volatile int* f) {
  while (clock64() < 3000000) {
  }
  *f = 1;
}
__global__ void nested_counters(volatile int* f) {
#pragma unroll 1
  for (int outer = 0; outer < 300; ++outer) {
#pragma unroll 1
    for (int inner = 0; inner < 300; ++inner) __nanosleep(0);
  }
  *f = 1;
}
}
