// bounds.ptx is made from this file: nvcc -arch=sm_90 -ptx bounds.cu
__device__ int first[32], second[32];
__constant__ int table[4] = {1, 2, 3, 4}, next_table[4] = {5, 6, 7, 8};
__device__ int scalar, next_scalar;
__managed__ int unified[8], next_unified[8];

extern "C" {

__global__ void write_array(int* out, int index) {
  second[0] = 7;
  first[index] = 1;
  *out = *(volatile int*)second;
}
__global__ void read_constant(int* out, int index) { *out = table[index] + next_table[threadIdx.x]; }
__global__ void write_scalar(int* out, int index) {
  (&scalar)[index] = 1;
  *out = next_scalar;
}
__global__ void write_managed(int* out, int index) {
  unified[index] = 1;
  *out = next_unified[0];
}
__global__ void shift(const int* in, int* out, int by) { out[threadIdx.x] = in[threadIdx.x + by] + 100; }
}
