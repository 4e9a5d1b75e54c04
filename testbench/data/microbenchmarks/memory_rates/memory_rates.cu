// Throughputs of the memory system. Every thread makes `rounds` rounds of Batch independent accesses, and the
// slowest block's cycles go to results[index].
//
// Access n of the grid goes to byte n * stride, or with a negative stride to a random multiple of it, modulo
// the footprint, which is a power of two.

enum Access { kLoad, kLoadL2, kLoad16, kStore, kStore16, kCopy16, kReduce, kReduceFloat, kAtomic };

template <Access access>
__device__ unsigned touch(char *at, unsigned footprint)
{
    uint4 value = {};
    if (access == kLoad)
        asm volatile("ld.global.u32 %0, [%1];" : "=r"(value.x) : "l"(at));
    if (access == kLoadL2)
        asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(value.x) : "l"(at));
    if (access == kLoad16 || access == kCopy16)
        value = __ldcg((uint4 *)at);
    if (access == kStore)
        *(unsigned *)at = 0;
    if (access == kStore16)
        *(uint4 *)at = value;
    if (access == kCopy16)
        *(uint4 *)(at + footprint) = value;
    if (access == kReduce)
        asm volatile("red.global.add.u32 [%0], 0;" : : "l"(at));
    if (access == kReduceFloat)
        asm volatile("red.global.add.f32 [%0], 0f00000000;" : : "l"(at));
    if (access == kAtomic)
        value.x = atomicOr((unsigned *)at, 0);
    return value.x | value.y | value.z | value.w;
}

__device__ unsigned scramble(unsigned n)
{
    n *= 0x9e3779b1;
    return (n ^ n >> 15) * 0x85ebca6b >> 5;
}

template <Access access, int Batch>
__device__ void traffic(unsigned *result, char *memory, unsigned footprint, int stride, int rounds)
{
    const unsigned threads = gridDim.x * blockDim.x;
    unsigned n = blockIdx.x * blockDim.x + threadIdx.x;
    __syncthreads();
    const unsigned start = clock();
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        unsigned zero = 0;
#pragma unroll
        for (int i = 0; i < Batch; i++, n += threads) {
            const unsigned offset = stride < 0 ? scramble(n) * -stride : n * stride;
            zero |= touch<access>(memory + (offset & (footprint - 1)), footprint);
        }
        n += zero;
    }
    if (__syncthreads_or(n == 0) == 0 && threadIdx.x == 0) {
        if (access >= kStore)
            __threadfence();
        atomicMax(result, (unsigned)clock() - start);
    }
}

#define TRAFFIC(name, access, batch)                                                                     \
    extern "C" __global__ void name(unsigned *results, int index, char *memory, unsigned footprint,     \
                                    int stride, int rounds)                                              \
    {                                                                                                    \
        traffic<access, batch>(results + index, memory, footprint, stride, rounds);                      \
    }
TRAFFIC(load, kLoad, 4)
TRAFFIC(load_singly, kLoad, 1)
TRAFFIC(load_l2, kLoadL2, 4)
TRAFFIC(load16, kLoad16, 4)
TRAFFIC(load16_singly, kLoad16, 1)
TRAFFIC(store, kStore, 4)
TRAFFIC(store16, kStore16, 4)
TRAFFIC(copy16, kCopy16, 1)
TRAFFIC(reduce, kReduce, 4)
TRAFFIC(reduce_float, kReduceFloat, 4)
TRAFFIC(atomic, kAtomic, 4)

// Rewrites an array in local memory, to show whether such stores leave the L1.
extern "C" __global__ void local_stores(unsigned *results, int index, int step, int rounds)
{
    unsigned array[16] = {};
    const unsigned start = clock();
#pragma unroll 4
    for (int i = 0; i < 4 * rounds; i++)
        array[i * step % 16] = i;
    if (array[step % 16] != ~0u)
        atomicMax(results + index, (unsigned)clock() - start);
}
