#pragma once

#include "systemc/kernel/delay_line.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

// Executes control instructions. It checks their operands, turns them into steps for the branch-sync stack
// and requests for the barrier unit, times sleeps and raises traps.
class BranchUnit : public SmBlock {
 public:
  WarpStartBus::In start_i{this, "start_i"};
  OperationBus::In operation_i{this, "operation_i"};
  WarpStepBus::Out step_o{this, "step_o"};
  BarrierRequestBus::Out barrier_o{this, "barrier_o"};
  WarpsBus::Out resume_o{this, "resume_o"};

  BranchUnit(const sc_core::sc_module_name& name, SmContext& context) : SmBlock(name, context) {}

  void show(SignalSink& sink) const override { sink.bits("queued_steps", 16, steps_.size()); }

 private:
  void tick() override;
  void execute(const Operation& operation);
  void queue_steps(const Operation& operation);
  void request_barrier(const Operation& operation);
  void sleep(const Operation& operation);

  DelayLine<WarpStep> steps_;
  DelayLine<std::uint8_t> sleepers_;
  PerWarp<WarpIdentity> identities_;
};

}  // namespace heddle
