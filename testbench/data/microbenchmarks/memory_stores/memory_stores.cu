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
