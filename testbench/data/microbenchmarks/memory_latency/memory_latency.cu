// Latencies of the memory system, timed by the kernels themselves. Each writes the mean cycles of one step to
// results[index]. Memory holds zeros, so adding a loaded value to the address makes the next step wait for it.

enum Step { kLoad, kLoadL2, kAtomic, kStoreLoad, kFence, kStoreFence };

template <Step step>
__device__ unsigned take_step(unsigned *at)
{
    unsigned value = 0;
    if (step == kStoreLoad || step == kStoreFence)
        asm volatile("st.global.u32 [%0], 0;" : : "l"(at) : "memory");
    if (step == kLoad)
        asm volatile("ld.global.u32 %0, [%1];" : "=r"(value) : "l"(at) : "memory");
    if (step == kStoreLoad)  // a neighbour's word, so that the compiler cannot forward the store
        asm volatile("ld.global.u32 %0, [%1];" : "=r"(value) : "l"((size_t)at ^ 4) : "memory");
    if (step == kLoadL2)
        asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(value) : "l"(at) : "memory");
    if (step == kAtomic)
        value = atomicOr(at, 0);
    if (step == kFence || step == kStoreFence)
        __threadfence();
    return value;
}

// Walks `passes` times over `nodes` places that lie `spacing` words apart, and times the last pass.
template <Step step>
__device__ void walk(float *results, int index, unsigned *memory, int nodes, unsigned spacing, int passes)
{
    unsigned start = 0, value = 0;
#pragma unroll 1
    for (int pass = 0; pass < passes; pass++) {
        unsigned *at = memory + threadIdx.x + value;
        start = clock();
#pragma unroll 1
        for (int node = 0; node < nodes; node++) {
            value = take_step<step>(at);
            at += spacing + value;
        }
    }
    if (value == 0 && threadIdx.x == 0)
        results[index] = (float)((unsigned)clock() - start) / nodes;
}

#define WALK(name, step)                                                                              \
    extern "C" __global__ void name(float *results, int index, unsigned *memory, size_t offset,      \
                                    int nodes, unsigned spacing_bytes, int passes)                    \
    {                                                                                                 \
        walk<step>(results, index, memory + offset / 4, nodes, spacing_bytes / 4, passes);            \
    }
WALK(load, kLoad)
WALK(load_l2, kLoadL2)
WALK(atomic, kAtomic)
WALK(store_load, kStoreLoad)
WALK(fence, kFence)
WALK(store_fence, kStoreFence)

// One block reads `lines` lines twice; one thread then times a sample of them. This shows how much of the L2
// one SM can use.
extern "C" __global__ void capacity(float *results, int index, unsigned *memory, int lines)
{
    unsigned sum = 0;
    for (int pass = 0; pass < 2; pass++) {
#pragma unroll 8
        for (int line = threadIdx.x; line < lines; line += blockDim.x)
            sum += __ldcg(memory + line * 32);
    }
    if (__syncthreads_or(sum) == 0 && threadIdx.x == 0)
        walk<kLoadL2>(results, index, memory, 512, (lines / 512 - 1) * 32, 1);
}

// Writes the first sector of each of `lines` lines, from every SM.
extern "C" __global__ void write_lines(unsigned *memory, size_t offset, int lines)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < lines * 8; i += gridDim.x * blockDim.x)
        memory[offset / 4 + i / 8 * 32 + i % 8] = 0;
}
