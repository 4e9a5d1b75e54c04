#pragma once

#include "systemc/kernel/delay_line.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

class WriteBackState {
 public:
  explicit WriteBackState(const SmContext& /*context*/) {}

 protected:
  struct Queue {
    static constexpr unsigned kDepth = 16;

    DelayLine<LightResult> results{kDepth};
    unsigned rows_written = 0;  // of the first
  };

  unsigned waiting_ = 0;  // a bit for each queue that is not empty
  std::array<Queue, kMaxSchedulers> queues_;
  std::uint64_t conflicts_ = 0;
};

// Shares out each scheduler's write ports, one for each register bank. A result of fixed latency has been
// promised to the scoreboard and goes first. The others wait in the scheduler's queue, and take a port for
// each of their rows. While that queue is full, they stay with their unit.
class WriteBack final : public SmUnit<WriteBackPorts, WriteBackState> {
 public:
  using SmUnit::SmUnit;

  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  void tick() override;
  void enqueue(unsigned ports);
  void grant(unsigned scheduler, unsigned ports);
};

}  // namespace heddle
