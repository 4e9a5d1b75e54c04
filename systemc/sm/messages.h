#pragma once

// What travels between the blocks of an SM, and the channels that carry it.

#include <array>
#include <cstdint>

#include "isa/machine/operands.h"
#include "isa/machine/path_table.h"
#include "systemc/kernel/bus.h"
#include "systemc/kernel/fifo.h"
#include "systemc/sm/block_messages.h"
#include "systemc/sm/decoder.h"

namespace heddle {

inline constexpr unsigned kMaxIssues = 2 * kMaxSchedulers;
// Instructions that a warp's buffer holds, and that one fetch brings.
inline constexpr unsigned kBufferDepth = 8, kFetchWidth = 4;

struct WarpStart {
  WarpIdentity identity;
  const Decoded* code = nullptr;
  LaneMask lanes = 0;
  std::uint32_t shared_base = 0;
  std::uint8_t block_slot = 0;
  StartKind kind = StartKind::kFresh;
  bool first = true, last = true;  // of its block's warps

  unsigned warp() const { return identity.warp_slot; }
  void fields(auto visit) const { visit("warp", identity.warp_slot), visit("lanes", lanes); }
};
using WarpStartBus = Bus<WarpStart>;

// Some warps, for whom the port's name says what has happened.
struct Warps {
  WarpMask warps = 0;

  void fields(auto visit) const { visit("warps", warps); }
};
using WarpsBus = Bus<Warps, 5>;

inline std::span<const Warps> read_if_bound(const WarpsBus::In& port) {
  return port.bound() ? port.read() : std::span<const Warps>();
}

// The SM has begun to hold blocks, or has ceased to.
struct Activity {
  bool active = false;

  void fields(auto visit) const { visit("active", active); }
};

// Instructions that follow each other, for a warp's buffer.
struct Fetched {
  const Decoded* first = nullptr;
  LaneMask active = 0;
  std::uint8_t warp = 0;
  std::uint8_t count = 0;

  void fields(auto visit) const {
    visit("warp", warp), visit("pc", first != nullptr ? first->pc : 0), visit("count", count);
  }
};
using FetchedBus = Bus<Fetched, kMaxSchedulers>;

// The warps whose next instruction, or next two, the scoreboard has just cleared, and those that it holds for
// the sake of memory.
struct Clearance {
  WarpMask first = 0, second = 0;
  WarpMask short_waits = 0, long_waits = 0;

  bool operator==(const Clearance&) const = default;
  void fields(auto visit) const {
    visit("first", first), visit("second", second);
    visit("short_waits", short_waits), visit("long_waits", long_waits);
  }
};

// An instruction's operand and result values. Whoever holds the Operation owns them.
struct LaneData {
  std::array<Row, kMaxResults> results;
  std::array<Row, kMaxSources> sources;
};

// One instruction of one warp, from issue to write-back.
struct Operation {
  const Decoded* decoded = nullptr;
  LaneData* data = nullptr;  // null until its operands are read, and for a result with no values
  LaneMask lanes = 0;        // at issue the active lanes; after the register file, those that pass the guard
  std::uint32_t serial = 0;
  std::uint8_t warp = 0;

  const Instruction& instruction() const { return *decoded->instruction; }
  void compute() const {
    if (data == nullptr) return;
    instruction().function(data->sources.data(), data->results.data(), instruction().modifiers, lanes);
  }
  void fields(auto visit) const {
    visit("warp", warp), visit("pc", decoded != nullptr ? decoded->pc : 0);
    visit("instruction", decoded != nullptr ? decoded->text() : ""), visit("lanes", lanes);
  }
};
using OperationBus = Bus<Operation, kMaxIssues>;

// In a cycle the lanes send up to kMaxIssues results, the three other arithmetic units up to kUnitResults
// each, and the shuffle unit one.
inline constexpr unsigned kUnitResults = kMaxSchedulers;
inline constexpr unsigned kMaxEarlyResults = kMaxIssues + 3 * kUnitResults + 1;
// Results of a fixed latency, two cycles before the register file needs them.
using EarlyResultBus = Bus<Operation, kMaxEarlyResults>;
// Results that must win a write port: up to two from each of the units that have no fixed latency.
using LateResultBus = Bus<Operation, 16>;
using GrantBus = Bus<Operation, kMaxSchedulers>;
using WriteBus = Bus<Operation, kMaxEarlyResults + kMaxSchedulers>;

// The stack takes one step in a cycle for each bank of warps.
inline constexpr unsigned kStackBanks = 4;

struct WarpStep {
  ControlStep step;
  std::uint8_t warp = 0;

  void fields(auto visit) const {
    visit("warp", warp), visit("pc", step.pc), visit("target", step.target), visit("lanes", step.lanes);
  }
};
using WarpStepBus = Bus<WarpStep, kStackBanks>;

// Where a warp goes on after a control instruction, and with which lanes: none if it has ended or is stuck.
struct Redirect {
  std::uint32_t pc = 0;
  LaneMask active = 0;
  std::uint8_t warp = 0;
  bool at_barrier = false;
  bool exited = false;

  bool operator==(const Redirect&) const = default;
  void fields(auto visit) const {
    visit("warp", warp), visit("pc", pc), visit("active", active);
    visit("at_barrier", at_barrier), visit("exited", exited);
  }
};
using RedirectBus = Bus<Redirect, kStackBanks>;

// What some lanes of a warp bring to a barrier. The stack says when the whole warp is there.
struct BarrierRequest {
  std::uint32_t threads = 0;  // 0 for the whole block
  BarrierMode mode = BarrierMode::kSync;
  std::uint8_t warp = 0;
  std::uint8_t barrier = 0;
  std::uint8_t true_votes = 0, false_votes = 0;

  void fields(auto visit) const { visit("warp", warp), visit("barrier", barrier), visit("threads", threads); }
};
using BarrierRequestBus = Bus<BarrierRequest, kMaxIssues>;

}  // namespace heddle
