#pragma once

#include <cstdint>

#include "systemc/chip/context_routines.h"

namespace heddle {

// What the driver asks of the dispatcher.
struct GridCommand {
  enum class Kind : std::uint8_t { kStart, kPreempt, kResume };

  Kind kind = Kind::kStart;
  const Launch* launch = nullptr;
  std::int32_t priority = 0;                  // the lowest goes first
  const ContextRoutines* routines = nullptr;  // to preempt with; they must last as long as the grid

  void fields(auto visit) const { visit("kind", kind), visit("priority", priority); }
};

// How far a grid has come.
struct GridStatus {
  std::uint64_t launch = 0;
  std::uint64_t blocks_done = 0;
  std::uint32_t resident_warps = 0;
  std::uint32_t sms_used = 0;
  // For how long an SM has held blocks of the grid: the longest, and the sum over the SMs.
  std::uint64_t busiest_cycles = 0, active_cycles = 0;
};

// A grid has left the SMs, and all that it wrote has reached the L2.
struct GridEnd {
  GridStatus status;
  bool preempted = false;  // otherwise it is finished

  void fields(auto visit) const { visit("launch", status.launch), visit("preempted", preempted); }
};

}  // namespace heddle
