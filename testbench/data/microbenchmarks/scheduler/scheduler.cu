// Which warp a scheduler prefers. Every warp runs the same loop, which could issue in every cycle, and writes
// when it ends, counted from the start of its block's first warp.
template <int Chains>
__device__ void race(unsigned *ends, float y)
{
    __shared__ unsigned start;
    if (threadIdx.x == 0)
        start = clock();
    __syncthreads();
    float x[Chains];
    for (int k = 0; k < Chains; k++)
        x[k] = threadIdx.x + k;
#pragma unroll 1
    for (int round = 0; round < 64; round++) {
#pragma unroll
        for (int i = 0; i < 64; i++)
            x[i % Chains] = fmaf(x[i % Chains], x[i % Chains], y);
    }
    float sum = 0;
    for (int k = 0; k < Chains; k++)
        sum += x[k];
    if (sum != -1 && blockIdx.x % 132 == 0)
        ends[(blockIdx.x / 132 * blockDim.x + threadIdx.x) / 32] = (unsigned)clock() - start;
}

extern "C" __global__ void independent(unsigned *ends, float y) { race<4>(ends, y); }
extern "C" __global__ void dependent(unsigned *ends, float y) { race<1>(ends, y); }
