#pragma once

#include "systemc/kernel/delay_line.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

class ShuffleUnitState {
 public:
  // One instruction enters in a cycle, and none stays longer than a match of 32 values.
  explicit ShuffleUnitState(const SmContext& context)
      : stages_(context.config.shuffle.latency + kWarpSize * context.config.shuffle.replay_cycles) {}

 protected:
  Cycle free_at_ = 0;
  DelayLine<LightOperation> stages_;
};

// The network that exchanges values between a warp's lanes, shared by the schedulers: shuffles, matches and
// reductions. An instruction takes it for each of its trips.
class ShuffleUnit final : public SmUnit<ShufflePorts, ShuffleUnitState> {
 public:
  using SmUnit::SmUnit;

  void check_inputs() const override;

 private:
  void tick() override;
  void start(const LightOperation& operation);
};

}  // namespace heddle
