#pragma once

// The bundles between the command processor and the dispatcher.

#include <cstdint>

#include "heddle/block_messages.h"

namespace heddle {

enum class GridCommandKind : std::uint8_t { kStart, kPreempt, kResume };
template <>
inline constexpr auto kValueNames<GridCommandKind> =
    std::to_array<std::string_view>({"start", "preempt", "resume"});

struct GridCommand {
  GridCommandKind kind = GridCommandKind::kStart;
  std::int32_t priority = 0;  // the lowest goes first
  std::array<std::uint32_t, 3> grid{1, 1, 1};
  bool has_carveout = false;
  std::uint8_t carveout_percent = 0;  // of an SM's shared memory, that the launch asks for
  bool has_cluster = false;
  std::array<std::uint8_t, 3> cluster{1, 1, 1};
  bool knows_clusters = false;   // or else its blocks are placed together, but each is told that it is alone
  bool reports_trigger = false;  // see GridEnd
  std::uint64_t awaited = 0;     // the launch that it waits for, if `kernel` awaits grids
  KernelDescriptor kernel;
  KernelDescriptor save, restore;  // the routines to preempt with

  static constexpr void fields(auto& self, auto visit) {
    visit("kind", self.kind), visit("priority", self.priority), visit("grid", self.grid, 32);
    visit("has_carveout", self.has_carveout), visit("carveout_percent", self.carveout_percent, 7);
    visit("has_cluster", self.has_cluster), visit("cluster", self.cluster, 5),
        visit("knows_clusters", self.knows_clusters);
    visit("reports_trigger", self.reports_trigger), visit("awaited", self.awaited);
    visit("kernel", self.kernel), visit("save", self.save), visit("restore", self.restore);
  }
};

// How far a grid has come.
struct GridStatus {
  std::uint64_t launch = 0;
  std::uint64_t blocks_done = 0;
  std::uint32_t resident_warps = 0;
  std::uint32_t sms_used = 0;
  // For how long an SM has held blocks of the grid: the longest, and the sum over the SMs.
  std::uint64_t busiest_cycles = 0, active_cycles = 0;

  static constexpr void fields(auto& self, auto visit) {
    visit("launch", self.launch), visit("blocks_done", self.blocks_done);
    visit("resident_warps", self.resident_warps), visit("sms_used", self.sms_used);
    visit("busiest_cycles", self.busiest_cycles), visit("active_cycles", self.active_cycles);
  }
};

// A grid has left the SMs, and all that it wrote has reached the L2.
struct GridEnd {
  GridStatus status;
  bool preempted = false;  // otherwise it is finished
  bool triggered = false;  // no end after all: each block has let dependent grids start, or has ended

  static constexpr void fields(auto& self, auto visit) {
    visit("status", self.status), visit("preempted", self.preempted), visit("triggered", self.triggered);
  }
};

struct SmFault {
  std::uint16_t sm = 0;
  FaultReport report;

  static constexpr void fields(auto& self, auto visit) { visit("sm", self.sm), visit("report", self.report); }
};

}  // namespace heddle
