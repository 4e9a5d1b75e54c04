// Probes of distributed shared memory and of the cluster barrier. The launches ask for so much shared memory that
// an SM holds one block.
#include "../hopper_common/probe.cuh"

__device__ void clear_shared()
{
#pragma unroll 1
    for (int i = threadIdx.x; i < 8192 / 16; i += blockDim.x)
        reinterpret_cast<uint4 *>(dynamic_shared)[i] = {};
    cluster_sync();
}

// Block 0 runs a chain of dependent accesses to block `target`, with `lanes` lanes `stride` bytes apart.
// Gives the cycles of an access and of one addition.
template <class Access>
__device__ void time_chain(float *result, unsigned *data, int target, int lanes, int stride, Access access)
{
    clear_shared();
    unsigned address = in_block(shared_address(dynamic_shared) + threadIdx.x * stride, target);
    if (cluster_rank() == 0) {
        unsigned cycles = time_extra_rounds(4, [&](int rounds) {
#pragma unroll 1
            for (int round = 0; threadIdx.x < lanes && round < rounds; round++) {
#pragma unroll
                for (int i = 0; i < 8; i++)
                    address += access(address);
            }
        });
        data[threadIdx.x] = address;
        *result = cycles / 32.0f;
    }
    cluster_sync();
}

#define CHAIN(name, Size, text)                                                          \
    PROBE(__cluster_dims__(Size) name, int target, int lanes, int stride)                \
    {                                                                                    \
        time_chain(results + slot, data, target, lanes, stride, [](unsigned address) {   \
            unsigned value;                                                              \
            asm volatile(text : "=r"(value) : "r"(address) : "memory");                  \
            return value;                                                                \
        });                                                                              \
    }
CHAIN(load_chain_2, 2, "ld.shared::cluster.u32 %0, [%1];")
CHAIN(load_chain_8, 8, "ld.shared::cluster.u32 %0, [%1];")
CHAIN(atomic_chain_2, 2, "atom.relaxed.cluster.shared::cluster.add.u32 %0, [%1], 0;")

// Two blocks signal each other in turn, with one thread each. Gives the cycles of one way.
// signal(remote, turn) and await(local, turn) get the address of a barrier, which a word of data follows.
template <class Signal, class Await>
__device__ void time_ping_pong(float *result, int turns, Signal signal, Await await)
{
    clear_shared();
    unsigned local = shared_address(dynamic_shared), rank = cluster_rank(), remote = in_block(local, rank ^ 1);
    if (threadIdx.x == 0)
        barrier_init(local, 1);
    cluster_sync();
    if (threadIdx.x == 0) {
        Cycles start = 0;
        if (rank == 0)
            signal(remote, 0);
#pragma unroll 1
        for (int turn = 0; turn < turns + 2; turn++) {
            await(local, turn);
            signal(remote, turn + 1 - rank);
            if (turn == 1)
                start = now();
        }
        if (rank == 0)
            *result = (now() - start) / (2.0f * turns);
        else
            await(local, turns + 2);
    }
    __syncwarp();
    cluster_sync();
}

#define PING_PONG(name, signal, await)                                                                      \
    PROBE(__cluster_dims__(2) name, int turns)                                                              \
    {                                                                                                       \
        time_ping_pong(                                                                                     \
            results + slot, turns,                                                                          \
            [](unsigned at, int turn) { asm volatile(signal ::"r"(at), "r"(turn + 1) : "memory"); },        \
            [](unsigned at, int turn) {                                                                     \
                asm volatile("{.reg .pred p; .reg .b32 word;" await "@!p bra AGAIN;}"                       \
                             ::"r"(at), "r"(turn + 1), "r"(turn & 1) : "memory");                           \
            });                                                                                             \
    }
#define TRY_WAIT(order) "AGAIN: mbarrier.try_wait.parity" order ".shared::cta.b64 p, [%0], %2;"
#define EXPECT_WORD "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 4;"

PING_PONG(ping_pong_store, "st.relaxed.cluster.shared::cluster.u32 [%0+8], %1;",
          "AGAIN: ld.volatile.shared.u32 word, [%0+8]; setp.eq.u32 p, word, %1;")
PING_PONG(ping_pong_arrive, "mbarrier.arrive.shared::cluster.b64 _, [%0];", TRY_WAIT(""))
PING_PONG(ping_pong_arrive_release, "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];",
          TRY_WAIT(".acquire.cluster"))
PING_PONG(ping_pong_store_async, "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0+8], %1, [%0];",
          EXPECT_WORD TRY_WAIT(""))
PING_PONG(ping_pong_reduce_async,
          "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u32 [%0+8], %1, [%0];",
          EXPECT_WORD TRY_WAIT(""))

// In each cluster, the warps of the first `senders` blocks access the block `hop` ranks on, or block 0 if `hop` is
// negative. Lanes are `stride` bytes apart. Gives the slowest SM's cycles for each access of a warp.
// `AsyncBytes` is what a lane's access reports to the target's barrier; such a probe needs a `hop` of 1.
template <int AsyncBytes, class Access>
__device__ void time_stream(float *result, unsigned *data, int stride, int senders, int hop, Access access)
{
    unsigned rank = cluster_rank(), size = cluster_size(), target = hop < 0 ? 0 : (rank + hop) % size;
    unsigned shared = shared_address(dynamic_shared), barrier = shared + (64 << 10), sum = 0, parity = 0;
    unsigned address = in_block(shared + threadIdx.x % 32 * stride, target), remote = in_block(barrier, target);
    bool receives = AsyncBytes && (rank + size - 1) % size < senders && threadIdx.x == 0;
    if (receives)
        barrier_init(barrier, 1);
    clear_shared();
    unsigned cycles = time_extra_rounds(4, [&](int rounds) {
        if (receives)
            barrier_expect(barrier, rounds * 8 * blockDim.x * AsyncBytes);
#pragma unroll 1
        for (int round = 0; rank < senders && round < rounds; round++) {
            unsigned values[8];
#pragma unroll
            for (int i = 0; i < 8; i++)
                values[i] = access(address + 512 * i, remote);
#pragma unroll
            for (int i = 0; i < 8; i++)
                sum += values[i];
        }
        if (receives)
            barrier_wait(barrier, parity++ & 1);
        cluster_sync();
    });
    data[threadIdx.x] = sum;
    if (rank < senders && threadIdx.x == 0)
        report_slowest(result, cycles / (float)blockDim.x);
}

#define STREAM(name, Size, AsyncBytes, text)                                                                  \
    PROBE(__cluster_dims__(Size) name##_##Size, int stride, int senders, int hop)                             \
    {                                                                                                         \
        time_stream<AsyncBytes>(results + slot, data, stride, senders, hop, [](unsigned at, unsigned barrier) { \
            unsigned value = 0;                                                                               \
            asm volatile("{.reg .b32 t<3>;" text "}" : "+r"(value) : "r"(at), "r"(barrier) : "memory");       \
            return value;                                                                                     \
        });                                                                                                   \
    }
#define VECTOR_LOAD "ld.relaxed.cluster.shared::cluster.v4.u32 {%0,t0,t1,t2}, [%1];" \
                    "add.u32 t0, t0, t1; lop3.b32 %0, %0, t0, t2, 0x96;"
#define VECTOR_STORE "st.relaxed.cluster.shared::cluster.v4.u32 [%1], {%0,%0,%0,%0};"
#define STORE_ASYNC "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes"

STREAM(loads, 2, 0, "ld.relaxed.cluster.shared::cluster.u32 %0, [%1];")
STREAM(stores, 2, 0, "st.relaxed.cluster.shared::cluster.u32 [%1], %0;")
STREAM(atomics, 2, 0, "atom.relaxed.cluster.shared::cluster.add.u32 %0, [%1], %2;")
STREAM(reductions, 2, 0, "red.relaxed.cluster.shared::cluster.add.u32 [%1], %2;")
STREAM(async_stores, 2, 4, STORE_ASYNC ".u32 [%1], %0, [%2];")
STREAM(async_vector_stores, 2, 16, STORE_ASYNC ".v4.u32 [%1], {%0,%0,%0,%0}, [%2];")
STREAM(vector_loads, 2, 0, VECTOR_LOAD) STREAM(vector_loads, 4, 0, VECTOR_LOAD) STREAM(vector_loads, 8, 0, VECTOR_LOAD)
STREAM(vector_stores, 2, 0, VECTOR_STORE) STREAM(vector_stores, 4, 0, VECTOR_STORE)
STREAM(vector_stores, 8, 0, VECTOR_STORE)

#define BARRIER(Size)                                                            \
    PROBE(__cluster_dims__(Size) barrier_##Size, int relaxed)                    \
    {                                                                            \
        float cycles = time_cluster_barrier(relaxed);                            \
        if (threadIdx.x == 0)                                                    \
            report_slowest(results + slot, cycles);                              \
    }
BARRIER(1) BARRIER(2) BARRIER(4) BARRIER(8)
