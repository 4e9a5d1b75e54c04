// Probes of mbarrier and of the proxy fences.
#include "../hopper_common/probe.cuh"

__shared__ unsigned long long barriers[1024];
__shared__ volatile unsigned cells[1024];

// The first `lanes` lanes of each warp repeat x = step(x), where x is the address of a barrier. Lanes are
// `lane_stride` barriers apart, and warps `warp_stride`. Gives the SM's cycles for each step of a warp.
template <class Step>
__device__ void time_steps(float *result, unsigned *data, int lanes, int lane_stride, int warp_stride, Step step)
{
    barrier_init(shared_address(barriers + threadIdx.x), (1 << 20) - 1);  // no phase ever completes
    unsigned lane = threadIdx.x % 32;
    unsigned x = shared_address(barriers + lane * lane_stride + threadIdx.x / 32 * warp_stride);
    unsigned cycles = time_extra_rounds(4, [&](int rounds) {
        if (lane < lanes) {
#pragma unroll 1
            for (int round = 0; round < rounds; round++) {
#pragma unroll
                for (int i = 0; i < 16; i++)
                    x = step(x);
            }
        }
    });
    data[1024 + threadIdx.x] = x;
    if (threadIdx.x == 0)
        *result = cycles / (64.0f * (blockDim.x / 32));
}

#define STEPS(name, ...)                                                                    \
    PROBE(name, int lanes, int lane_stride, int warp_stride)                                \
    {                                                                                       \
        unsigned zero = data[threadIdx.x];                                                  \
        time_steps(results + slot, data, lanes, lane_stride, warp_stride, [&](unsigned x) { \
            (void)zero;                                                                     \
            __VA_ARGS__;                                                                    \
            return x;                                                                       \
        });                                                                                 \
    }
#define ASM(text) asm volatile("{.reg .pred p; .reg .b32 low, high; .reg .b64 state;" text "}" \
                               : "+r"(x) : "r"(zero) : "memory")
#define AFTER_STATE "mov.b64 {low, high}, state; mad.lo.u32 %0, high, %1, %0;"
#define AFTER_PREDICATE "selp.u32 %0, %0, %1, p;"

// Latencies: the next address depends on the result, through one more instruction. The phase before the first
// counts as complete, so a wait for parity 1 succeeds.
STEPS(load_chain, ASM("ld.volatile.shared.u32 low, [%0]; mad.lo.u32 %0, low, %1, %0;"))
STEPS(arrive_chain, ASM("mbarrier.arrive.shared::cta.b64 state, [%0];" AFTER_STATE))
STEPS(expect_chain, ASM("mbarrier.arrive.expect_tx.shared::cta.b64 state, [%0], 16;" AFTER_STATE))
STEPS(test_wait_chain, ASM("mbarrier.test_wait.parity.shared::cta.b64 p, [%0], 1;" AFTER_PREDICATE))
STEPS(try_wait_chain, ASM("mbarrier.try_wait.parity.shared::cta.b64 p, [%0], 1;" AFTER_PREDICATE))
STEPS(wait_loop, barrier_wait(x, 1))
STEPS(init_then_wait, barrier_init(shared_address(barriers), 1); barrier_wait(shared_address(barriers), 1))

// Intervals.
STEPS(init, barrier_init(shared_address(barriers), 1))
STEPS(arrive, barrier_arrive(x))
STEPS(expect, barrier_expect(x, 16))

// Fences.
STEPS(proxy_fence, fence_proxy_async())
STEPS(shared_proxy_fence, ASM("fence.proxy.async.shared::cta;"))
STEPS(shared_store_proxy_fence, cells[threadIdx.x] = x; fence_proxy_async())
STEPS(shared_store_shared_proxy_fence, cells[threadIdx.x] = x; ASM("fence.proxy.async.shared::cta;"))
STEPS(global_store_proxy_fence, data[2048 + threadIdx.x] = x; fence_proxy_async())
STEPS(global_store_shared_proxy_fence, data[2048 + threadIdx.x] = x; ASM("fence.proxy.async.shared::cta;"))

__device__ void init_two(unsigned count)
{
    if (threadIdx.x == 0)
        barrier_init(shared_address(barriers), count), barrier_init(shared_address(barriers + 1), count);
    __syncthreads();
}

// Warp 0 and warp `partner` wake each other in turn, and all of their lanes arrive and wait, or only the first
// `lanes`. Gives the cycles of one way.
template <class Wait>
__device__ void time_ping_pong(float *result, int partner, int lanes, Wait wait)
{
    init_two(lanes);
    unsigned warp = warp_index(), ping = shared_address(barriers), pong = ping + 8;
    unsigned cycles = time_extra_rounds(16, [&](int rounds) {
        if (threadIdx.x % 32 >= lanes)
            return;
        if (warp == 0) {
#pragma unroll 1
            for (int round = 0; round < rounds; round++)
                barrier_arrive(ping), wait(pong, 0), barrier_arrive(ping), wait(pong, 1);
        } else if (warp == partner) {
#pragma unroll 1
            for (int round = 0; round < rounds; round++)
                wait(ping, 0), barrier_arrive(pong), wait(ping, 1), barrier_arrive(pong);
        }
    });
    if (threadIdx.x == 0)
        *result = cycles / 64.0f;
}

PROBE(ping_pong_try_wait, int partner, int lanes)
{
    time_ping_pong(results + slot, partner, lanes, [](unsigned at, unsigned parity) { barrier_wait(at, parity); });
}

PROBE(ping_pong_test_wait, int partner, int lanes)
{
    time_ping_pong(results + slot, partner, lanes, [](unsigned at, unsigned parity) {
        asm volatile("{.reg .pred p; AGAIN: mbarrier.test_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra AGAIN;}"
                     ::"r"(at), "r"(parity) : "memory");
    });
}

// The mean cycles of an attempt by warp 0 on barrier 0, which starts `delay` cycles after the one before has ended.
// After 500 cycles warp 1 makes `arrivals` arrivals on barrier `disturbed`. Two complete a phase.
template <class Attempt>
__device__ void time_attempt(float *result, int delay, int disturbed, int arrivals, Attempt attempt)
{
    unsigned warp = warp_index(), barrier = shared_address(barriers);
    Cycles total = 0;
#pragma unroll 1
    for (int pass = 0; pass < 5; pass++) {
        __syncthreads();
        init_two(2);
        if (warp == 0) {
            spin(delay);
            Cycles start = now();
            cells[0] = attempt(barrier);
            total += pass ? now() - start : 0;
        } else {
            spin(500);
            if (threadIdx.x % 32 < arrivals)
                barrier_arrive(barrier + 8 * disturbed);
        }
    }
    if (threadIdx.x == 0)
        *result = total / 4.0f;
}

#define ATTEMPT(name, limit)                                                                                    \
    PROBE(name, int delay, int disturbed, int arrivals, int nanoseconds)                                        \
    {                                                                                                           \
        time_attempt(results + slot, delay, disturbed, arrivals, [&](unsigned barrier) {                        \
            unsigned done;                                                                                      \
            asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0" limit ";"         \
                         "selp.u32 %0, 1, 0, p;}" : "=r"(done) : "r"(barrier), "r"(nanoseconds) : "memory");    \
            return done;                                                                                        \
        });                                                                                                     \
    }
ATTEMPT(failing_try_wait, "")
ATTEMPT(failing_try_wait_with_limit, ", %2")

// Warp 0 arrives after `delay` cycles. Gives the cycles from then until the last of the other warps goes on.
PROBE(wake_up, int delay)
{
    init_two(1);
    unsigned warp = warp_index(), barrier = shared_address(barriers);
    __shared__ Cycles arrival;
    Cycles stamp = 0;
#pragma unroll 1
    for (int pass = 0; pass < 2; pass++) {
        __syncthreads();
        if (warp == 0) {
            spin(delay);
            stamp = now();
            if (threadIdx.x == 0)
                barrier_arrive(barrier);
        } else {
            barrier_wait(barrier, pass);
            stamp = now();
        }
    }
    if (threadIdx.x == 0)
        arrival = stamp;
    __syncthreads();
    report_slowest(results + slot, stamp - arrival);
}
