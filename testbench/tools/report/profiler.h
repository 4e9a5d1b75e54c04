#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "systemc/trace/trace_gate.h"
#include "testbench/tools/report/access_shape.h"
#include "testbench/tools/report/awaited_loads.h"
#include "testbench/tools/report/hot_lines.h"
#include "testbench/tools/report/warp_timeline.h"

namespace heddle {

// Which warp did something, and when in its launch.
struct Occasion {
  Cycle cycle = 0;
  unsigned sm = 0, slot = 0;
  Dim3 block;
  unsigned warp_in_block = 0;
};

struct AccessSample {
  Occasion occasion;
  AccessLayout layout;
  unsigned sectors = 0, wavefronts = 0;
  std::uint32_t serial = 0;
};

// A warp's paths after a control instruction.
struct BranchSample {
  Occasion occasion;
  LaneMask before = 0, after = 0;
  bool split = false;  // the lanes of `before` went different ways
  std::uint32_t next_pc = 0;
  std::vector<PathTable::Entry> entries;
};

// One machine instruction, over all the SMs.
struct InstructionProfile {
  std::uint64_t executions = 0;
  std::uint64_t unread = 0;                           // of those, the ones whose guard has not been read yet
  std::uint64_t active_lanes = 0, working_lanes = 0;  // the second are those that passed its guard
  std::uint64_t requests = 0, sectors = 0, least_sectors = 0;      // of the accesses that the LSU has served
  std::uint64_t lines = 0, same_word_sectors = 0;                  // see AccessCost
  std::uint64_t wavefronts = 0, replays = 0, same_word_turns = 0;  // each is a part of the one before
  std::uint64_t splits = 0;                                        // times that it parted a warp's lanes
  std::uint64_t awaited = 0;   // cycles for which warps waited for what it loads or copies
  std::uint64_t stranded = 0;  // warps that still waited to issue it when the launch was stopped
  StateCycles cycles{};        // that warps spent at it
  std::uint64_t accesses_seen = 0;
  std::vector<AccessSample> accesses;
  std::vector<BranchSample> branches;
};

struct LaunchProfile {
  LaunchStats stats;
  std::shared_ptr<const Kernel> kernel;
  std::vector<InstructionProfile> instructions;
  std::optional<WarpTimeline> timeline;
  HotLines hot_lines;
};

// Gathers a profile of each launch that the gate selects. Its memory does not grow with a launch's length.
class Profiler final : public DeviceObserver, public SmObserver {
 public:
  // Asked as a launch starts: how many events its timeline may hold, or nothing to pass it over.
  using Allowance = std::function<std::optional<std::size_t>(const Launch&)>;
  using Receiver = std::function<void(const LaunchProfile&)>;

  Profiler(const TraceGate& gate, const GpuConfig& config, Allowance allowance, Receiver receiver);

  // Hands over the launches that still run.
  void stop(Cycle now);

  void launch_started(const LaunchStats& stats, const Launch& launch) override;
  void launch_finished(const LaunchStats& stats) override;
  void warp_started(Cycle cycle, const WarpIdentity& identity) override;
  void warp_finished(Cycle cycle, std::uint32_t sm, std::uint32_t warp_slot) override;
  void stalled(Cycle cycle, std::uint32_t sm, std::uint32_t warp_slot, std::uint32_t pc,
               Stall reason) override;
  void issued(const InstructionEvent& event) override;
  void operands_read(const InstructionEvent& event) override;
  void written_back(const InstructionEvent& event) override;
  void accessed(const InstructionEvent& event, const LaneAddresses& addresses) override;
  void served(const InstructionEvent& event, unsigned sectors, unsigned wavefronts) override;
  void replayed(const InstructionEvent& event, unsigned wavefronts) override;
  void branched(Cycle cycle, std::uint32_t sm, std::uint32_t warp_slot, std::uint32_t pc,
                const PathTable& paths) override;

 private:
  struct Warp {
    LaunchProfile* launch = nullptr;
    WarpTimeline* timeline = nullptr;  // if this is its SM
    bool running = false;
    Occasion identity;
    Cycle since = 0;  // in the launch, as are all cycles below
    std::uint32_t pc = 0;
    unsigned state = 0;
    LaneMask active = 0;
    AwaitedLoads loads;
    std::vector<std::pair<std::uint32_t, AccessCost>> unserved;  // by serial number
  };

  Warp& warp_at(unsigned sm, unsigned slot) { return warps_[sm * slots_ + slot]; }
  // Null if the instruction's launch is not profiled.
  InstructionProfile* profile_of(const InstructionEvent& event);
  WarpTimeline::Issue* issue_of(const InstructionEvent& event);
  std::uint32_t age(const WarpTimeline::Issue& issue, const InstructionEvent& event);
  static void spend_until(Warp& warp, Cycle cycle);
  static void retire(Warp& warp, Cycle cycle);
  void hand_over(LaunchProfile& launch, Cycle now);

  const TraceGate& gate_;
  Allowance allowance_;
  Receiver receiver_;
  unsigned slots_;
  LsuConfig lsu_;
  L2Config l2_;
  std::vector<Warp> warps_;
  std::map<std::uint64_t, std::pair<LaunchProfile, std::size_t>> launches_;  // each with its allowance
};

}  // namespace heddle
