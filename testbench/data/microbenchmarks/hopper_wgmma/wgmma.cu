// Probes of wgmma and setmaxnreg. All operands are zeros.
#include <utility>

#include "../hopper_common/probe.cuh"

// The accumulators are PTX registers with fixed names, so that a product of any width is one string.
#define D8 "d0,d1,d2,d3"
#define D16 D8 ",d4,d5,d6,d7"
#define D32 D16 ",d8,d9,d10,d11,d12,d13,d14,d15"
#define D64 D32 ",d16,d17,d18,d19,d20,d21,d22,d23,d24,d25,d26,d27,d28,d29,d30,d31"
#define D96 D64 ",d32,d33,d34,d35,d36,d37,d38,d39,d40,d41,d42,d43,d44,d45,d46,d47"
#define D128 D96 ",d48,d49,d50,d51,d52,d53,d54,d55,d56,d57,d58,d59,d60,d61,d62,d63"
#define D192 D128 ",d64,d65,d66,d67,d68,d69,d70,d71,d72,d73,d74,d75,d76,d77,d78,d79" \
                  ",d80,d81,d82,d83,d84,d85,d86,d87,d88,d89,d90,d91,d92,d93,d94,d95"
#define D256 D192 ",d96,d97,d98,d99,d100,d101,d102,d103,d104,d105,d106,d107,d108,d109,d110,d111" \
                  ",d112,d113,d114,d115,d116,d117,d118,d119,d120,d121,d122,d123,d124,d125,d126,d127"
#define A_shared "%0"
#define A_registers "{a0,a1,a2,a3}"
#define DENSE(shape, d, a, rest) "wgmma.mma_async.sync.aligned." shape " {" d "}, " a ", %1, 1" rest ";"
#define SPARSE(shape, d, a, rest) "wgmma.mma_async.sp.sync.aligned." shape " {" d "}, " a ", %1, kept, 0, 1" rest ";"

struct Descriptors {
    unsigned long long a, b;
};

__device__ void fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ void commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int Pending>
__device__ void wait() { asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory"); }

template <int I>
__device__ void clear_accumulator() { asm volatile("mov.b32 d%0, 0;" ::"n"(I)); }
template <int... I>
__device__ void clear_accumulators(std::integer_sequence<int, I...>) { (clear_accumulator<I>(), ...); }

// Declares and clears the operands. `swizzle` is 0, 32, 64 or 128 bytes.
template <int Accumulators>
__device__ __forceinline__ Descriptors prepare(const unsigned *data, int swizzle)
{
    asm volatile(".reg .b32 d<128>, a<4>, kept;");
    asm volatile("ld.global.v4.b32 {a0,a1,a2,a3}, [%0]; or.b32 kept, %1, 0x44444444;"
                 ::"l"(data + 4 * threadIdx.x), "r"(data[threadIdx.x]));
    clear_accumulators(std::make_integer_sequence<int, Accumulators>());
#pragma unroll 1
    for (int i = threadIdx.x; i < (44 << 10) / 16; i += blockDim.x)
        reinterpret_cast<uint4 *>(dynamic_shared)[i] = {};
    fence_proxy_async();
    __syncthreads();
    unsigned long long mode = swizzle == 128 ? 1 : swizzle == 64 ? 2 : swizzle == 32 ? 3 : 0;
    unsigned long long leading = swizzle ? 16 * swizzle : 128, stride = swizzle ? 8 * swizzle : 512;
    unsigned long long a = mode << 62 | stride / 16 << 32 | leading / 16 << 16 | shared_address(dynamic_shared) / 16;
    return {a, a + 8192 / 16};
}

// Uses the accumulators, so that the products stay.
__device__ void keep(unsigned *data) { asm volatile("st.global.b32 [%0], d0;" ::"l"(data + 4096 + threadIdx.x)); }

template <class Form>
__device__ __forceinline__ void run_chain(Descriptors operands, int rounds)
{
#pragma unroll 1
    for (int round = 0; round < rounds; round++) {
        fence();
#pragma unroll
        for (int i = 0; i < 8; i++)
            Form::issue(operands);
        commit();
    }
    wait<0>();
}

// With `chained` 0: the cycles of fence, product, commit and wait. With 1: the SM's cycles for each product
// when every warpgroup issues a long chain.
template <class Form>
__device__ __forceinline__ void time_products(float *result, unsigned *data, int swizzle, int chained)
{
    Descriptors operands = prepare<Form::kAccumulators>(data, swizzle);
    float cycles;
    if (chained) {
        cycles = time_extra_rounds(4, [&](int rounds) { run_chain<Form>(operands, rounds); });
        cycles /= 32 * (blockDim.x / 128);
    } else {
        cycles = time_extra_rounds(4, [&](int rounds) {
#pragma unroll 1
            for (int round = 0; round < rounds; round++) {
#pragma unroll
                for (int i = 0; i < 4; i++)
                    fence(), Form::issue(operands), commit(), wait<0>();
            }
        }) / 16.0f;
    }
    keep(data);
    if (threadIdx.x == 0)
        *result = cycles;
}

#define BOUNDED(name) __launch_bounds__(384, 1) name
#define FORM(name, Accumulators, text)                                                                  \
    struct name##_form {                                                                                \
        static constexpr int kAccumulators = Accumulators;                                              \
        static __device__ void issue(Descriptors from) { asm volatile(text ::"l"(from.a), "l"(from.b)); } \
    };                                                                                                  \
    PROBE(BOUNDED(name), int swizzle, int chained)                                                      \
    {                                                                                                   \
        time_products<name##_form>(results + slot, data, swizzle, chained);                             \
    }
#define BOTH(name, N, KIND, shape, shared_rest, registers_rest)                         \
    FORM(name##_n##N##_shared, N / 2, KIND("m64n" #N shape, D##N, A_shared, shared_rest)) \
    FORM(name##_n##N##_registers, N / 2, KIND("m64n" #N shape, D##N, A_registers, registers_rest))
#define F16(N) BOTH(f16, N, DENSE, "k16.f32.f16.f16", ", 1, 1, 0, 0", ", 1, 1, 0")
#define TWO_WIDTHS(name, ...) BOTH(name, 32, __VA_ARGS__) BOTH(name, 128, __VA_ARGS__)

F16(8) F16(16) F16(32) F16(64) F16(96) F16(128) F16(192) F16(256)
TWO_WIDTHS(bf16, DENSE, "k16.f32.bf16.bf16", ", 1, 1, 0, 0", ", 1, 1, 0")
TWO_WIDTHS(transposed, DENSE, "k16.f32.f16.f16", ", 1, 1, 1, 1", ", 1, 1, 1")
TWO_WIDTHS(tf32, DENSE, "k8.f32.tf32.tf32", ", 1, 1", ", 1, 1")
TWO_WIDTHS(e4m3, DENSE, "k32.f32.e4m3.e4m3", ", 1, 1", ", 1, 1")
TWO_WIDTHS(s8, DENSE, "k32.s32.s8.s8", "", "")
TWO_WIDTHS(b1, DENSE, "k256.s32.b1.b1.and.popc", "", "")
TWO_WIDTHS(sparse_f16, SPARSE, "k32.f32.f16.f16", ", 1, 1, 0, 0", ", 1, 1, 0")
BOTH(sparse_f16, 256, SPARSE, "k32.f32.f16.f16", ", 1, 1, 0, 0", ", 1, 1, 0")
BOTH(sparse_tf32, 128, SPARSE, "k16.f32.tf32.tf32", ", 1, 1", ", 1, 1")
BOTH(sparse_e4m3, 128, SPARSE, "k64.f32.e4m3.e4m3", ", 1, 1", ", 1, 1")
BOTH(sparse_s8, 128, SPARSE, "k64.s32.s8.s8", "", "")
FORM(half_sum_n128_shared, 32, DENSE("m64n128k16.f16.f16.f16", D64, A_shared, ", 1, 1, 0, 0"))
FORM(half_sum_n128_registers, 32, DENSE("m64n128k16.f16.f16.f16", D64, A_registers, ", 1, 1, 0"))

// The cycles from before the first of 16 products until the warp has issued `issued` of them.
// With `issued` 17, until the wait is over.
template <class Form>
__device__ __forceinline__ void time_issue(float *result, unsigned *data, int issued)
{
    Descriptors operands = prepare<Form::kAccumulators>(data, 128);
    Cycles stamps[18];
#pragma unroll 1
    for (int pass = 0; pass < 2; pass++) {
        line_up();
        fence();
#pragma unroll
        for (int i = 0; i < 16; i++) {
            stamps[i] = now();
            Form::issue(operands);
        }
        commit();
        stamps[16] = now();
        wait<0>();
        stamps[17] = now();
    }
    keep(data);
#pragma unroll
    for (int i = 1; i < 18; i++)
        if (i == issued && threadIdx.x == 0)
            *result = stamps[i] - stamps[0];
}

#define ISSUE(form) PROBE(issue_##form, int issued) { time_issue<form##_form>(results + slot, data, issued); }
ISSUE(f16_n64_shared) ISSUE(f16_n256_shared) ISSUE(f16_n64_registers) ISSUE(f16_n256_registers)

// Warp `late` starts 1000 cycles after the others. Gives the cycles until warp `watched` has issued its product
// or, with `until_done`, until it has the result.
PROBE(BOUNDED(late_warp), int late, int watched, int until_done)
{
    Descriptors operands = prepare<64>(data, 128);
    unsigned warp = warp_index();
    Cycles elapsed = 0;
#pragma unroll 1
    for (int pass = 0; pass < 2; pass++) {
        line_up();
        Cycles start = now();
        if (warp == late)
            spin(1000);
        fence(), f16_n128_shared_form::issue(operands), commit();
        Cycles issued = now();
        wait<0>();
        Cycles done = now();
        elapsed = (until_done ? done : issued) - start;
    }
    keep(data);
    if (threadIdx.x == 32 * watched)
        results[slot] = elapsed;
}

// Rivals of the products. A round is 32 instructions.
struct VectorLoads {  // 512 bytes each, which is four wavefronts
    static __device__ void round(float (&x)[8], float, float)
    {
        unsigned address = shared_address(dynamic_shared) + (40 << 10) + 16 * threadIdx.x % 512;
#pragma unroll
        for (int i = 0; i < 32; i++)
            asm volatile("{.reg .f32 t<3>; ld.volatile.shared.v4.f32 {%0,t0,t1,t2}, [%1];}"
                         : "=f"(x[i % 8]) : "r"(address));
    }
};

struct WordLoads {  // one wavefront each
    static __device__ void round(float (&x)[8], float, float)
    {
        unsigned address = shared_address(dynamic_shared) + (40 << 10) + 4 * threadIdx.x % 128;
#pragma unroll
        for (int i = 0; i < 32; i++)
            asm volatile("ld.volatile.shared.f32 %0, [%1];" : "=f"(x[i % 8]) : "r"(address));
    }
};

struct MultiplyAdds {
    static __device__ void round(float (&x)[8], float y, float z)
    {
#pragma unroll
        for (int i = 0; i < 32; i++)
            asm volatile("fma.rn.f32 %0, %0, %1, %2;" : "+f"(x[i % 8]) : "f"(y), "f"(z));
    }
};

// The first warpgroup runs `product_rounds` of 8 products, and the other warps `rival_rounds`. The side that is
// timed must end first. Gives the SM's cycles for each product or, with `time_rival`, for each rival instruction.
template <class Form, class Rival>
__device__ __forceinline__ void time_beside(float *result, unsigned *data, int swizzle, int product_rounds,
                                            int rival_rounds, int time_rival)
{
    Descriptors operands = prepare<Form::kAccumulators>(data, swizzle);
    bool is_rival = warp_index() >= 4;
    float x[8], y = __uint_as_float(data[threadIdx.x]), z = __uint_as_float(data[threadIdx.x + 1]);
    for (int i = 0; i < 8; i++)
        x[i] = y + i;
    Cycles elapsed = 0;
#pragma unroll 1
    for (int pass = 0; pass < 2; pass++) {
        line_up();
        Cycles start = now();
        if (is_rival) {
#pragma unroll 1
            for (int round = 0; round < (pass ? rival_rounds : 1); round++)
                Rival::round(x, y, z);
        } else {
            run_chain<Form>(operands, pass ? product_rounds : 1);
        }
        elapsed = now() - start;
    }
    keep(data);
    data[8192 + threadIdx.x] = x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7];
    if (is_rival == time_rival && threadIdx.x % 32 == 0)
        report_slowest(result, elapsed / (is_rival ? rival_rounds * (blockDim.x - 128.0f) : product_rounds * 8.0f));
}

#define BESIDE(name, source, Rival)                                                                                 \
    PROBE(BOUNDED(name##_beside_##source), int swizzle, int product_rounds, int rival_rounds, int time_rival)       \
    {                                                                                                               \
        time_beside<source##_form, Rival>(results + slot, data, swizzle, product_rounds, rival_rounds, time_rival); \
    }
BESIDE(vectors, f16_n64_shared, VectorLoads) BESIDE(vectors, f16_n128_shared, VectorLoads)
BESIDE(vectors, f16_n128_registers, VectorLoads)
BESIDE(words, f16_n128_shared, WordLoads) BESIDE(words, f16_n128_registers, WordLoads)
BESIDE(words, f16_n256_shared, WordLoads)
BESIDE(ffma, f16_n128_shared, MultiplyAdds) BESIDE(ffma, f16_n128_registers, MultiplyAdds)
BESIDE(ffma, half_sum_n128_shared, MultiplyAdds)

// The cycles of giving registers back (`increase` 0) or of taking them again (1), from clock to clock.
PROBE(BOUNDED(set_registers), int increase)
{
    Cycles start = 0, middle = 0, end = 0;
#pragma unroll 1
    for (int pass = 0; pass < 3; pass++) {
        line_up();
        start = now();
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        middle = now();
        asm volatile("setmaxnreg.inc.sync.aligned.u32 168;");
        end = now();
    }
    if (threadIdx.x == 0)
        results[slot] = increase ? end - middle : middle - start;
}

// The second warpgroup waits for registers that the first gives back after `delay` cycles. Gives the cycles
// from just before that until the second goes on. The code is cold.
PROBE(BOUNDED(hand_over_registers), int delay)
{
    __shared__ Cycles stamps[2];
    unsigned group = warp_index() / 4;
    Cycles stamp;
    __syncthreads();
    if (group == 0) {
        spin(delay);
        stamp = now();
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        stamp = now();
    }
    if (threadIdx.x % 128 == 0 && group < 2)
        stamps[group] = stamp;
    __syncthreads();
    if (threadIdx.x == 0)
        results[slot] = stamps[1] - stamps[0];
}
