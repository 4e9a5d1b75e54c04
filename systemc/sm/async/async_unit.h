#pragma once

#include "systemc/kernel/delay_line.h"
#include "systemc/sm/sm_block.h"

namespace heddle {

// What the units beside the warps know of a warp's block.
struct BlockHome {
  std::uint32_t shared_base = 0, shared_bytes = 0;
  ClusterPlace cluster;

  static BlockHome of(const WarpStart& start) {
    return {start.shared_base, start.kernel.reserved_bytes + start.kernel.shared_bytes, start.cluster};
  }
};

inline constexpr std::uint32_t kSharedAddressMask = low_bits(18);

// A unit whose State has `results_`, a DelayLine of the instructions that it has finished.
template <template <class> class Ports, class State>
class AsyncUnit : public SmUnit<Ports, State> {
 public:
  using SmUnit<Ports, State>::SmUnit;

 protected:
  void finish(LightOperation operation, Cycle delay) {
    if (operation.data != nullptr && operation.instruction().results.empty())
      this->lane_store().give_back(std::exchange(operation.data, nullptr));
    this->results_.push(this->now() + delay, operation);
  }

  void send_result() {
    if (this->results_.has_due(this->now())) {
      if (!this->result_o.ready()) return;
      this->result_o.push({this->results_.pop()});
    }
    this->wake_by(this->results_.next_due());
  }

  // Results that may wait for their port, before the unit takes no more instructions.
  static constexpr unsigned kMostResults = kLsuTags;
};

}  // namespace heddle
