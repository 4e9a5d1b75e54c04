// Measures cp.async.bulk.tensor: its latency and rate for boxes of many shapes, and the fetch of a tensor map.
// Elements have 4 bytes. All times are cycles of the SM.
#include <cuda.h>

#include <numeric>

#include "../hopper_common/host.cuh"

enum Operation { kLoad, kStore, kAdd };
constexpr unsigned kWindow = 128 << 10;  // a burst wraps round in this much shared memory
constexpr size_t kTensorBytes = 512 << 20;

struct Box {
    int row_bytes, rows;
    int swizzle = 0;   // bytes
    int pitch = 1024;  // bytes from one row of the tensor to the next
    int offset = 0;    // bytes by which the box starts inside a row; beyond the pitch it is out of bounds
    int bytes() const { return row_bytes * rows; }
};

// Box i of a burst is box number i % distinct of its block. Boxes tile the tensor, `across` to a row.
struct Burst {
    int columns, rows, first_column, across_log2, distinct, count, samples;
    bool cold;
};

struct Times {
    float issued, read, complete;
};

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

template <Operation Op>
__device__ void copy(const CUtensorMap *map, unsigned shared, int x, int y, unsigned barrier)
{
    if (Op == kLoad)
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {%2, %3}], [%4];" ::"r"(shared), "l"(map), "r"(x), "r"(y), "r"(barrier) : "memory");
    else if (Op == kStore)
        asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%1, {%2, %3}], [%0];"
                     ::"r"(shared), "l"(map), "r"(x), "r"(y) : "memory");
    else
        asm volatile("cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%1, {%2, %3}], [%0];"
                     ::"r"(shared), "l"(map), "r"(x), "r"(y) : "memory");
}

__device__ unsigned arrivals;

__device__ void grid_sync()
{
    unsigned goal = (atomicAdd(&arrivals, 1) / gridDim.x + 1) * gridDim.x;
    while (*(volatile unsigned *)&arrivals < goal) {}
}

// The first pass is not timed. Unless the burst is cold, the second uses the same boxes.
template <Operation Op>
__global__ void run_burst(const __grid_constant__ CUtensorMap map, Burst burst, Times *times)
{
    unsigned barrier = make_barrier(), shared = shared_address(dynamic_shared), parity = 0;
    if (!elect_one())
        return;
    unsigned bytes = 4 * burst.columns * burst.rows, slot_bytes = max(bytes, 1024);
#pragma unroll 1
    for (int pass = 0; pass < 2; pass++) {
        grid_sync();
        Cycles issued = 0, read = 0, complete = 0;
#pragma unroll 1
        for (int sample = 0; sample < burst.samples; sample++) {
            int group = ((burst.cold ? pass : 0) * gridDim.x + blockIdx.x) * burst.samples + sample;
            int first = burst.samples > 1 ? group << burst.across_log2 : group * burst.distinct;
            if (Op == kLoad)
                barrier_expect(barrier, bytes * burst.count);
            auto x = [&](int box) { return burst.first_column + (box & ((1 << burst.across_log2) - 1)) * burst.columns; };
            auto y = [&](int box) { return (box >> burst.across_log2) * burst.rows; };
            Cycles start;
            if (burst.count == 1) {
                int row = y(first);
                start = now();
                copy<Op>(&map, shared, burst.first_column, row, barrier);
            } else {
                start = now();
#pragma unroll 4
                for (int i = 0; i < burst.count; i++) {
                    int box = first + (i & (burst.distinct - 1));
                    copy<Op>(&map, shared + i * slot_bytes % kWindow, x(box), y(box), barrier);
                }
            }
            issued += now() - start;
            if (Op == kLoad) {
                barrier_wait(barrier, parity++ & 1);
            } else {
                asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
                read += now() - start;
                asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
            }
            complete += now() - start;
        }
        float samples = burst.samples;
        times[blockIdx.x] = {issued / samples, read / samples, complete / samples};
    }
}

// The cycles for each load of a long burst of one box, which needs no arithmetic between the copies.
__global__ void repeat_load(const __grid_constant__ CUtensorMap map, unsigned bytes, float *cycles)
{
    unsigned barrier = make_barrier(), shared = shared_address(dynamic_shared), parity = 0;
    *cycles = time_extra_rounds(8, [&](int rounds) {
        if (elect_one()) {
            barrier_expect(barrier, 16 * rounds * bytes);
#pragma unroll 1
            for (int round = 0; round < rounds; round++) {
#pragma unroll
                for (int i = 0; i < 16; i++)
                    copy<kLoad>(&map, shared, 0, 0, barrier);
            }
        }
        barrier_wait(barrier, parity++ & 1);
    }) / 128.0f;
}

// Loads the same box through each of `count` maps in turn, `laps` times, after a first map has warmed the code and
// the data. With no `maps` in global memory it uses the parameter `second`.
__global__ void use_maps(const __grid_constant__ CUtensorMap first, const __grid_constant__ CUtensorMap second,
                         const CUtensorMap *maps, int count, int laps, bool prefetch, Cycles *cycles)
{
    unsigned barrier = make_barrier();
    if (!elect_one())
        return;
#pragma unroll 1
    for (int turn = -2; turn < count * laps; turn++) {
        const CUtensorMap *map = turn < 0 ? &first : maps ? maps + turn % count : &second;
        if (prefetch) {
            asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
            spin(3000);
        }
        barrier_expect(barrier, 128);
        Cycles start = now();
        copy<kLoad>(map, shared_address(dynamic_shared), 0, 0, barrier);
        barrier_wait(barrier, turn & 1);
        cycles[turn + 2] = now() - start;
    }
}

__global__ void scramble(float *words, size_t count)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        words[i] = (unsigned)(i * i * 0x9E3779B97F4A7C15 >> 32);
}

__global__ void read_all(const uint4 *from, size_t count, unsigned *sink)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        if (from[i].x == 0x12345678)
            *sink = 1;
}

static char *tensor;
static Times *device_times;

// Reads the half of the allocation that no map covers.
static void evict_l2()
{
    read_all<<<1056, 256>>>(reinterpret_cast<uint4 *>(tensor + kTensorBytes), kTensorBytes / 64,
                            reinterpret_cast<unsigned *>(device_times));
}

static CUtensorMap make_map(Box box)
{
    CUtensorMap map;
    cuuint64_t sizes[] = {box.pitch / 4u, kTensorBytes / box.pitch}, strides[] = {(cuuint64_t)box.pitch};
    cuuint32_t extents[] = {box.row_bytes / 4u, (cuuint32_t)box.rows}, steps[] = {1, 1};
    CUtensorMapSwizzle swizzle = box.swizzle == 128  ? CU_TENSOR_MAP_SWIZZLE_128B
                                 : box.swizzle == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
                                 : box.swizzle == 32 ? CU_TENSOR_MAP_SWIZZLE_32B
                                                     : CU_TENSOR_MAP_SWIZZLE_NONE;
    CHECK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, tensor, sizes, strides, extents, steps,
                                 CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                 CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    return map;
}

// The slowest block's times, in the median of five launches.
static Times measure(Operation operation, Box box, int count, bool cold = false, int blocks = 1)
{
    auto kernel = operation == kLoad ? run_burst<kLoad> : operation == kStore ? run_burst<kStore> : run_burst<kAdd>;
    CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kWholeSm));
    int across = box.offset ? 1 : box.pitch / box.row_bytes;
    int distinct = cold ? count : std::min<int>(count, kWindow / box.bytes());
    Burst burst{box.row_bytes / 4, box.rows, box.offset / 4, __builtin_ctz(across), distinct, count,
                count == 1 ? 16 : 1, cold};
    auto faster = [](const Times &a, const Times &b) { return a.complete < b.complete; };
    std::vector<Times> launches;
    for (int launch = 0; launch < 5; launch++) {
        if (cold)
            evict_l2();
        unsigned none = 0;
        CHECK(cudaMemcpyToSymbol(arrivals, &none, sizeof none));
        kernel<<<blocks, 32, kWholeSm>>>(make_map(box), burst, device_times);
        std::vector<Times> times = to_host(device_times, blocks);
        launches.push_back(*std::max_element(times.begin(), times.end(), faster));
    }
    std::sort(launches.begin(), launches.end(), faster);
    return launches[2];
}

// The cycles for each further box of a long burst.
static float interval(Operation operation, Box box, bool cold = false, int blocks = 1)
{
    int count = std::min(256, (512 << 10) / box.bytes());
    return (measure(operation, box, count, cold, blocks).complete -
            measure(operation, box, count / 2, cold, blocks).complete) / (count / 2);
}

static void print_box(Box box)
{
    std::printf("%9d %4d %7d %5d %6d", box.row_bytes, box.rows, box.swizzle, box.pitch, box.offset);
}

static void print_loads(const std::vector<Box> &boxes)
{
    std::printf("\nLoads. One box: cycles to issue, and to the mbarrier from the L2 and from DRAM."
                " Bursts: cycles for each box.\n"
                "row_bytes rows swizzle pitch offset  issue     L2   DRAM | one_SM_L2 one_SM_DRAM all_SMs_L2\n");
    for (Box box : boxes) {
        Times warm = measure(kLoad, box, 1);
        print_box(box);
        std::printf(" %6.0f %6.0f %6.0f | %9.1f %11.1f %10.1f\n", warm.issued, warm.complete,
                    measure(kLoad, box, 1, true).complete, interval(kLoad, box), interval(kLoad, box, true),
                    interval(kLoad, box, false, 132));
    }
}

static void print_stores(const char *title, Operation operation, const std::vector<Box> &boxes)
{
    std::printf("\n%s. One box: cycles to issue, to wait_group.read and on to wait_group. Bursts: cycles for each box.\n"
                "row_bytes rows swizzle pitch offset  issue   read   done | one_SM_L2 all_SMs_L2\n", title);
    for (Box box : boxes) {
        Times one = measure(operation, box, 1);
        print_box(box);
        std::printf(" %6.0f %6.0f %6.0f | %9.1f %10.1f\n", one.issued, one.read, one.complete,
                    interval(operation, box), interval(operation, box, false, 132));
    }
}

static void print_issue()
{
    std::printf("\nCycles to issue a burst. The loop alone takes about 30 cycles a box.\n"
                "boxes loads_16x1 loads_16x128 stores_128x64\n");
    for (int count = 4; count <= 256; count *= 2)
        std::printf("%5d %10.0f %12.0f %13.0f\n", count, measure(kLoad, {16, 1}, count).issued,
                    measure(kLoad, {16, 128}, count).issued, measure(kStore, {128, 64}, count).issued);
    std::printf("\nCycles for each load of the same box, in straight-line code.\nrows of 128 bytes, cycles\n");
    float *cycles = device_zeros<float>(1);
    for (int rows : {1, 2, 4, 8, 16}) {
        repeat_load<<<1, 32, 2048>>>(make_map({128, rows}), 128 * rows, cycles);
        std::printf("%4d %6.1f\n", rows, to_host(cycles, 1)[0]);
    }
}

static void print_maps()
{
    constexpr int kMaps = 256, kLaps = 3;
    CUtensorMap map = make_map({128, 1}), *maps = device_zeros<CUtensorMap>(kMaps);
    std::vector<CUtensorMap> copies(kMaps, map);
    CHECK(cudaMemcpy(maps, copies.data(), kMaps * sizeof map, cudaMemcpyHostToDevice));
    Cycles *cycles = device_zeros<Cycles>(2 + kMaps * kLaps);
    auto row = [&](const char *place, const CUtensorMap *from, int count, bool prefetch, bool evict) {
        std::vector<unsigned> first, last;
        for (int launch = 0; launch < 7; launch++) {
            if (evict)
                evict_l2();
            use_maps<<<1, 32, 1024>>>(map, map, from, count, kLaps, prefetch, cycles);
            std::vector<Cycles> times = to_host(cycles + 2, count * kLaps);
            auto mean = [&](int lap) {
                return std::accumulate(&times[lap * count], &times[lap * count] + count, 0u) / count;
            };
            first.push_back(mean(0)), last.push_back(mean(kLaps - 1));
        }
        std::printf("%-22s %4d %9u %9u\n", place, count, median(first), median(last));
    };
    std::printf("\nCycles to load 128 bytes from the L2, through several maps in turn.\n"
                "place                  maps first_use third_use\n");
    row("parameter", nullptr, 1, false, false);
    row("parameter, prefetched", nullptr, 1, true, false);
    row("DRAM", maps, 1, false, true);
    row("DRAM", maps, 8, false, true);
    row("DRAM, prefetched", maps, 1, true, true);
    for (int count : {1, 2, 4, 8, 9, 10, 12, 14, 16, 32, 64, 256})
        row("L2", maps, count, false, false);
}

int main()
{
    warm_up();
    tensor = device_zeros<char>(2 * kTensorBytes);
    scramble<<<1056, 256>>>(reinterpret_cast<float *>(tensor), kTensorBytes / 2);
    device_times = device_zeros<Times>(132);
    print_issue();
    print_maps();
    print_loads({{16, 1}, {128, 1}, {1024, 1}, {128, 8}, {128, 32}, {128, 128}, {128, 256}, {256, 128},
                 {16, 64}, {32, 64}, {64, 64}, {128, 64}, {256, 64}, {512, 64}, {16, 256}, {32, 256}, {64, 256},
                 {32, 64, 32}, {64, 64, 64}, {128, 64, 128},
                 {16, 64, 0, 16}, {32, 64, 0, 32}, {64, 64, 0, 64}, {128, 64, 0, 128},
                 {128, 64, 0, 256, 16}, {128, 64, 0, 256, 32}, {128, 64, 0, 256, 64}, {128, 64, 0, 256, 256}});
    std::vector<Box> stored = {{16, 1}, {128, 1}, {128, 8}, {16, 64}, {32, 64}, {64, 64}, {128, 64}, {128, 64, 128},
                               {256, 64}, {256, 256}};
    print_stores("Stores", kStore, stored);
    print_stores("Additions of f32", kAdd, stored);
    std::printf("\nAll SMs load boxes of 128 bytes by 64 rows from DRAM: %.1f cycles for each box.\n",
                interval(kLoad, {128, 64}, true, 132));
}
