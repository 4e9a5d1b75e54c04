// everything.ptx is made from this file: nvcc -arch=sm_90 -ptx everything.cu
__constant__ unsigned kTable[8] = {3, 1, 4, 1, 5, 9, 2, 6};

// Gives every block of an SM some work. It needs 96 threads in a block.
extern "C" __global__ void everything(unsigned* out, cudaTextureObject_t texture, int rounds) {
  __shared__ unsigned shared[96];
  unsigned local[8];
  const unsigned thread = threadIdx.x;
  unsigned* own = out + blockIdx.x * blockDim.x;
  for (int index = 0; index < 8; ++index) local[index] = thread + index;
  unsigned value = own[thread] + thread;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    shared[thread] = value;
    value += __syncthreads_count(value & 4);
    value += shared[value % 96];
    if (value & 1) {
#pragma unroll 1
      for (unsigned step = 0; step < (value & 3); ++step) local[(value + step) & 7] += step;
    } else {
      value += kTable[value >> 1 & 7] + tex1Dfetch<unsigned>(texture, value & 63);
    }
    value += __shfl_xor_sync(~0U, value, 5) + local[value >> 3 & 7];
    value += __float_as_uint(__sinf(value & 255)) + static_cast<unsigned>((value & 1023) * 1.7);
    unsigned product[2] = {value, thread};
    asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+r"(product[0]), "+r"(product[1])
        : "r"(value), "r"(thread));
    value = product[0] ^ product[1];
    own[thread] = value;
    __threadfence();
    __nanosleep(40);
    __syncthreads();
  }
  atomicAdd(&own[thread], atomicAdd(&shared[thread], 1));
}
