// Measures programmatic dependent launch against an ordinary launch. The dependent kernel has a block on every SM,
// so each time is a difference of one SM's clock. It counts from the last block of the primary to get there, which is
// the least difference of all SMs.
#include <climits>

#include "../hopper_common/host.cuh"

constexpr int kSms = 132;

struct Stamps {
    long long trigger, end, start, released;
    long long trigger_cycles;
};

// The first spin gives the host time to queue the dependent.
__global__ void primary(Stamps *by_sm, bool triggers, unsigned tail_cycles)
{
    Stamps *stamps = by_sm + sm_id();
    spin(200000);
    long long trigger = clock64();
    if (triggers)
        asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
    stamps->trigger_cycles = clock64() - trigger;
    stamps->trigger = trigger;
    spin(tail_cycles);
    stamps->end = clock64();
}

__global__ void dependent(Stamps *by_sm)
{
    long long start = clock64();
    asm volatile("griddepcontrol.wait;" ::: "memory");
    long long released = clock64();
    Stamps *stamps = by_sm + sm_id();
    stamps->start = start, stamps->released = released;
    spin(5000);  // so that no SM gets a second block
}

struct Pair {
    const char *name;
    bool programmatic, triggers;
    unsigned tail_cycles;
};

// Shared memory lets an SM hold one block of each kernel, and no second block of the dependent.
static void enqueue(cudaStream_t stream, Pair pair, int primary_blocks, Stamps *stamps)
{
    primary<<<primary_blocks, 32, 80 << 10, stream>>>(stamps, pair.triggers, pair.tail_cycles);
    cudaLaunchAttribute attribute = {};
    attribute.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attribute.val.programmaticStreamSerializationAllowed = pair.programmatic;
    cudaLaunchConfig_t config = {dim3(kSms), dim3(32), 120 << 10, stream, &attribute, 1};
    CHECK(cudaLaunchKernelEx(&config, dependent, stamps));
}

static void print_row(cudaStream_t stream, Pair pair, int primary_blocks, bool in_graph)
{
    static Stamps *stamps = device_zeros<Stamps>(kSms);
    cudaGraphExec_t executable = nullptr;
    if (in_graph) {
        cudaGraph_t graph;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        enqueue(stream, pair, primary_blocks, stamps);
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiate(&executable, graph));
    }
    std::vector<long long> columns[5];
    for (int repeat = 0; repeat < 15; repeat++) {
        CHECK(cudaMemset(stamps, 0, kSms * sizeof(Stamps)));
        if (in_graph)
            CHECK(cudaGraphLaunch(executable, stream));
        else
            enqueue(stream, pair, primary_blocks, stamps);
        long long least[5] = {LLONG_MAX, LLONG_MAX, LLONG_MAX, LLONG_MAX, LLONG_MAX};
        for (Stamps sm : to_host(stamps, kSms)) {
            long long times[5] = {sm.trigger_cycles, sm.start - sm.trigger, sm.start - sm.end, sm.released - sm.end,
                                  sm.released - sm.start};
            for (int i = 0; sm.end && sm.start && i < 5; i++)
                least[i] = std::min(least[i], times[i]);
        }
        for (int i = 0; i < 5; i++)
            columns[i].push_back(least[i]);
    }
    std::printf("%-13s %6u %6d %-6s", pair.name, pair.tail_cycles, primary_blocks, in_graph ? "graph" : "stream");
    for (auto &column : columns)
        std::printf(" %16lld", median(column));
    std::printf("\n");
}

int main()
{
    warm_up();
    for (const void *kernel : {(const void *)primary, (const void *)dependent}) {
        CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kWholeSm));
        CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, 100));
    }
    cudaStream_t stream;
    CHECK(cudaStreamCreate(&stream));
    std::printf("\nCycles, the median of 15. The primary runs for `tail` cycles after its trigger.\n"
                "launch          tail blocks queue  %16s %16s %16s %16s %16s\n", "trigger_itself", "trigger_to_start",
                "end_to_start", "end_to_wait_over", "wait_itself");
    for (bool in_graph : {false, true})
        for (int blocks : {1, kSms})
            for (Pair pair : {Pair{"ordinary", false, false, 0}, Pair{"no trigger", true, false, 0},
                              Pair{"trigger", true, true, 0}, Pair{"trigger", true, true, 2000},
                              Pair{"trigger", true, true, 40000}})
                print_row(stream, pair, blocks, in_graph);
}
