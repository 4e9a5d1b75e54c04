#pragma once

#include "systemc/kernel/delay_line.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

class MemoryQueueState {
 public:
  explicit MemoryQueueState(const SmContext& context) {
    queues_.fill(DelayLine<LightIssued>(context.config.memory_queue.depth));
  }

 protected:
  unsigned occupied_ = 0;  // a bit for each queue that is not empty
  unsigned last_ = kMaxSchedulers - 1;
  std::array<Cycle, kMaxSchedulers> free_at_{};
  std::array<DelayLine<LightIssued>, kMaxSchedulers> queues_;
};

// Holds each scheduler's memory instructions and shuffles, in order and without their operands, and passes
// one on in a cycle, taking the schedulers in turn. Issue keeps count of the room.
class MemoryQueue final : public SmUnit<MemoryQueuePorts, MemoryQueueState> {
 public:
  using SmUnit::SmUnit;

  void check_inputs() const override;
  void show(SignalSink& sink) const override;

 private:
  void tick() override;
};

}  // namespace heddle
