#pragma once

#include "systemc/kernel/delay_line.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

// The network that exchanges values between a warp's lanes, shared by the schedulers: shuffles, matches and
// reductions. An instruction takes it for each of its trips.
class ShuffleUnit : public SmBlock {
 public:
  Fifo<Operation>::In operation_i{this, "operation_i"};
  EarlyResultBus::Out result_o{this, "result_o"};

  ShuffleUnit(const sc_core::sc_module_name& name, SmContext& context) : SmBlock(name, context) {}

  void show(SignalSink& sink) const override { operation_i.show(sink); }

 private:
  void tick() override;
  void start(const Operation& operation);

  Cycle free_at_ = 0;
  DelayLine<Operation> stages_;
};

}  // namespace heddle
