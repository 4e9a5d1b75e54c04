#pragma once

#include "systemc/kernel/delay_line.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

// Shares out each scheduler's write ports, one for each register bank. A result of fixed latency has been
// promised to the scoreboard and goes first. The others wait in order, and take a port for each of their
// rows.
class WriteBack : public SmBlock {
 public:
  EarlyResultBus::In early_i{this, "early_i"};
  LateResultBus::In late_i{this, "late_i"};
  WriteBus::Out write_o{this, "write_o"};
  GrantBus::Out granted_o{this, "granted_o"};  // the late results among those of write_o

  WriteBack(const sc_core::sc_module_name& name, SmContext& context) : SmBlock(name, context) {}

  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  struct Queue {
    DelayLine<Operation> results;
    unsigned rows_written = 0;  // of the first
  };

  void tick() override;
  void enqueue(std::span<const Operation> results);
  void grant(unsigned scheduler, unsigned ports);

  unsigned waiting_ = 0;  // a bit for each queue that is not empty
  std::array<Queue, kMaxSchedulers> queues_;
  std::uint64_t conflicts_ = 0;
};

}  // namespace heddle
