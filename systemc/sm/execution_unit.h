#pragma once

#include "systemc/kernel/delay_line.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

// Pipelined arithmetic: the SIMD lanes, the SFUs, FP64 or the tensor cores, of all the
// schedulers. Issue keeps to each pipe's rate, so the unit never refuses an operation.
//
// A result leaves two cycles before a dependent instruction may issue. It tells the scoreboard so, and
// reaches the register file just ahead of that instruction's read.
class ExecutionUnit : public SmBlock {
 public:
  OperationBus::In operation_i{this, "operation_i"};
  EarlyResultBus::Out result_o{this, "result_o"};

  // At most `results_per_cycle` leave in a cycle; any more wait.
  ExecutionUnit(const sc_core::sc_module_name& name, SmContext& context, unsigned results_per_cycle)
      : SmBlock(name, context), results_per_cycle_(results_per_cycle) {}

  void show(SignalSink& sink) const override;

 private:
  void tick() override;

  unsigned results_per_cycle_;
  DelayLine<Operation> stages_;
  // For waveforms: when each scheduler's last operation has passed through the lanes.
  std::array<Cycle, kMaxSchedulers> busy_until_{};
};

}  // namespace heddle
