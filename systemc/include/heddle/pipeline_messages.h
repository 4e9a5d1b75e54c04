#pragma once

// The bundles that carry an instruction through an SM, from fetch to write-back. A pc counts instructions.

#include <array>
#include <cstdint>

#include "heddle/block_messages.h"
#include "heddle/pipe.h"

namespace heddle {

inline constexpr unsigned kMaxIssues = 2 * kMaxSchedulers;
// Instructions that a warp's buffer holds, and that one fetch brings.
inline constexpr unsigned kBufferDepth = 8, kFetchWidth = 4;
inline constexpr unsigned kSourceRows = 12, kResultRows = 4;
inline constexpr unsigned kOperandRows = kSourceRows + 1;  // a sparse matrix product has one more
// The register file reads the operands a, b and c, each from two banks at most.
inline constexpr unsigned kOperandSlots = 3, kBankReads = 2 * kOperandSlots;
inline constexpr unsigned kDependencyCounters = 6;  // of each warp
inline constexpr std::uint16_t kNoRow = (1 << kRowBits) - 1;
// A result's row number of kPredicateSets + m stands for those of P0 to P6 that have a bit in m, which is not
// 0.
inline constexpr std::uint16_t kPredicateSets = 383;

// An instruction as it lies in memory, low half first.
using MachineWord = std::array<std::uint64_t, 2>;
// The words of the constant bank that an instruction reads, in the order in which it first names them.
using ConstantWords = std::array<std::uint32_t, 2>;

// Instructions that follow each other in one line of memory.
struct FetchGroup {
  std::uint8_t warp = 0;
  std::uint8_t count = 0;
  std::uint32_t pc = 0;
  LaneMask active = 0;
  std::array<MachineWord, kFetchWidth> words{};
  std::array<ConstantWords, kFetchWidth> constants{};

  static constexpr void fields(auto& self, auto visit) {
    visit("warp", self.warp, kWarpBits), visit("count", self.count, 3), visit("pc", self.pc);
    visit("active", self.active), visit("words", self.words), visit("constants", self.constants);
  }
};

// Where a result comes from, and so what an instruction that needs it waits for.
enum class ResultKind : std::uint8_t { kNone, kArithmetic, kShortMemory, kLongMemory };
template <>
inline constexpr auto kValueNames<ResultKind> =
    std::to_array<std::string_view>({"none", "arithmetic", "short_memory", "long_memory"});

template <std::size_t Count>
constexpr std::array<std::uint16_t, Count> no_rows() {
  std::array<std::uint16_t, Count> rows{};
  rows.fill(kNoRow);
  return rows;
}

// What the scoreboard needs to know of an instruction.
struct Dependences {
  std::uint16_t guard = kNoRow;
  std::array<std::uint16_t, kSourceRows> sources = no_rows<kSourceRows>();
  std::array<std::uint16_t, kResultRows> results = no_rows<kResultRows>();
  ResultKind kind = ResultKind::kArithmetic;
  bool reads_late = false;        // it reads its sources when it leaves the memory queue, not at issue
  bool has_result = true;         // it will be retired, even if it writes no row
  bool after_late_reads = false;  // it waits until the warp has no late read to make
  std::uint8_t spare = 0;

  static constexpr void fields(auto& self, auto visit) {
    visit("guard", self.guard, kRowBits), visit("sources", self.sources, kRowBits);
    visit("results", self.results, kRowBits), visit("kind", self.kind), visit("reads_late", self.reads_late);
    visit("has_result", self.has_result), visit("after_late_reads", self.after_late_reads);
    visit("spare", self.spare, 2);
  }
};

// What an instruction does with its warp's dependency counters. Each field has a bit for each counter.
struct CounterUse {
  std::uint8_t waits = 0;  // it is ready only when these are zero
  std::uint8_t write = 0;  // it raises this one until it is retired
  std::uint8_t read = 0;   // and this one until its late read

  static constexpr void fields(auto& self, auto visit) {
    visit("waits", self.waits, kDependencyCounters), visit("write", self.write, kDependencyCounters);
    visit("read", self.read, kDependencyCounters);
  }
};

// Where the register file sends an instruction. Those up to kTensor have a fixed latency.
enum class Route : std::uint8_t {
  kLanes,
  kSfu,
  kFloat64,
  kTensor,
  kBranchUnit,
  kBarrierUnit,
  kMemoryQueue,
  kWarpgroup
};
template <>
inline constexpr auto kValueNames<Route> = std::to_array<std::string_view>(
    {"lanes", "sfu", "fp64", "tensor", "branch_unit", "barrier", "memory_queue", "warpgroup"});

// Why a warp cannot issue.
enum class Stall : std::uint8_t {
  kNone,         // it can: it issues, or another warp is chosen
  kIdle,         // the slot holds no warp
  kFetch,        // its next instruction has not arrived
  kBranch,       // a control instruction is being resolved
  kDependency,   // an operand is on its way from an arithmetic unit
  kShortMemory,  // from shared or constant memory, or a shuffle
  kLongMemory,   // from global or local memory, or a texture
  kUnitBusy,     // the lanes that it needs are taken
  kMemoryQueue,  // the queue of the memory instructions is full
  kBarrier,
  kFence,  // a fence, or a wait for asynchronous copies
  kSleep,
  kWarpgroup,  // asynchronous matrix products
  kCluster,    // the barrier of its cluster, or the grids on which its own depends
};
template <>
inline constexpr auto kValueNames<Stall> = std::to_array<std::string_view>(
    {"ready", "idle", "fetch", "branch", "dependency", "short_memory", "long_memory", "unit_busy",
     "memory_queue", "barrier", "fence", "sleep", "warpgroup", "cluster"});

template <>
inline constexpr auto kValueNames<Pipe> =
    std::to_array<std::string_view>({"integer", "heavy", "light", "uniform", "float64", "special", "tensor",
                                     "control", "other", "memory_queue"});

// The registers of one operand that lie in one bank.
struct BankRead {
  std::uint8_t count = 0;
  std::uint8_t bank = 0;
  std::uint8_t first = 0;  // the register by which the reuse cache knows them

  static constexpr void fields(auto& self, auto visit) {
    visit("count", self.count, 2), visit("bank", self.bank, 4), visit("first", self.first);
  }
};

// What decode makes of an instruction word. The units take the opcode, modifiers and immediates from `word`.
struct MicroOp {
  MachineWord word{};
  RegisterWindow window;
  Dependences rows;
  Route route = Route::kLanes;
  Stall holds = Stall::kNone;     // fetch has stopped after it, and the warp waits for this reason
  std::array<Pipe, 2> pipes{};    // it takes the first of these that is free
  std::uint16_t pipe_cycles = 1;  // for which it holds its pipe, or the head of its queue
  std::uint16_t unit_cycles = 0;  // from its arrival at an arithmetic unit until the result leaves
  std::uint8_t issue_cycles = 1;  // without counters, more if its operands conflict in the banks
  // It issues no sooner than `forward_cycles` after the instruction `forward_distance` places before it.
  std::uint8_t forward_distance = 0;
  std::uint16_t forward_cycles = 0;
  CounterUse counters;            // all zero, unless sm.dependences is "counters"
  std::uint8_t stall_cycles = 0;  // the least cycles from its issue to the warp's next; likewise
  bool yields = false;            // the warp loses its rank; likewise
  std::uint8_t reuse = 0;         // a bit for each operand that the reuse cache is to keep; likewise
  std::array<BankRead, kBankReads> reads{};  // two for each operand; likewise

  static constexpr void fields(auto& self, auto visit) {
    visit("word", self.word), visit("window", self.window), visit("rows", self.rows);
    visit("route", self.route), visit("holds", self.holds), visit("pipes", self.pipes);
    visit("pipe_cycles", self.pipe_cycles), visit("unit_cycles", self.unit_cycles);
    visit("issue_cycles", self.issue_cycles, 5), visit("forward_distance", self.forward_distance, 5);
    visit("forward_cycles", self.forward_cycles, 12), visit("counters", self.counters);
    visit("stall_cycles", self.stall_cycles, 4), visit("yields", self.yields);
    visit("reuse", self.reuse, kOperandSlots), visit("reads", self.reads);
  }
};

// A FetchGroup after decode, for a warp's buffer.
struct DecodeGroup {
  std::uint8_t warp = 0;
  std::uint8_t count = 0;
  std::uint32_t pc = 0;
  LaneMask active = 0;
  std::array<MicroOp, kFetchWidth> ops{};
  std::array<ConstantWords, kFetchWidth> constants{};

  static constexpr void fields(auto& self, auto visit) {
    visit("warp", self.warp, kWarpBits), visit("count", self.count, 3), visit("pc", self.pc);
    visit("active", self.active), visit("ops", self.ops), visit("constants", self.constants);
  }
};

// The warps whose next instruction, or next two, have just become free of hazards, and those that the
// scoreboard holds for the sake of memory. It is sent only when it has news.
struct ReadyWarps {
  WarpMask first = 0, second = 0;
  WarpMask short_waits = 0, long_waits = 0;
  bool pause = false;  // nothing may issue in this cycle, since a result is later than its stall count allows

  bool operator==(const ReadyWarps&) const = default;

  static constexpr void fields(auto& self, auto visit) {
    visit("first", self.first), visit("second", self.second);
    visit("short_waits", self.short_waits), visit("long_waits", self.long_waits), visit("pause", self.pause);
  }
};

// One instruction of one warp, before its operands are read.
struct Issued {
  std::uint8_t warp = 0;
  std::uint32_t pc = 0;
  std::uint32_t serial = 0;  // counts the SM's instructions as they issue
  LaneMask lanes = 0;        // at issue the active lanes; after the register file, those that pass the guard
  MicroOp op;
  ConstantWords constants{};

  static constexpr void fields(auto& self, auto visit) {
    visit("warp", self.warp, kWarpBits), visit("pc", self.pc), visit("serial", self.serial);
    visit("lanes", self.lanes), visit("op", self.op), visit("constants", self.constants);
  }
};

// The same with a row of values for each source operand.
struct Operation {
  std::uint8_t warp = 0;
  std::uint32_t pc = 0, serial = 0;
  LaneMask lanes = 0;
  MicroOp op;
  std::array<Row, kOperandRows> sources{};

  static constexpr void fields(auto& self, auto visit) {
    visit("warp", self.warp, kWarpBits), visit("pc", self.pc), visit("serial", self.serial);
    visit("lanes", self.lanes), visit("op", self.op), visit("sources", self.sources);
  }
};

// What an instruction writes back. A store has a result too, with no values.
struct Result {
  std::uint8_t warp = 0;
  std::uint32_t pc = 0, serial = 0;
  LaneMask lanes = 0;
  std::uint8_t count = 0;  // of `rows`; one that is kNoRow takes a write port, and is dropped
  std::array<std::uint16_t, kResultRows> rows = no_rows<kResultRows>();
  bool has_values = false;
  std::array<Row, kResultRows> values{};
  std::uint8_t counter = 0;  // its op.counters.write

  static constexpr void fields(auto& self, auto visit) {
    visit("warp", self.warp, kWarpBits), visit("pc", self.pc), visit("serial", self.serial);
    visit("lanes", self.lanes), visit("count", self.count, 3), visit("rows", self.rows, kRowBits);
    visit("has_values", self.has_values), visit("values", self.values);
    visit("counter", self.counter, kDependencyCounters);
  }
};

// Tells the scoreboard that an instruction which issues in the next cycle would read these rows' new values.
struct Retire {
  std::uint8_t warp = 0;
  std::array<std::uint16_t, kResultRows> rows = no_rows<kResultRows>();
  std::uint8_t counter = 0;  // its op.counters.write
  bool backlog = false;      // in an arithmetic unit's last slot: further results are due, and must wait

  static constexpr void fields(auto& self, auto visit) {
    visit("warp", self.warp, kWarpBits), visit("rows", self.rows, kRowBits);
    visit("counter", self.counter, kDependencyCounters), visit("backlog", self.backlog);
  }
};

enum class StepAction : std::uint8_t {
  kBranch,
  kBranchIndirect,
  kCall,
  kReturn,
  kExit,
  kPush,  // the active lanes will reconverge at `target`
  kPop,   // waits at a reconvergence point for the other lanes of its push
  kYield,
  kWarpSync,
  kBarrier,
  kCollectiveSync,
  kCollectiveEnd,
  kConverge,  // a pop after which the lanes stay in all other reconvergence points
  kBreak,     // the reconvergence point at `target` no longer waits for these lanes
};
template <>
inline constexpr auto kValueNames<StepAction> = std::to_array<std::string_view>(
    {"branch", "branch_indirect", "call", "return", "exit", "push", "pop", "yield", "warp_sync", "barrier",
     "collective_sync", "collective_end", "converge", "break"});

// A control instruction that the running path of a warp has executed.
struct WarpStep {
  std::uint8_t warp = 0;
  StepAction action = StepAction::kBranch;
  // An indirect jump or a warp sync is one step for each distinct target. Only the last moves the path on.
  bool last = true;
  std::uint32_t pc = 0;
  std::uint32_t target = 0;  // for a warp sync, the lanes to wait for
  LaneMask lanes = 0;        // the running lanes that pass the guard and share this target

  static constexpr void fields(auto& self, auto visit) {
    visit("warp", self.warp, kWarpBits), visit("action", self.action), visit("last", self.last);
    visit("pc", self.pc), visit("target", self.target), visit("lanes", self.lanes);
  }
};

// What fetch hears of an instruction that has issued.
struct IssueNews {
  std::uint8_t warp = 0;
  bool skipped = false;  // it is a branch that no lane takes, or else arithmetic that follows a barrier

  static constexpr void fields(auto& self, auto visit) {
    visit("warp", self.warp, kWarpBits), visit("skipped", self.skipped);
  }
};

// Where a warp goes on after a control instruction, and with which lanes: none if it has ended or is stuck.
struct Redirect {
  std::uint32_t pc = 0;
  LaneMask active = 0;
  std::uint8_t warp = 0;
  bool at_barrier = false;
  bool exited = false;

  static constexpr void fields(auto& self, auto visit) {
    visit("pc", self.pc), visit("active", self.active), visit("warp", self.warp, kWarpBits);
    visit("at_barrier", self.at_barrier), visit("exited", self.exited);
  }
};

// kArrive does not wait. The last three also reduce a predicate over the threads.
enum class BarrierKind : std::uint8_t { kSync, kArrive, kCount, kAll, kAny };
template <>
inline constexpr auto kValueNames<BarrierKind> =
    std::to_array<std::string_view>({"sync", "arrive", "count", "all", "any"});

// What some lanes of a warp bring to a barrier. The sync stack says when the whole warp is there.
struct BarrierRequest {
  std::uint32_t threads = 0;  // 0 for the whole block
  BarrierKind kind = BarrierKind::kSync;
  std::uint8_t warp = 0;
  std::uint8_t barrier = 0;
  std::uint8_t true_votes = 0, false_votes = 0;

  static constexpr void fields(auto& self, auto visit) {
    visit("threads", self.threads), visit("kind", self.kind), visit("warp", self.warp, kWarpBits);
    visit("barrier", self.barrier, 4), visit("true_votes", self.true_votes, 6);
    visit("false_votes", self.false_votes, 6);
  }
};

}  // namespace heddle
