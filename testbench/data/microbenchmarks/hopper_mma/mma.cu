// Probes of the sparse and the one-bit forms of mma, with two dense forms to compare.
#include "../hopper_common/probe.cuh"

// Each warp runs `Chains` independent chains. Gives the SM's cycles for each product: with one warp and one chain
// a latency, with many the SM's interval.
template <int Chains, class Product>
__device__ void time_chains(float *result, unsigned *data, Product product)
{
    uint4 *vectors = reinterpret_cast<uint4 *>(data) + threadIdx.x;
    uint4 a = vectors[0], b = vectors[1], d[Chains];
    unsigned kept = data[threadIdx.x] | 0x44444444;
    for (int chain = 0; chain < Chains; chain++)
        d[chain] = vectors[2 + chain];
    unsigned cycles = time_extra_rounds(8, [&](int rounds) {
#pragma unroll 1
        for (int round = 0; round < rounds; round++) {
#pragma unroll
            for (int i = 0; i < 8; i++)
                product(d[i % Chains], a, b, kept);
        }
    });
    for (int chain = 0; chain < Chains; chain++)
        vectors[1024 * (1 + chain)] = d[chain];
    if (threadIdx.x == 0)
        *result = cycles / (64.0f * (blockDim.x / 32));
}

#define D2 "{%0,%1}"
#define D4 "{%0,%1,%2,%3}"
#define A1 "{%4}"
#define A2 "{%4,%5}"
#define A4 "{%4,%5,%6,%7}"
#define B1 "{%8}"
#define B2 "{%8,%9}"
#define B4 "{%8,%9,%10,%11}"
#define FORM(name, text)                                                                                  \
    PROBE(name, int chains)                                                                               \
    {                                                                                                     \
        auto product = [](uint4 &d, uint4 a, uint4 b, unsigned kept) {                                    \
            asm volatile(text : "+r"(d.x), "+r"(d.y), "+r"(d.z), "+r"(d.w)                                \
                         : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y), "r"(b.z), "r"(b.w), \
                           "r"(kept));                                                                    \
        };                                                                                                \
        if (chains == 1)                                                                                  \
            time_chains<1>(results + slot, data, product);                                                \
        else                                                                                              \
            time_chains<4>(results + slot, data, product);                                                \
    }
#define DENSE(name, shape, types, D, A, B) \
    FORM(name, "mma.sync.aligned." shape ".row.col." types " " D "," A "," B "," D ";")
#define SPARSE(name, shape, types, D, A, B) \
    FORM(name, "mma.sp::ordered_metadata.sync.aligned." shape ".row.col." types " " D "," A "," B "," D ", %12, 0;")

DENSE(dense_f16_k16, "m16n8k16", "f32.f16.f16.f32", D4, A4, B2)
DENSE(dense_s8_k32, "m16n8k32", "s32.s8.s8.s32", D4, A4, B2)
SPARSE(sparse_f16_k16, "m16n8k16", "f32.f16.f16.f32", D4, A2, B2)
SPARSE(sparse_f16_k32, "m16n8k32", "f32.f16.f16.f32", D4, A4, B4)
SPARSE(sparse_half_sum_k16, "m16n8k16", "f16.f16.f16.f16", D2, A2, B2)
SPARSE(sparse_half_sum_k32, "m16n8k32", "f16.f16.f16.f16", D2, A4, B4)
SPARSE(sparse_bf16_k16, "m16n8k16", "f32.bf16.bf16.f32", D4, A2, B2)
SPARSE(sparse_bf16_k32, "m16n8k32", "f32.bf16.bf16.f32", D4, A4, B4)
SPARSE(sparse_tf32_k8, "m16n8k8", "f32.tf32.tf32.f32", D4, A2, B2)
SPARSE(sparse_tf32_k16, "m16n8k16", "f32.tf32.tf32.f32", D4, A4, B4)
SPARSE(sparse_s8_k32, "m16n8k32", "s32.s8.s8.s32", D4, A2, B2)
SPARSE(sparse_s8_k64, "m16n8k64", "s32.s8.s8.s32", D4, A4, B4)
SPARSE(sparse_s4_k64, "m16n8k64", "s32.s4.s4.s32", D4, A2, B2)
SPARSE(sparse_s4_k128, "m16n8k128", "s32.s4.s4.s32", D4, A4, B4)
SPARSE(sparse_e4m3_k64, "m16n8k64", "f32.e4m3.e4m3.f32", D4, A4, B4)
DENSE(and_m8_k128, "m8n8k128", "s32.b1.b1.s32.and.popc", D2, A1, B1)
DENSE(and_k128, "m16n8k128", "s32.b1.b1.s32.and.popc", D4, A2, B1)
DENSE(and_k256, "m16n8k256", "s32.b1.b1.s32.and.popc", D4, A4, B2)
DENSE(xor_m8_k128, "m8n8k128", "s32.b1.b1.s32.xor.popc", D2, A1, B1)
DENSE(xor_k128, "m16n8k128", "s32.b1.b1.s32.xor.popc", D4, A2, B1)
DENSE(xor_k256, "m16n8k256", "s32.b1.b1.s32.xor.popc", D4, A4, B2)
