// Prints the cycles of a round of four independent shared loads that each conflict `lanes` ways, for some sets of
// warps. One warp alone gets a wavefront every other cycle; together they get one in each.
//
//     nvcc -arch=sm_90 shared_pacing.cu && ./a.out
#include <cstdio>

constexpr int kRounds = 64, kWords = 4096;

__global__ void time_rounds(unsigned *cycles, unsigned warps, int lanes)
{
    __shared__ volatile unsigned zeros[kWords];
    for (int word = threadIdx.x; word < kWords; word += blockDim.x)
        zeros[word] = 0;
    __syncthreads();
    const int lane = threadIdx.x % 32;
    if ((warps >> threadIdx.x / 32 & 1) == 0 || lane >= lanes)
        return;
    unsigned at = 32 * lane;
    const unsigned start = clock();
#pragma unroll 1
    for (int round = 0; round < kRounds; round++)
        at += zeros[at] | zeros[at + 1] | zeros[at + 2] | zeros[at + 3];
    if (at == 0)
        atomicMax(cycles, ((unsigned)clock() - start) / kRounds);
}

int main()
{
    unsigned *cycles, host;
    cudaMalloc(&cycles, sizeof host);
    for (int lanes : {1, 16, 32}) {
        for (unsigned warps : {0x1u, 0x3u, 0x11u, 0xfu, 0xffu}) {
            cudaMemset(cycles, 0, sizeof host);
            time_rounds<<<1, 256>>>(cycles, warps, lanes);
            cudaMemcpy(&host, cycles, sizeof host, cudaMemcpyDeviceToHost);
            printf("%d ways, warps %#x: %u\n", lanes, warps, host);
        }
    }
    return cudaGetLastError() != cudaSuccess;
}
