// Measures where the blocks of clusters run, how fast clusters are dispatched, and the cluster barrier.
#include <map>
#include <numeric>
#include <set>

#include "../hopper_common/host.cuh"

constexpr int kSms = 132, kMaxBlocks = 1 << 14;

struct Visit {
    unsigned sm;
    long long start, end;
};

__global__ void empty() {}

__global__ void visit(Visit *visits, unsigned cycles)
{
    long long start = clock64();
    spin(cycles);
    long long end = clock64();
    if (threadIdx.x == 0)
        visits[blockIdx.x] = {sm_id(), start, end};
}

__global__ void barrier(float *cycles, bool relaxed) { cycles[blockIdx.x] = time_cluster_barrier(relaxed); }

struct Grid {
    int size;  // of a cluster; 0 launches without clusters
    int blocks, threads, shared;
    cudaClusterSchedulingPolicy policy = cudaClusterSchedulingPolicyDefault;
};

template <class Kernel, class Use>
void configure(Kernel kernel, Grid grid, Use use)
{
    CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kWholeSm));
    CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    cudaLaunchAttribute attributes[2] = {};
    attributes[0].id = cudaLaunchAttributeClusterDimension;
    attributes[0].val.clusterDim = {(unsigned)grid.size, 1, 1};
    attributes[1].id = cudaLaunchAttributeClusterSchedulingPolicyPreference;
    attributes[1].val.clusterSchedulingPolicyPreference = grid.policy;
    use(cudaLaunchConfig_t{dim3(grid.blocks), dim3(grid.threads), (size_t)grid.shared, nullptr, attributes,
                           grid.size ? 2u : 0u});
}

template <class Kernel, class... Arguments>
void launch(Kernel kernel, Grid grid, Arguments... arguments)
{
    configure(kernel, grid, [&](cudaLaunchConfig_t config) { CHECK(cudaLaunchKernelEx(&config, kernel, arguments...)); });
}

static int resident_clusters(Grid grid)
{
    int clusters = 0;
    configure(visit, grid, [&](cudaLaunchConfig_t config) {
        CHECK(cudaOccupancyMaxActiveClusters(&clusters, visit, &config));
    });
    return clusters;
}

static std::vector<Visit> run(Grid grid, unsigned cycles)
{
    static Visit *visits = device_zeros<Visit>(kMaxBlocks);
    for (int repeat = 0; repeat < 2; repeat++)
        launch(visit, grid, visits, cycles);
    return to_host(visits, grid.blocks);
}

// SMs that ever held blocks of one cluster belong to one group.
static void print_groups(int size)
{
    std::vector<unsigned> group(kSms);
    std::iota(group.begin(), group.end(), 0);
    std::set<unsigned> used;
    for (int shared : {0, 60 << 10, kWholeSm}) {
        std::vector<Visit> visits = run({size, 500 * size, 128, shared}, 3000);
        for (size_t block = 0; block < visits.size(); block++) {
            unsigned own = group[visits[block].sm], leader = group[visits[block - block % size].sm];
            std::replace(group.begin(), group.end(), std::max(own, leader), +std::min(own, leader));
            used.insert(visits[block].sm);
        }
    }
    std::map<unsigned, std::vector<unsigned>> members;
    for (unsigned sm : used)
        members[group[sm]].push_back(sm);
    std::printf("\nGroups of SMs that clusters of %d join (%zu SMs used).\n", size, used.size());
    for (auto &[leader, sms] : members) {
        std::printf("%3zu SMs:", sms.size());
        for (unsigned sm : sms)
            std::printf(" %u", sm);
        std::printf("\n");
    }
}

// Launches as many clusters as are resident at once, or `limit` if that is fewer.
static void print_placement(Grid grid, int limit, bool list)
{
    grid.blocks = grid.size;
    int resident = resident_clusters(grid), clusters = std::min(resident, limit), sharing = 0;
    grid.blocks = clusters * grid.size;
    std::vector<Visit> visits = run(grid, 100000);
    std::vector<int> load(kSms);
    for (int cluster = 0; cluster < clusters; cluster++) {
        std::set<unsigned> sms;
        for (int rank = 0; rank < grid.size; rank++) {
            unsigned sm = visits[cluster * grid.size + rank].sm;
            sms.insert(sm), load[sm]++;
        }
        sharing += (int)sms.size() < grid.size;
    }
    std::printf("size %2d, %3d KB, policy %d: %4d clusters fit, %4d launched on %3d SMs, at most %2d blocks an SM,"
                " %d clusters with two blocks on one SM\n", grid.size, grid.shared >> 10, grid.policy, resident, clusters,
                kSms - (int)std::count(load.begin(), load.end(), 0), *std::max_element(load.begin(), load.end()), sharing);
    for (int block = 0; list && block < grid.blocks; block++)
        std::printf("%s%3u%s", block % grid.size ? " " : " | ", visits[block].sm,
                    (block + 1) % 16 == 0 || block + 1 == grid.blocks ? "\n" : "");
}

static float grid_nanoseconds(Grid grid)
{
    cudaEvent_t start, stop;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    static float *megahertz = device_zeros<float>(1);
    std::vector<float> times(7);
    for (float &milliseconds : times) {
        measure_clock<<<1, 1>>>(megahertz, 200000);  // meanwhile the host queues the rest
        CHECK(cudaEventRecord(start));
        launch(empty, grid);
        CHECK(cudaEventRecord(stop));
        CHECK(cudaEventSynchronize(stop));
        CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
    }
    return median(times) * 1e6f;
}

// The median cycles from the end of a block to the start of the next on its SM.
static long long refill_cycles(int size)
{
    std::vector<Visit> visits = run({size, 1024, 32, kWholeSm}, 10000);
    std::sort(visits.begin(), visits.end(),
              [](const Visit &a, const Visit &b) { return a.sm != b.sm ? a.sm < b.sm : a.start < b.start; });
    std::vector<long long> gaps;
    for (size_t i = 1; i < visits.size(); i++)
        if (visits[i].sm == visits[i - 1].sm)
            gaps.push_back(visits[i].start - visits[i - 1].end);
    return median(gaps);
}

static void print_dispatch()
{
    std::printf("\nEmpty grids of one-warp blocks, in ns between events, and the cycles to refill an SM."
                " Size 0 has no clusters.\nsize 16_blocks 96_blocks 4096_blocks 16384_blocks 4096_whole_SM refill\n");
    for (int size : {0, 1, 2, 4, 8, 16})
        std::printf("%4d %9.0f %9.0f %11.0f %12.0f %13.0f %6lld\n", size, grid_nanoseconds({size, 16, 32, 0}),
                    grid_nanoseconds({size, 96, 32, 0}), grid_nanoseconds({size, 4096, 32, 0}),
                    grid_nanoseconds({size, 16384, 32, 0}), grid_nanoseconds({size, 4096, 32, kWholeSm}),
                    refill_cycles(size));
}

static void print_barriers()
{
    std::printf("\nCycles of barrier.cluster, arrival and wait.\nsize threads relaxed default\n");
    float *cycles = device_zeros<float>(16);
    for (int size : {1, 2, 3, 4, 8, 12, 16})
        for (int threads : {32, 256, 1024}) {
            std::printf("%4d %7d", size, threads);
            for (bool relaxed : {true, false}) {
                launch(barrier, {size, size, threads, kWholeSm}, cycles, relaxed);
                std::printf(" %7.1f", median(to_host(cycles, size)));
            }
            std::printf("\n");
        }
}

int main()
{
    warm_up();
    print_barriers();
    print_dispatch();
    for (int size : {3, 8, 16})
        print_groups(size);
    std::printf("\nBlocks of 128 threads. Policy 0 is the default, 1 spreads and 2 balances the load.\n");
    for (auto policy : {cudaClusterSchedulingPolicyDefault, cudaClusterSchedulingPolicySpread,
                        cudaClusterSchedulingPolicyLoadBalancing})
        for (int size : {1, 2, 4, 8, 16})
            for (int shared : {kWholeSm, 100 << 10, 0})
                print_placement({size, 0, 128, shared, policy}, kMaxBlocks, false);
    std::printf("\nThe %%smid of each block, in the order of the grid.\n");
    for (int size : {1, 2, 4, 8, 16})
        for (int shared : {kWholeSm, 0})
            print_placement({size, 0, 128, shared}, 272 / size, true);
}
