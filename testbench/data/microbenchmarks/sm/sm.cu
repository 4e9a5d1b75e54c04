// Probes of the SM's own parameters. Each kernel repeats a step, times a second, warm pass with the SM's clock,
// and writes the cycles of one step of one warp: with one warp a latency, with many the SM's interval.
#include <cuda_fp16.h>

__constant__ unsigned table[4096];

template <int Unroll, int Rounds, class T, class Step>
__device__ void time_steps(float *result, T *sink, T x, Step step)
{
    unsigned start = 0;
#pragma unroll 1
    for (int pass = 0; pass < 2; pass++) {
        __syncthreads();
        start = clock();
#pragma unroll 1
        for (int round = 0; round < Rounds; round++) {
#pragma unroll
            for (int i = 0; i < Unroll; i++)
                x = step(x);
        }
        sink[threadIdx.x] = x;
    }
    __syncthreads();
    unsigned elapsed = (unsigned)clock() - start;
    if (threadIdx.x == 0)
        *result = (float)elapsed / (Unroll * Rounds * (blockDim.x / 32));
}

// `zeros` holds zeros that the compiler cannot see. So y is 0, and `odd` is the lane's number, masked by `split`.
#define PROBE(name, Unroll, Rounds, T, ...)                                                       \
    extern "C" __global__ void name(float *results, int slot, T *sink, const T *zeros, int split) \
    {                                                                                             \
        __shared__ volatile unsigned cells[4096];                                                 \
        cells[threadIdx.x] = 0;                                                                   \
        T y = zeros[threadIdx.x];                                                                 \
        unsigned odd = threadIdx.x & split;                                                       \
        time_steps<Unroll, Rounds>(results + slot, sink, zeros[1024 + threadIdx.x], [&](T x) {    \
            (void)y, (void)odd;                                                                   \
            __VA_ARGS__;                                                                          \
        });                                                                                       \
    }

// Twelve dependent multiply-adds: too many for the compiler to predicate.
#define FOUR(operands) "mad.lo.u32 " operands "; mad.lo.u32 " operands "; mad.lo.u32 " operands "; mad.lo.u32 " operands ";"
#define ARM(operands) FOUR(operands) FOUR(operands) FOUR(operands)

__device__ unsigned one_arm(unsigned x, unsigned skip)
{
    asm volatile("{.reg .pred p; setp.ne.u32 p, %0, %1; @p bra END;" ARM("%0, %0, %0, %0") "END:}"
                 : "+r"(x) : "r"(skip));
    return x;
}

__device__ unsigned two_arms(unsigned x, unsigned other)
{
    asm volatile("{.reg .pred p; setp.ne.u32 p, %0, %1; @p bra OTHER;" ARM("%0, %0, %0, %0") "bra END;"
                 "OTHER:" ARM("%0, %0, %1, %0") "END:}" : "+r"(x) : "r"(other));
    return x;
}

__device__ __noinline__ unsigned callee(unsigned x, unsigned y) { return x * x + y; }

// Control.
PROBE(loop, 1, 256, unsigned, return x * x + y)
PROBE(branch_over, 8, 16, unsigned, return one_arm(x, y + 1))
PROBE(branch_into, 8, 16, unsigned, return one_arm(x, odd))
PROBE(branch_both, 8, 16, unsigned, return two_arms(x, odd))
PROBE(ragged_loop, 1, 16, unsigned, _Pragma("unroll 1") for (unsigned n = y; n <= (odd & 31); n++) x = x * x + y;
      return x)
PROBE(call, 8, 16, unsigned, return callee(x, y))
PROBE(guard, 32, 8, unsigned, asm volatile("{.reg .pred p; setp.eq.u32 p, %0, %1; @p popc.b32 %0, %0;}"
                                           : "+r"(x) : "r"(y)); return x)
PROBE(vote, 32, 8, unsigned, return __ballot_sync(~0u, x != y))

// Arithmetic.
PROBE(crossing, 32, 8, unsigned, return __funnelshift_l(x * x + y, y, y))
PROBE(wide_multiply, 32, 8, unsigned long long, return (unsigned long long)(unsigned)x * (unsigned)y + x)
PROBE(high_multiply, 32, 8, unsigned, return __umulhi(x, y))
PROBE(half_fma, 32, 8, __half2, return __hfma2(x, y, y))
PROBE(float_to_int, 32, 8, unsigned, return __float2uint_rz(__uint_as_float(x)))
PROBE(float_to_double, 32, 8, float, return __int_as_float(__double2hiint((double)x)))
PROBE(double_compare, 32, 8, double, return x < y ? y + 1 : x + y)
PROBE(special_register, 16, 8, unsigned, unsigned v; asm volatile("mov.u32 %0, %%smid;" : "=r"(v));
      return x * v)
PROBE(match, 16, 8, unsigned, return __match_any_sync(~0u, x + odd) & y)
PROBE(warp_reduce, 16, 8, unsigned, return __reduce_add_sync(~0u, x))

// Memory inside the SM.
PROBE(constant_load, 16, 8, unsigned, return table[x + odd])
PROBE(constant_sweep, 16, 16, unsigned, return x + 16 + table[x & split])
PROBE(store_load, 16, 8, unsigned, cells[threadIdx.x] = x; return cells[threadIdx.x])
PROBE(store_barrier_load, 16, 8, unsigned, cells[threadIdx.x] = x; __syncthreads(); return cells[threadIdx.x])
PROBE(skipped_load, 16, 8, unsigned, if (y) x = cells[x]; return x + y)
PROBE(load_burst, 1, 32, unsigned, unsigned sum = 0;
      _Pragma("unroll") for (int k = 0; k < 16; k++) sum |= cells[x]; return sum)
PROBE(store_burst, 16, 8, unsigned, cells[threadIdx.x] = x; return x)
PROBE(load_and_shuffle, 16, 8, unsigned, return __shfl_sync(~0u, cells[x], x))
PROBE(shared_atomic, 16, 8, unsigned, return atomicMax((unsigned *)&cells[x + odd], y))
PROBE(counting_barrier, 16, 8, unsigned, return __syncthreads_count(x))
PROBE(block_fence, 16, 8, unsigned, cells[threadIdx.x] = x; __threadfence_block(); return x)

// Instruction fetch: loops of 4 to 256 KiB, whose independent multiply-adds could issue in every cycle.
#define FETCH(name, Bytes)                                                                              \
    PROBE(name, 1, 4, float4, _Pragma("unroll") for (int k = 0; k < Bytes / 64; k++) x = make_float4(   \
              fmaf(x.x, x.x, y.x), fmaf(x.y, x.y, y.x), fmaf(x.z, x.z, y.x), fmaf(x.w, x.w, y.x));      \
          return x)
FETCH(fetch_4k, 4096)
#ifdef LARGE_LOOPS  // their PTX is too large to keep
FETCH(fetch_16k, 16384)
FETCH(fetch_28k, 28672)
FETCH(fetch_48k, 49152)
FETCH(fetch_96k, 98304)
FETCH(fetch_256k, 262144)
#endif
