// What the hopper_* microbenchmarks share. README.md says how to build and record them.
#pragma once

// A probe writes one figure, in cycles, to results[slot]. `data` starts as zeros that the compiler cannot see.
// The probe names its other parameters.
#define PROBE(name, ...) extern "C" __global__ void name(float *results, int slot, unsigned *data, __VA_ARGS__)

extern __shared__ __align__(1024) unsigned char dynamic_shared[];

__device__ inline unsigned shared_address(const void *pointer) { return __cvta_generic_to_shared(pointer); }

// If only 32 bits of the clock are used, ptxas may read it with S2UR, which is slower than CS2R.
using Cycles = long long;

__device__ inline Cycles now()
{
    Cycles cycles;
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(cycles)::"memory");
    return cycles;
}

__device__ inline void spin(unsigned cycles)
{
    for (Cycles start = now(); now() - start < cycles;) {}
}

__device__ inline unsigned sm_id()
{
    unsigned id;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
    return id;
}

// The shuffle tells the compiler that all lanes hold the same value.
__device__ inline unsigned warp_index() { return __shfl_sync(~0u, threadIdx.x / 32, 0); }

__device__ inline bool elect_one()
{
    unsigned elected;
    asm volatile("{.reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p;}" : "=r"(elected));
    return elected;
}

// Keeps the largest figure of all callers. Positive floats are ordered like their bits.
__device__ inline void report_slowest(float *result, float cycles)
{
    atomicMax(reinterpret_cast<int *>(result), __float_as_int(cycles));
}

// A warp may read the clock before the barrier in front of it has let it go. After a second barrier it cannot be early.
__device__ inline void line_up()
{
    __syncthreads();
    __syncthreads();
}

// The block's cycles for `rounds` more rounds of run(rounds), with warm code. The difference of a long and a
// short run leaves out the cost of starting and of draining.
template <class Run>
__device__ unsigned time_extra_rounds(int rounds, Run run)
{
    unsigned previous = 0, elapsed = 0;
#pragma unroll 1
    for (int pass = 0; pass < 3; pass++) {
        __syncthreads();
        unsigned start = now();
        run(pass == 0 ? 1 : pass * rounds);
        line_up();
        previous = elapsed;
        elapsed = now() - start;
    }
    return elapsed - previous;
}

__device__ inline void barrier_init(unsigned barrier, unsigned count)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(count) : "memory");
}

__device__ inline void barrier_arrive(unsigned barrier)
{
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

__device__ inline void barrier_expect(unsigned barrier, unsigned bytes)
{
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

__device__ inline void barrier_wait(unsigned barrier, unsigned parity)
{
    asm volatile("{.reg .pred p; AGAIN: mbarrier.try_wait.parity.shared::cta.b64 p, [%0], %1; @!p bra AGAIN;}"
                 ::"r"(barrier), "r"(parity) : "memory");
}

__device__ inline void fence_proxy_async() { asm volatile("fence.proxy.async;" ::: "memory"); }

__device__ inline unsigned cluster_rank()
{
    unsigned rank;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    return rank;
}

__device__ inline unsigned cluster_size()
{
    unsigned size;
    asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(size));
    return size;
}

__device__ inline unsigned in_block(unsigned address, unsigned rank)
{
    asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
    return address;
}

__device__ inline void cluster_sync()
{
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__device__ inline void cluster_sync_relaxed()
{
    asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

// The cycles of an arrival and a wait at the cluster's barrier. The arrival releases unless it is `relaxed`.
__device__ inline float time_cluster_barrier(bool relaxed)
{
    auto time = [](auto sync) {
        return time_extra_rounds(4, [&](int rounds) {
#pragma unroll 1
            for (int round = 0; round < rounds; round++)
                sync(), sync(), sync(), sync();
        }) / 16.0f;
    };
    return relaxed ? time([] { cluster_sync_relaxed(); }) : time([] { cluster_sync(); });
}
