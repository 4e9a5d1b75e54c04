// kernels.ptx is made from this file: nvcc -arch=sm_90 -ptx kernels.cu
extern "C" {

__global__ void spin(unsigned* out, int rounds) {
  unsigned value = threadIdx.x;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) value = value * 1664525 + 1013904223;
  out[blockIdx.x * blockDim.x + threadIdx.x] = value;
}

__global__ void add_one(int* data) { ++data[blockIdx.x * blockDim.x + threadIdx.x]; }

__global__ void copy(int* to, const int* from) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  to[index] = from[index];
}

// Keeps state wherever a block can: in registers, predicates, the stack, barriers, and shared and local memory.
__global__ void weave(unsigned* out, int rounds) {
  __shared__ unsigned shared[333];
  unsigned local[8];
  const unsigned thread = threadIdx.x, workers = blockDim.x - 32;
  if (thread < 32) return;
  for (unsigned index = thread - 32; index < 333; index += workers) shared[index] = index * blockIdx.x;
  for (int index = 0; index < 8; ++index) local[index] = thread + index;
  unsigned value = thread;
  for (int round = 0; round < rounds; ++round) {
    value += __syncthreads_count(value & 4);
    if (value & 1) {
#pragma unroll 1
      for (unsigned step = 0; step < (value & 6) + thread / 16; ++step) local[(value + step) & 7] += step;
    } else {
      value = value * 3 + shared[value % 333];
    }
    __syncthreads();
    shared[(thread + round * workers) % 333] += value ^= local[value >> 3 & 7] + round;
  }
  out[blockIdx.x * blockDim.x + thread] = value;
}

// Follows a chain through a texture, once to warm the caches and then timed.
__global__ void chase(cudaTextureObject_t texture, int warm_up, int count, unsigned* cycles) {
  int at = 0;
#pragma unroll 1
  for (int step = 0; step < warm_up; ++step) at = tex1Dfetch<int>(texture, at);
  const unsigned start = clock() + (at < 0);
#pragma unroll 16
  for (int step = 0; step < count; ++step) at = tex1Dfetch<int>(texture, at);
  cycles[1] = at;
  cycles[0] = clock() - start;
}

// Odd and even lanes use different textures.
__global__ void sample(cudaTextureObject_t even, cudaTextureObject_t odd, float4* out) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  out[index] = tex3D<float4>(index % 2 ? odd : even, index * 0.37f, index % 29 * 0.61f, index % 7 * 0.9f);
}
}
