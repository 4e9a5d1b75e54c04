// Correct kernels that come near a limit that Heddle checks. Each runs as one warp.
#include <cuda_fp16.h>

#include <cuda/atomic>

extern "C" __global__ void half_bins(int* out) {
  __shared__ __half bins[5];
  bins[threadIdx.x % 5] = 0;
  __syncthreads();
  atomicAdd(&bins[threadIdx.x % 5], (__half)1);
  __syncthreads();
  *out = bins[4];
}

__device__ unsigned short counter;

extern "C" __global__ void small_objects(int* out, char* ten_bytes) {
  __shared__ short three[3];
  three[2] = 0;
  __syncthreads();
  cuda::atomic_ref<unsigned short, cuda::thread_scope_device>(counter).fetch_add(1);
  cuda::atomic_ref<char, cuda::thread_scope_device>(ten_bytes[9]).fetch_add(1);
  cuda::atomic_ref<short, cuda::thread_scope_block>(three[2]).fetch_add(1);
  __syncthreads();
  *out = counter + ten_bytes[9] + three[2];
}

__device__ __noinline__ int leaf(int x) {
  int table[64];
#pragma unroll 1
  for (int index = 0; index < 64; ++index) table[index] = index * x;
  return table[x * 7 % 64];
}
__device__ __noinline__ int walk(int depth, int x) {
  return depth == 0 ? leaf(x) : __shfl_sync(~0u, walk(depth - 1, x), 0) + 1;
}
extern "C" __global__ void recursion(int* out, int depth) { *out = walk(depth, 5); }

extern "C" __global__ void float_poll(int* out) {
  __shared__ float sum;
  sum = 0;
  __syncthreads();
  if (threadIdx.x == 0) {
    while (atomicAdd(&sum, 0.f) < 31) {
    }
  }
  *(volatile int*)out = 31;
  if (threadIdx.x != 0) atomicAdd(&sum, 1.f);
}

// A GPU passes an index of up to 63.
extern "C" __global__ void shared_stray(int* out, int index) {
  __shared__ volatile int words[33];
  words[0] = 5;
  const int unused = words[index];
  *out = words[0];
}
