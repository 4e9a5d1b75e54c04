#pragma once

#include <functional>
#include <utility>

#include "systemc/kernel/clock.h"

namespace heddle {

// A clock that follows no SystemC process: its owner gives it each edge. It has one group of blocks.
class SteppedClock {
 public:
  // `on_wake` is called when next() has come nearer. Construct it inside its owner.
  explicit SteppedClock(const sc_core::sc_time& period, std::function<void()> on_wake = {})
      : domain_("clock", period) {
    domain_.follow_pin([this, on_wake = std::move(on_wake)](Cycle cycle) {
      next_ = std::min(next_, cycle);
      if (on_wake) on_wake();
    });
  }

  ClockGroup& group() { return group_; }
  Cycle now() const { return domain_.now(); }
  // The next cycle in which a block has work. The owner must not leave it out.
  Cycle next() const { return next_; }

  // Between these two calls, the owner sends what the blocks are to see in `cycle`.
  void approach(Cycle cycle) { domain_.approach_edge(cycle); }
  void run_edge() {
    if (next_ <= now() + 1) next_ = kNever;
    domain_.run_edge([] {});
  }

  // Resets the blocks after `cycle`.
  void reset(Cycle cycle) {
    group_.reset();
    while (next_ <= cycle) {  // wake-ups that now find nothing to do
      approach(next_);
      run_edge();
    }
    approach(cycle + 1);
    group_.reset();
  }

 private:
  ClockDomain domain_;
  ClockGroup group_{domain_};
  Cycle next_ = kNever;
};

}  // namespace heddle
