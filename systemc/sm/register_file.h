#pragma once

#include "systemc/kernel/per_launch.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

// Holds each warp's window of registers and predicates. In a cycle it first writes the results that have
// come, which is the bypass, and then reads operands and sends each instruction on to its unit.
//
// An instruction for the memory queue only has its guard read at issue. It comes back for its operands when
// it leaves the queue. Conflicts between the banks' reads are known at decode, and Issue leaves time for
// them.
class RegisterFile : public SmBlock {
 public:
  struct InstructionCounts {
    std::uint64_t warps = 0, threads = 0, enabled_threads = 0;
  };

  WarpStartBus::In start_i{this, "start_i"};
  WriteBus::In write_i{this, "write_i"};
  OperationBus::In issued_i{this, "issued_i"};
  // Indexed by Route.
  std::array<OperationBus::Out, kRouteCount> route_o{{{this, "lanes_o"},
                                                      {this, "sfu_o"},
                                                      {this, "fp64_o"},
                                                      {this, "tensor_o"},
                                                      {this, "branch_o"},
                                                      {this, "barrier_o"},
                                                      {this, "queue_o"}}};
  Fifo<Operation>::In late_i{this, "late_i"};
  Fifo<Operation>::Out late_o{this, "late_o"};
  WarpsBus::Out read_o{this, "read_o"};

  RegisterFile(const sc_core::sc_module_name& name, SmContext& context) : SmBlock(name, context) {
    ask_to_look_ahead();
  }

  const WarpIdentity& identity(unsigned warp) const { return windows_.peek(warp).identity; }
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;
  std::optional<InstructionCounts> take_counts(std::uint64_t launch) { return by_launch_.take(launch); }

 private:
  struct Window {
    std::vector<Row> rows;
    WarpIdentity identity;
  };

  void tick() override;
  bool look_ahead() const override;
  void count(const Operation& issued, LaneMask enabled);
  void read_operands(Operation& operation);
  void prefetch_sources(const Operation& operation) const;

  PerWarp<Window> windows_;
  std::uint64_t enabled_lanes_ = 0;
  std::array<Row*, kMaxWarps> rows_{};  // of each window
  std::array<std::uint64_t, kMaxWarps> launches_{};
  PerLaunch<InstructionCounts> by_launch_;
};

}  // namespace heddle
