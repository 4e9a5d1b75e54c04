#pragma once

#include "systemc/kernel/delay_line.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

// Holds each scheduler's memory instructions and shuffles, in order and without their operands, and passes
// one on in a cycle, taking the schedulers in turn. Issue keeps count of the room.
class MemoryQueue : public SmBlock {
 public:
  OperationBus::In operation_i{this, "operation_i"};
  Fifo<Operation>::Out operation_o{this, "operation_o"};
  WarpsBus::Out dequeued_o{this, "dequeued_o"};

  MemoryQueue(const sc_core::sc_module_name& name, SmContext& context) : SmBlock(name, context) {}

  void show(SignalSink& sink) const override;

 private:
  void tick() override;

  unsigned occupied_ = 0;  // a bit for each queue that is not empty
  unsigned last_ = kMaxSchedulers - 1;
  std::array<Cycle, kMaxSchedulers> free_at_{};
  std::array<DelayLine<Operation>, kMaxSchedulers> queues_;
};

}  // namespace heddle
