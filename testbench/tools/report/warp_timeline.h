#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "systemc/sm/observer.h"
#include "systemc/trace/selection.h"

namespace heddle {

// What a warp does in a cycle: a Stall, where kNone means that it was ready but not chosen, or it issues.
inline constexpr unsigned kIssuing = kStallCount;
inline constexpr unsigned kWarpStates = kStallCount + 1;
using StateCycles = std::array<std::uint64_t, kWarpStates>;

// One launch's warps on one SM, in bounded memory: every event of a first stretch of the window, and a coarse
// picture of the whole. Cycles count from the launch's start.
class WarpTimeline {
 public:
  struct Stay {
    unsigned slot;
    Cycle start, end;
    Dim3 block;
    unsigned warp_in_block;
  };
  struct Wait {
    Cycle start;
    std::uint32_t cycles, pc;
    std::uint8_t slot, state;
  };
  struct Issue {
    Cycle cycle;
    std::uint32_t serial, pc, slot;
    LaneMask active, working;
    std::uint32_t read = 0, accessed = 0, written = 0;  // cycles after the issue; 0 if it never was
    std::uint32_t sectors = 0, wavefronts = 0;
  };
  static constexpr unsigned kBuckets = 512;

  WarpTimeline(unsigned sm, unsigned slots, CycleWindow window, std::size_t max_events);

  void start(Cycle cycle, const WarpIdentity& warp);
  void finish(Cycle cycle, unsigned slot);
  void spend(unsigned slot, unsigned state, std::uint32_t pc, Cycle from, Cycle to);
  void issue(Cycle cycle, const InstructionEvent& event);
  // Null if that instruction was not kept.
  Issue* find(std::uint32_t serial);

  unsigned sm() const { return sm_; }
  unsigned slots() const { return slots_; }
  // The cycles for which the three lists are complete.
  const CycleWindow& detailed() const { return window_; }
  const std::vector<Stay>& stays() const { return stays_; }
  const std::vector<Wait>& waits() const { return waits_; }
  const std::vector<Issue>& issues() const { return issues_; }
  std::size_t events() const { return stays_.size() + waits_.size() + issues_.size(); }

  Cycle bucket_cycles() const { return Cycle{1} << shift_; }
  // Empty for a slot that was never used.
  const std::vector<StateCycles>& buckets(unsigned slot) const { return buckets_[slot]; }

 private:
  void coarsen();

  unsigned sm_, slots_;
  CycleWindow window_;
  std::size_t max_events_;
  std::vector<Stay> stays_;
  std::vector<Stay> residents_;  // by slot
  std::vector<Wait> waits_;
  std::vector<Issue> issues_;
  unsigned shift_ = 0;
  std::vector<std::vector<StateCycles>> buckets_;
};

}  // namespace heddle
