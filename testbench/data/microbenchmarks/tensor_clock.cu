// Prints the SM's clock, in MHz, in kernels that use the tensor cores and in kernels that do not.
// nvcc -arch=sm_90 tensor_clock.cu
#include <cstdio>

enum Work { kNoProducts, kProducts };

__device__ long next_timer_step()
{
    long first, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(first));
    do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    while (now == first);
    return now;
}

template <Work WORK> __global__ void spin(int rounds, float *out)
{
    float d[4] = {};
    const long start_ns = next_timer_step(), start_cycle = clock64();
    for (int round = 0; round < rounds; round++) {
        if (WORK == kProducts)
            asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};"
                         : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(threadIdx.x));
        for (float &value : d)
            value = value * 0.999f + 1;
    }
    const long ns = next_timer_step() - start_ns, cycles = clock64() - start_cycle;
    if (blockIdx.x == 0 && threadIdx.x == 0) {
        out[0] = 1000.0f * cycles / ns;
        out[1] = cycles;
    }
    out[2] = d[0] + d[1] + d[2] + d[3];
}

template <Work WORK> void measure(const char *name, float *out)
{
    for (int blocks : {1, 132}) {
        printf("%-20s %3d blocks:", name, blocks);
        for (int rounds : {300, 3000, 30000, 300000}) {
            float result[2];
            spin<WORK><<<blocks, 128>>>(rounds, out);
            cudaMemcpy(result, out, sizeof result, cudaMemcpyDeviceToHost);
            printf("  %4.0f over %8.0f cycles", result[0], result[1]);
        }
        printf("\n");
    }
}

int main()
{
    float *out;
    cudaMalloc(&out, 3 * sizeof(float));
    measure<kNoProducts>("no products", out);
    measure<kProducts>("products", out);
    measure<kNoProducts>("no products again", out);
    return cudaDeviceSynchronize();
}
