// Prints the cycles for each warp's cp.async.cg of 16 bytes a lane, when the lanes read pieces of rows and write
// one run of shared memory. Where lanes go down the rows first, the two halves of each sector land apart.
// nvcc -arch=sm_90 -cudart shared copy_halves.cu
#include <cstdio>

constexpr int kWarps = 4, kCopiesInGroup = 8, kGroups = 8, kRowBytes = 2048, kBlockBytes = 64 * kRowBytes;

__global__ void copy(const char *matrix, int rows, bool down_first, long *cycles)
{
    __shared__ uint4 stages[2][kCopiesInGroup][32 * kWarps];
    const int lane = threadIdx.x % 32, columns = 32 / rows;
    const int row = down_first ? lane % rows : lane / columns, column = down_first ? lane / rows : lane % columns;
    matrix += blockIdx.x * kBlockBytes + row * kRowBytes + column * 16 + threadIdx.x / 32 * 128;
    __syncthreads();
    const long start = clock64();
    for (int group = 0; group < kGroups; group++) {
#pragma unroll
        for (int i = 0; i < kCopiesInGroup; i++)
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                         :: "r"((unsigned)__cvta_generic_to_shared(&stages[group % 2][i][threadIdx.x])),
                            "l"(matrix + i % 4 * 512 + i / 4 * 32 * kRowBytes));
        asm volatile("cp.async.commit_group; cp.async.wait_group 1;");
    }
    asm volatile("cp.async.wait_all;");
    __syncthreads();
    if (blockIdx.x == 0 && threadIdx.x == 0)
        *cycles = clock64() - start;
}

int main()
{
    char *matrix;
    long *cycles, result;
    cudaMalloc(&matrix, 132 * kBlockBytes);
    cudaMalloc(&cycles, sizeof(long));
    for (int blocks : {1, 132})
        for (bool down_first : {false, true})
            for (int rows : {4, 8, 16}) {
                for (int run = 0; run < 2; run++)  // the first brings the lines into the L2
                    copy<<<blocks, 32 * kWarps>>>(matrix, rows, down_first, cycles);
                cudaMemcpy(&result, cycles, sizeof result, cudaMemcpyDeviceToHost);
                printf("%3d blocks, %2d rows, %s first: %.1f\n", blocks, rows, down_first ? "down" : "across",
                       double(result) / (kWarps * kCopiesInGroup * kGroups));
            }
    return cudaDeviceSynchronize();
}
