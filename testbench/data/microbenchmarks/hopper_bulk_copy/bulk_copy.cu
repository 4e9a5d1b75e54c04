// Probes of cp.async.bulk. One thread of each block issues a burst of copies and waits for them.
#include "../hopper_common/probe.cuh"

constexpr unsigned kWindow = 128 << 10;  // a burst wraps round in this much shared memory
enum Until { kIssued, kSourceRead, kComplete };

__shared__ unsigned long long barrier_object;

__device__ unsigned make_barrier()
{
    unsigned barrier = shared_address(&barrier_object);
    if (threadIdx.x == 0)
        barrier_init(barrier, 1);
    fence_proxy_async();
    __syncthreads();
    return barrier;
}

__device__ void load(unsigned to, const char *from, unsigned bytes, unsigned barrier)
{
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                 ::"r"(to), "l"(from), "r"(bytes), "r"(barrier) : "memory");
}

// Gives the slowest block's cycles for `count` copies of `bytes`, a power of two. A single copy is the mean of 16
// at different addresses. If `cold_mb` is 0, an untimed pass has used the same addresses. Otherwise they are new,
// and start that many MB into `data`.
template <bool IsLoad, class Copy>
__device__ void time_burst(float *result, unsigned *data, unsigned bytes, int count, int cold_mb, int until,
                           Copy copy)
{
    unsigned barrier = make_barrier(), shared = shared_address(dynamic_shared), parity = 0;
    Cycles total = 0;
    if (!elect_one())
        return;
    int samples = count == 1 ? 16 : 1;
    unsigned span = cold_mb ? bytes * count : min(bytes * count, kWindow), mask = cold_mb ? ~0u : kWindow - 1;
    char *base = reinterpret_cast<char *>(data) + ((size_t)cold_mb << 20) + blockIdx.x * span + 4096;
#pragma unroll 1
    for (int pass = 0; pass < 2; pass++) {
        bool only_warm_code = cold_mb && pass == 0;
        unsigned size = only_warm_code ? 16 : bytes, copies = only_warm_code ? min(count, 5) : count;
        total = 0;
#pragma unroll 1
        for (int sample = 0; sample < (only_warm_code ? 1 : samples); sample++) {
            char *global = only_warm_code ? base - 4096 : base + sample * (span / 4096 + 1) * 4096;
            if (IsLoad)
                barrier_expect(barrier, size * copies);
            Cycles start;
            if (copies == 1) {
                start = now();
                copy(shared, global, size, barrier);
            } else {
                start = now();
#pragma unroll 4
                for (unsigned i = 0; i < copies; i++)
                    copy(shared + i * size % kWindow, global + (i * size & mask), size, barrier);
            }
            Cycles issued = now(), read = issued;
            if (IsLoad) {
                barrier_wait(barrier, parity);
                parity ^= 1;
            } else {
                asm volatile("cp.async.bulk.commit_group;" ::: "memory");
                if (until == kSourceRead) {
                    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
                    read = now();
                }
                asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
            }
            Cycles complete = now();
            total += (until == kIssued ? issued : until == kSourceRead ? read : complete) - start;
        }
    }
    report_slowest(result, (float)total / samples);
}

#define BURST(name, IsLoad, ...)                                                                 \
    PROBE(name, int bytes, int count, int cold_mb, int until)                                    \
    {                                                                                            \
        time_burst<IsLoad>(results + slot, data, bytes, count, cold_mb, until,                   \
                           [](unsigned shared, char *global, unsigned size, unsigned barrier) { __VA_ARGS__; }); \
    }
#define TO_GLOBAL(text) asm volatile(text " [%0], [%1], %2;" ::"l"(global), "r"(shared), "r"(size) : "memory")

BURST(bulk_load, true, load(shared, global, size, barrier))
BURST(bulk_store, false, TO_GLOBAL("cp.async.bulk.global.shared::cta.bulk_group"))
BURST(bulk_add_u32, false, TO_GLOBAL("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32"))
BURST(bulk_add_f32, false, TO_GLOBAL("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32"))
BURST(bulk_add_f16, false, TO_GLOBAL("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.noftz.f16"))

// The cycles from a store of 16 bytes until a load by the same thread finds them in the L2. With `waits`, the thread
// waits for the group first. The mean of 8.
PROBE(store_then_load, int waits)
{
    if (!elect_one())
        return;
    Cycles total = 0;
#pragma unroll 1
    for (unsigned turn = 1; turn <= 16; turn++) {
        volatile unsigned *global = data + turn % 8 * 1024;
        unsigned shared = shared_address(dynamic_shared), size = 16;
        *reinterpret_cast<uint4 *>(dynamic_shared) = {turn};
        fence_proxy_async();
        Cycles start = now();
        TO_GLOBAL("cp.async.bulk.global.shared::cta.bulk_group");
        asm volatile("cp.async.bulk.commit_group;" ::: "memory");
        if (waits)
            asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
        while (*global != turn) {}
        total += turn > 8 ? now() - start : 0;
        asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
    }
    results[slot] = total / 8.0f;
}

// The cycles to issue `issued` of 8 loads in straight-line code.
PROBE(load_issue, int bytes, int issued)
{
    unsigned barrier = make_barrier();
    Cycles stamps[9];
    if (!elect_one())
        return;
#pragma unroll 1
    for (int pass = 0; pass < 2; pass++) {
        barrier_expect(barrier, 8 * bytes);
        stamps[0] = now();
#pragma unroll
        for (int i = 1; i <= 8; i++) {
            load(shared_address(dynamic_shared), reinterpret_cast<char *>(data), bytes, barrier);
            stamps[i] = now();
        }
        barrier_wait(barrier, pass);
    }
#pragma unroll
    for (int i = 1; i <= 8; i++)
        if (i == issued)
            results[slot] = stamps[i] - stamps[0];
}

// The cycles for each load of a long burst from one address, which needs no arithmetic between the copies.
PROBE(repeated_load, int bytes)
{
    unsigned barrier = make_barrier(), shared = shared_address(dynamic_shared), parity = 0;
    results[slot] = time_extra_rounds(8, [&](int rounds) {
        if (elect_one()) {
            barrier_expect(barrier, 16 * rounds * bytes);
#pragma unroll 1
            for (int round = 0; round < rounds; round++) {
#pragma unroll
                for (int i = 0; i < 16; i++)
                    load(shared, reinterpret_cast<char *>(data), bytes, barrier);
            }
        }
        barrier_wait(barrier, parity++ & 1);
    }) / 128.0f;
}

// The cycles from a cluster barrier until the slowest block that `receives` has `count` copies of `bytes`.
// A single copy is the mean of 8. send(sample) issues this block's share.
template <class Send>
__device__ void time_delivery(float *result, unsigned barrier, unsigned bytes, int count, bool receives, Send send)
{
    int samples = count == 1 ? 8 : 1;
    Cycles total = 0;
#pragma unroll 1
    for (int turn = 0; turn < 2 * samples; turn++) {
        if (receives && threadIdx.x == 0)
            barrier_expect(barrier, bytes * count);
        cluster_sync();
        Cycles start = now();
        if (elect_one())
            send(turn & (samples - 1));
        if (receives)
            barrier_wait(barrier, turn & 1);
        total += turn < samples ? 0 : now() - start;
    }
    cluster_sync();
    if (receives && threadIdx.x == 0)
        report_slowest(result, (float)total / samples);
}

// The first `senders` blocks of each cluster take turns to load for all of its blocks.
template <int Size>
__device__ void time_multicast(float *result, unsigned *data, unsigned bytes, int count, int senders)
{
    unsigned barrier = make_barrier(), shared = shared_address(dynamic_shared), rank = cluster_rank();
    char *base = reinterpret_cast<char *>(data) + blockIdx.x / Size * kWindow;
    time_delivery(result, barrier, bytes, count, true, [&](int sample) {
#pragma unroll 1
        for (unsigned i = rank; rank < senders && i < count; i += senders)
            asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                         " [%0], [%1], %2, [%3], %4;"
                         ::"r"(shared + i * bytes % kWindow), "l"(base + sample * 4096 + i * bytes % kWindow),
                           "r"(bytes), "r"(barrier), "h"((unsigned short)((1 << Size) - 1)) : "memory");
    });
}

#define MULTICAST(Size)                                                                         \
    PROBE(__cluster_dims__(Size) multicast_##Size, int bytes, int count, int senders)           \
    {                                                                                           \
        time_multicast<Size>(results + slot, data, bytes, count, senders);                      \
    }
MULTICAST(1) MULTICAST(2) MULTICAST(4) MULTICAST(8)

// The first `senders` blocks of each pair copy from their shared memory to the other's.
PROBE(__cluster_dims__(2) shared_to_remote, int bytes, int count, int senders)
{
    unsigned barrier = make_barrier(), shared = shared_address(dynamic_shared), rank = cluster_rank();
    unsigned other = rank ^ 1, half = kWindow / 2;
    time_delivery(results + slot, barrier, bytes, count, other < senders, [&](int) {
#pragma unroll 1
        for (unsigned i = 0; rank < senders && i < count; i++)
            asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
                         ::"r"(in_block(shared + half, other) + i * bytes % half), "r"(shared + i * bytes % half),
                           "r"(bytes), "r"(in_block(barrier, other)) : "memory");
    });
}
