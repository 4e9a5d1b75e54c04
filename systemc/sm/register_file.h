#pragma once

#include "systemc/kernel/delay_line.h"
#include "systemc/kernel/per_launch.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

struct InstructionCounts {
  std::uint64_t warps = 0, threads = 0, enabled_threads = 0;
};

class RegisterFileState {
 public:
  explicit RegisterFileState(const SmContext& context) : windows_(context) {}

 protected:
  struct Window {
    std::vector<Row> rows;
    WarpPlace place;
  };

  PerWarp<Window> windows_;
  std::uint64_t enabled_lanes_ = 0;
  WarpMask past_barrier_ = 0;           // they have issued only arithmetic since their last barrier
  std::array<Row*, kMaxWarps> rows_{};  // of each window
  std::array<std::uint16_t, kMaxWarps> first_predicates_{};
  std::array<std::uint64_t, kMaxWarps> launches_{};
  PerLaunch<InstructionCounts> by_launch_;
  std::array<std::uint8_t, kMaxWarps> queued_{};  // instructions in the memory queue
  std::vector<LightOperation> held_barriers_;
  DelayLine<std::uint8_t> late_reads_;  // the warps whose late reads have yet to end
  std::array<Cycle, kMaxWarps> last_read_ends_{};
};

// Holds each warp's window of registers and predicates. In a cycle it writes the results that have come,
// reads operands, and sends each instruction on to its unit.
//
// A move or a vote into a uniform register needs no unit: it is written at once, and goes on without lanes.
//
// An instruction for the memory queue only has its guard and a uniform operand read at issue. It comes back
// for its operands when it leaves the queue. A barrier waits here until its warp has none left in the queue.
// Issue books the banks' read ports.
//
// Since guards are read here, this is also the first block that can tell fetch of a branch that no lane
// takes.
class RegisterFile final : public SmUnit<RegisterFilePorts, RegisterFileState> {
 public:
  using SmUnit::SmUnit;

  void check_inputs() const override;
  void follow() override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;
  std::optional<InstructionCounts> take_counts(std::uint64_t launch) { return by_launch_.take(launch); }

 private:
  void tick() override;
  bool comes_after_reads(const LightResult& result) const;
  void write(const LightResult& result);
  void start(const WarpStart& start);
  void read_late(const LightIssued& issued);
  void serve_accumulators();
  void pass_barriers();
  void count(const LightIssued& issued, LaneMask enabled);
  std::uint32_t capture(const LightIssued& issued, LaneMask lanes) const;
  void tell_fetch(const LightIssued& issued, LaneMask lanes);
  void write_in_place(LightOperation& operation);
  void read_operands(const LightIssued& issued, LaneMask lanes, LightOperation& operation);

  // Indexed by Route. The memory queue takes no operands.
  std::array<Bus<LightOperation>::Out*, 8> units_o_{&lanes_o,  &sfu_o,     &fp64_o, &tensor_o,
                                                    &branch_o, &barrier_o, nullptr, &warpgroup_o};
};

}  // namespace heddle
