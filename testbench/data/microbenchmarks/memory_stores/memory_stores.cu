// When stores to one line merge on their way to the L2. Each thread writes the first Fields words of a record of
// Words words, one word at a time. The records lie in a ring of `records`, which is a power of two.

template <int Words, int Fields>
__device__ void write_records(unsigned *memory, unsigned records, int rounds)
{
    unsigned n = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 1
    for (int round = 0; round < rounds; round++, n += gridDim.x * blockDim.x) {
        unsigned *record = memory + (n & (records - 1)) * Words;
#pragma unroll
        for (int field = 0; field < Fields; field++)
            asm volatile("st.global.u32 [%0], %1;" : : "l"(record + field), "r"(n) : "memory");
    }
}

#define RECORDS(words, fields)                                                                            \
    extern "C" __global__ void write_##fields##_of_##words(unsigned *memory, unsigned records, int rounds) \
    {                                                                                                     \
        write_records<words, fields>(memory, records, rounds);                                            \
    }
RECORDS(2, 2)
RECORDS(3, 3)
RECORDS(4, 1)
RECORDS(4, 4)
RECORDS(7, 7)
RECORDS(8, 8)
RECORDS(32, 8)

// The same stores from a loop, which leaves time between them.
extern "C" __global__ void write_slowly(unsigned *memory, int fields, int rounds)
{
#pragma unroll 1
    for (int n = 0; n < rounds * fields; n++)
        memory[threadIdx.x * 32 + n % fields] = n;
}

// Eight stores to a line, with a chain of Links multiplications, of 4 cycles each, before every store. Look at
// the SASS after any change: for some lengths, ptxas gathers the stores at the end of the loop.
template <int Links>
__device__ void write_spaced(unsigned *memory, unsigned factor, int rounds)
{
    unsigned value = threadIdx.x;
#pragma unroll 1
    for (int round = 0; round < rounds; round++, memory += 32) {
#pragma unroll
        for (int field = 0; field < 8; field++) {
#pragma unroll
            for (int link = 0; link < Links; link++)
                asm volatile("mad.lo.u32 %0, %0, %0, %1;" : "+r"(value) : "r"(factor));
            asm volatile("st.global.u32 [%0], %1;" : : "l"(memory + field), "r"(value) : "memory");
        }
    }
}

#define SPACED(cycles)                                                                             \
    extern "C" __global__ void write_every_##cycles(unsigned *memory, unsigned factor, int rounds) \
    {                                                                                              \
        write_spaced<cycles / 4>(memory, factor, rounds);                                          \
    }
SPACED(4)
SPACED(8)
SPACED(12)
SPACED(16)
SPACED(24)

// Four stores to each of two lines, which take turns.
extern "C" __global__ void write_alternately(unsigned *memory, int rounds)
{
#pragma unroll 1
    for (int round = 0; round < rounds; round++, memory += 64) {
#pragma unroll
        for (int n = 0; n < 8; n++)
            asm volatile("st.global.u32 [%0], %1;" : : "l"(memory + n % 2 * 32 + n / 2), "r"(round) : "memory");
    }
}
