#pragma once

#include <cstdint>
#include <vector>

#include "heddle/pipe.h"
#include "isa/machine/path_table.h"

namespace heddle {

// Those that have lanes.
inline constexpr unsigned kPipeCount = static_cast<unsigned>(Pipe::kOther) + 1;

// One kind of instruction.
struct UnitConfig {
  std::uint32_t latency = 4;  // from issue until a dependent instruction can issue
  std::uint32_t lanes = 16;   // of each pipe; 0 if the chip lacks the unit
  std::vector<Pipe> pipes;    // the first that is free takes the instruction

  // Cycles for which a warp holds the pipe.
  std::uint32_t interval() const { return lanes == 0 ? kWarpSize : (kWarpSize + lanes - 1) / lanes; }

  template <class Visit>
  void keys(Visit& visit) {
    visit("latency", latency, 4, 1000);
    visit("lanes", lanes, 0, 32);
    visit("pipes", pipes,
          {"integer", "heavy", "light", "uniform", "float64", "special", "tensor", "control", "other"});
  }
};

struct TensorConfig {
  bool present = true;
  std::uint32_t latency = 24;  // of one pass, such as an FP16 m16n8k16
  std::uint32_t interval = 6;
  std::uint32_t sparse_interval = 8;  // of the deeper sparse shapes

  template <class Visit>
  void keys(Visit& visit) {
    visit("present", present);
    visit("latency", latency, 4, 1000);
    visit("interval", interval, 1, 1000);
    visit("sparse_interval", sparse_interval, 1, 1000);
  }
};

// The tensor cores' asynchronous products.
struct WarpgroupConfig {
  bool present = true;
  std::uint32_t depth = 7;          // products of a warp that can wait for their turn
  std::uint32_t step_cycles = 4;    // for each 8 columns of a product
  std::uint32_t least_cycles = 13;  // of a product
  std::uint32_t latency = 22;       // from a product's last step until its wait may end
  std::uint32_t pool_cycles = 45;   // of setmaxnreg

  template <class Visit>
  void keys(Visit& visit) {
    visit("present", present);
    visit("depth", depth, 1, 64);
    visit("step_cycles", step_cycles, 4, 1000);
    visit("least_cycles", least_cycles, 1, 1000);
    visit("latency", latency, 0, 1000);
    visit("pool_cycles", pool_cycles, 0, 10000);
  }
};

// The unit that keeps mbarriers.
struct MbarrierConfig {
  std::uint32_t entries = 512;          // of its cache
  std::uint32_t latency = 28;           // that it adds to an answer
  std::uint32_t interval = 2;           // cycles for each mbarrier that an instruction names
  std::uint32_t suspend_cycles = 7740;  // after which a waiting test gives up

  template <class Visit>
  void keys(Visit& visit) {
    visit("entries", entries, 1, 1024);
    visit("latency", latency, 0, 1000);
    visit("interval", interval, 1, 1000);
    visit("suspend_cycles", suspend_cycles, 0, 100000000);
  }
};

// The tensor memory accelerator.
struct TmaConfig {
  bool present = true;
  std::uint32_t depth = 6;          // copies that can wait for their turn
  std::uint32_t interval = 7;       // cycles between the starts of two copies
  std::uint32_t start_cycles = 4;   // from a copy's arrival to its first request
  std::uint32_t store_cycles = 60;  // from a store's last line until it counts as done
  std::uint32_t end_cycles = 0;     // from a load's last byte to its signal
  std::uint32_t lines_in_flight = 512;
  std::uint32_t line_interval = 1;  // cycles between two requests
  std::uint32_t maps = 256;         // tensor maps in its cache

  template <class Visit>
  void keys(Visit& visit) {
    visit("present", present);
    visit("depth", depth, 1, 256);
    visit("interval", interval, 1, 10000);
    visit("start_cycles", start_cycles, 0, 10000);
    visit("store_cycles", store_cycles, 0, 10000);
    visit("end_cycles", end_cycles, 0, 10000);
    visit("lines_in_flight", lines_in_flight, 1, 4096);
    visit("line_interval", line_interval, 1, 100);
    visit("maps", maps, 1, 256);
  }
};

// An SM's end of the network between SMs.
struct ClusterPortConfig {
  std::uint32_t in_flight = 128;     // packets that wait for their answer
  std::uint32_t barrier_cycles = 0;  // from the last block's news until a wait ends

  template <class Visit>
  void keys(Visit& visit) {
    visit("in_flight", in_flight, 1, 4096);
    visit("barrier_cycles", barrier_cycles, 0, 10000);
  }
};

struct FetchConfig {
  std::uint32_t cache_bytes = 32768;
  std::uint32_t cache_ways = 4;  // of the SM's cache, and of each scheduler's
  // Each scheduler can have a cache of its own, for which the SM's takes `refill_cycles` to answer.
  std::uint32_t scheduler_cache_bytes = 6144, refill_cycles = 12;
  std::uint32_t prefetch_lines = 2;
  std::uint32_t operand_miss_cycles = 19;  // for a constant operand's miss to reach the next cache
  // From a control instruction's issue to the warp's next takes kBaseBranchCycles and `branch_cycles`. More
  // are added after one that jumps, or else ends at a reconvergence point or yields, and again after one
  // whose target is in a register and one that changes which lanes run.
  static constexpr std::uint32_t kBaseBranchCycles = 6, kSkipCycles = 5;
  std::uint32_t branch_cycles = 1, jump_cycles = 3, converge_cycles = 6, yield_cycles = 44;
  std::uint32_t indirect_cycles = 29, switch_cycles = 1;
  bool early_skip = true;             // a branch whose guard no lane passes takes only kSkipCycles
  std::uint32_t switch_interval = 4;  // cycles between two changes of lanes among a scheduler's warps

  template <class Visit>
  void keys(Visit& visit) {
    visit("cache_bytes", cache_bytes, 1024, 1 << 22);
    visit("cache_ways", cache_ways, 2, 64);
    visit("scheduler_cache_bytes", scheduler_cache_bytes, 0, 1 << 20);
    visit("refill_cycles", refill_cycles, 1, 1000);
    visit("prefetch_lines", prefetch_lines, 0, 16);
    visit("operand_miss_cycles", operand_miss_cycles, 0, 1000);
    visit("early_skip", early_skip);
    visit("branch_cycles", branch_cycles, 0, 1000);
    visit("jump_cycles", jump_cycles, 0, 1000);
    visit("converge_cycles", converge_cycles, 0, 1000);
    visit("yield_cycles", yield_cycles, 0, 1000);
    visit("indirect_cycles", indirect_cycles, 0, 1000);
    visit("switch_cycles", switch_cycles, 0, 1000);
    visit("switch_interval", switch_interval, 0, 1000);
  }
};

enum class WarpPolicy : std::uint8_t {
  kRoundRobin,
  kGreedyThenOldest,
  kGreedyThenYoungest,
  kGreedyThenLeastRecent,
  kGreedyThenLeastYielded  // of the oldest block, the warp whose control bits said yield longest ago
};

struct IssueConfig {
  std::uint32_t schedulers = 4;
  WarpPolicy policy = WarpPolicy::kGreedyThenLeastYielded;
  std::uint32_t interval = 1;  // cycles between a scheduler's picks
  bool dual = false;           // a pick may issue the warp's next instruction too
  // Where the bypass does not reach, cycles added to a unit's latency: for a result that crosses to another
  // pipe, a predicate that becomes a guard, and a uniform register that the lanes read.
  std::uint32_t crossing_cycles = 1, guard_cycles = 9, uniform_cycles = 2;

  template <class Visit>
  void keys(Visit& visit) {
    visit("schedulers", schedulers, 1, 4);
    visit("policy", policy,
          {"round-robin", "greedy-then-oldest", "greedy-then-youngest", "greedy-then-least-recent",
           "greedy-then-least-yielded"});
    visit("interval", interval, 1, 32);
    visit("dual", dual);
    visit("crossing_cycles", crossing_cycles, 0, 100);
    visit("guard_cycles", guard_cycles, 0, 100);
    visit("uniform_cycles", uniform_cycles, 0, 100);
  }
};

struct RegisterFileConfig {
  std::uint32_t count = 65536;  // 32-bit registers
  std::uint32_t max_per_thread = 255;
  // Registers are handed out in multiples of `allocation_unit`, to each warp or to a whole block. Warps count
  // in multiples of `warp_unit`.
  std::uint32_t allocation_unit = 256;
  bool allocate_by_block = false;
  std::uint32_t warp_unit = 4;
  std::uint32_t banks = 2;  // for each scheduler; each takes one result a cycle
  std::uint32_t reads_per_bank = 1;
  // With dependency counters: a lone read of a bank may come this many cycles late, counting its own.
  std::uint32_t read_window = 3;

  template <class Visit>
  void keys(Visit& visit) {
    visit("count", count, 1024, 1 << 20);
    visit("max_per_thread", max_per_thread, 16, 255);
    visit("allocation_unit", allocation_unit, 1, 4096);
    visit("allocate_by_block", allocate_by_block);
    visit("warp_unit", warp_unit, 1, 8);
    visit("banks", banks, 1, 16);
    visit("reads_per_bank", reads_per_bank, 1, 16);
    visit("read_window", read_window, 1, 8);
  }
};

// How shared memory is handed out. Its banks belong to the LSU.
struct SharedAllocationConfig {
  std::uint32_t bytes = 233472;
  std::uint32_t max_block_bytes = 232448;
  std::uint32_t allocation_unit = 128;
  std::uint32_t reserved_bytes = 1024;  // that the driver takes for each block

  template <class Visit>
  void keys(Visit& visit) {
    visit("bytes", bytes, 1024, 1 << 18);
    visit("max_block_bytes", max_block_bytes, 0, 1 << 18);
    visit("allocation_unit", allocation_unit, 16, 4096);
    visit("reserved_bytes", reserved_bytes, 0, 4096);
  }
};

// The way to the LSU and back.
struct MemoryQueueConfig {
  std::uint32_t depth = 5;     // instructions for each scheduler
  std::uint32_t interval = 4;  // cycles between two that leave one queue, for each two registers read
  std::uint32_t shared_return_cycles = 10;  // from the banks to write-back, beside one for each wavefront
  std::uint32_t fence_cycles = 2;           // added once a fence's accesses are complete
  std::uint32_t fence_interval = 5;         // between the ends of two fences of a block's scope
  // From leaving the queue until a store lowers its read counter, if its data is in a register.
  std::uint32_t store_cycles = 13, shared_store_cycles = 6;
  std::uint32_t lsu_depth = 2;  // accesses that can wait for the LSU, with their operands
  // One warp gets a wavefront only in every so many cycles. Its accesses wait once it is owed `warp_backlog`.
  std::uint32_t warp_interval = 2, warp_backlog = 256;

  template <class Visit>
  void keys(Visit& visit) {
    visit("depth", depth, 1, 64);
    visit("interval", interval, 1, 64);
    visit("shared_return_cycles", shared_return_cycles, 0, 1000);
    visit("store_cycles", store_cycles, 0, 100);
    visit("shared_store_cycles", shared_store_cycles, 0, 100);
    visit("warp_interval", warp_interval, 1, 8);
    visit("lsu_depth", lsu_depth, 2, 128);
    visit("warp_backlog", warp_backlog, 0, 100000);
    visit("fence_cycles", fence_cycles, 0, 10000);
    visit("fence_interval", fence_interval, 0, 1000);
  }
};

struct ConstantCacheConfig {
  std::uint32_t bytes = 2048;
  std::uint32_t line_bytes = 64;
  std::uint32_t ways = 4;
  std::uint32_t latency = 28;  // from issue to a dependent issue, on a hit
  // Each distinct address takes the cache for `interval` cycles, and each but the first delays the load by
  // `replay_cycles`.
  std::uint32_t interval = 2, replay_cycles = 11;
  std::uint32_t miss_cycles = 26;  // for a miss to reach the next cache
  std::uint32_t depth = 16;        // loads that can wait, whose misses overlap

  template <class Visit>
  void keys(Visit& visit) {
    visit("bytes", bytes, 256, 1 << 20);
    visit("line_bytes", line_bytes, 32, 128);
    visit("ways", ways, 1, 64);
    visit("latency", latency, 8, 1000);
    visit("interval", interval, 1, 64);
    visit("replay_cycles", replay_cycles, 0, 1000);
    visit("miss_cycles", miss_cycles, 0, 1000);
    visit("depth", depth, 1, 64);
  }
};

struct ShuffleConfig {
  std::uint32_t latency = 26;
  // A reduction makes two trips, and a match one for each distinct value. Each trip after the first adds
  // `replay_cycles`.
  std::uint32_t replay_cycles = 11;
  std::uint32_t match_interval = 2;  // cycles for which a match's trip takes the network

  template <class Visit>
  void keys(Visit& visit) {
    visit("latency", latency, 7, 1000);
    visit("replay_cycles", replay_cycles, 0, 1000);
    visit("match_interval", match_interval, 1, 64);
  }
};

// Its cache belongs to the memory system.
struct TextureConfig {
  std::uint32_t depth = 32;  // instructions in flight
  // From the last texel's arrival to the result; more with floating-point coordinates, and more again with a
  // linear filter.
  std::uint32_t cycles = 69, sample_cycles = 25, filter_cycles = 7;
  std::uint32_t queue_cycles = 0;  // the least wait before filtering, which hides as much of a miss
  std::uint32_t fetch_interval = 4, sample_interval = 8;  // cycles for each warp, by index and by coordinates

  template <class Visit>
  void keys(Visit& visit) {
    visit("depth", depth, 1, 128);
    visit("cycles", cycles, 0, 10000);
    visit("sample_cycles", sample_cycles, 0, 10000);
    visit("filter_cycles", filter_cycles, 0, 10000);
    visit("queue_cycles", queue_cycles, 0, 10000);
    visit("fetch_interval", fetch_interval, 1, 1000);
    visit("sample_interval", sample_interval, 1, 1000);
  }
};

struct BarrierConfig {
  std::uint32_t latency = 14;         // from a lone warp's barrier to its next issue
  std::uint32_t interval = 2;         // cycles for each warp that arrives
  std::uint32_t result_latency = 36;  // of reading what a reducing barrier gave
  bool defers = true;                 // a waiting warp still runs the arithmetic that follows its barrier

  template <class Visit>
  void keys(Visit& visit) {
    visit("latency", latency, 7, 1000);
    visit("interval", interval, 1, 64);
    visit("result_latency", result_latency, 5, 1000);
    visit("defers", defers);
  }
};

// Where NVIDIA's compiler treats generations differently, and ours follows it.
struct CompilerConfig {
  std::uint32_t reserved_registers = 3;  // of each thread, which the instruction scheduler leaves free
  bool aggregate_atomics = true;         // one lane applies an integer atomic for all that share its address
  bool adds_as_moves = true;             // simple additions and shifts run on the unit `move`
  bool pair_zeros = true;                // one instruction clears two registers

  template <class Visit>
  void keys(Visit& visit) {
    visit("reserved_registers", reserved_registers, 0, 4);
    visit("aggregate_atomics", aggregate_atomics);
    visit("adds_as_moves", adds_as_moves);
    visit("pair_zeros", pair_zeros);
  }
};

// What keeps an instruction from using a register too early.
enum class DependenceMode : std::uint8_t {
  kScoreboard,  // the hardware, with a bit for each register
  kCounters,    // the assembler, with stall counts and dependency counters
};

struct SmConfig {
  std::uint32_t max_warps = 64;
  std::uint32_t max_blocks = 32;
  Divergence divergence = Divergence::kIndependent;
  DependenceMode dependences = DependenceMode::kScoreboard;
  bool hazard_check = true;        // false breaks the scoreboard, to show what it is for
  bool native_multiply = true;     // false: 32-bit products are built from 24-bit ones
  bool narrow_addresses = false;   // one register holds a global address
  bool constant_operands = false;  // arithmetic reads the constant bank directly
  bool sfu_multiplies = false;     // the SFUs take an FP32 multiply when the lanes are busy

  CompilerConfig compiler;
  FetchConfig fetch;
  IssueConfig issue;
  RegisterFileConfig registers;
  SharedAllocationConfig shared_memory;
  MemoryQueueConfig memory_queue;
  ConstantCacheConfig constant_cache;
  TextureConfig texture;
  BarrierConfig barrier;

  UnitConfig integer{4, 16, {Pipe::kInteger}};
  UnitConfig multiply{4, 16, {Pipe::kHeavy}};
  UnitConfig float32{4, 16, {Pipe::kLight, Pipe::kHeavy}};
  UnitConfig float16{8, 16, {Pipe::kFloat64, Pipe::kHeavy}};
  UnitConfig move{4, 16, {Pipe::kHeavy, Pipe::kInteger}};
  UnitConfig uniform{4, 16, {Pipe::kUniform}};
  UnitConfig float64{8, 16, {Pipe::kFloat64}};
  UnitConfig special{17, 4, {Pipe::kSpecial}};
  UnitConfig system{24, 4, {Pipe::kOther}};
  TensorConfig tensor;
  WarpgroupConfig warpgroup;
  MbarrierConfig mbarrier;
  TmaConfig tma;
  ClusterPortConfig cluster;
  ShuffleConfig shuffle;
  // Cycles between two control instructions of a scheduler. Those that set or meet a reconvergence point, and
  // those that yield or have their target in a register, take the pipe "other" if they have an interval.
  std::uint32_t control_interval = 2, converge_interval = 4, indirect_interval = 16;
  std::uint32_t uniform_system_cycles = 12;  // added to `system.latency` for a result in a uniform register
  std::uint32_t shortest_sleep_ns = 35;

  bool has_counters() const { return dependences == DependenceMode::kCounters; }
  // Null for a unit that has no pipe of lanes, or is described otherwise.
  const UnitConfig* lanes_of(Unit unit) const;
  // Throws InputError for values that cannot go together.
  void validate() const;

  template <class Visit>
  void keys(Visit& visit) {
    visit("max_warps", max_warps, 1, 64);
    visit("max_blocks", max_blocks, 1, 32);
    visit("divergence", divergence, {"lockstep", "independent"});
    visit("dependences", dependences, {"scoreboard", "counters"});
    visit("hazard_check", hazard_check);
    visit("native_multiply", native_multiply);
    visit("constant_operands", constant_operands);
    visit("narrow_addresses", narrow_addresses);
    visit("sfu_multiplies", sfu_multiplies);
    visit("control_interval", control_interval, 1, 64);
    visit("converge_interval", converge_interval, 0, 64);
    visit("indirect_interval", indirect_interval, 0, 64);
    visit("uniform_system_cycles", uniform_system_cycles, 0, 1000);
    visit("shortest_sleep_ns", shortest_sleep_ns, 0, 1000000);
    visit("fetch", fetch);
    visit("issue", issue);
    visit("registers", registers);
    visit("shared_memory", shared_memory);
    visit("memory_queue", memory_queue);
    visit("constant_cache", constant_cache);
    visit("texture", texture);
    visit("barrier", barrier);
    visit("integer", integer);
    visit("multiply", multiply);
    visit("float32", float32);
    visit("float16", float16);
    visit("move", move);
    visit("uniform", uniform);
    visit("float64", float64);
    visit("special", special);
    visit("system", system);
    visit("tensor", tensor);
    visit("warpgroup", warpgroup);
    visit("mbarrier", mbarrier);
    visit("tma", tma);
    visit("cluster", cluster);
    visit("shuffle", shuffle);
    visit("compiler", compiler);
  }
};

}  // namespace heddle
