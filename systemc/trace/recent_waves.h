#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "systemc/kernel/signals.h"

namespace heddle {

// Keeps the last cycles of some signals in memory, to be written out when something goes wrong.
class RecentWaves {
 public:
  // A waveform draws the clock in every cycle, so a look at the last few edges goes back no further than
  // this.
  static constexpr std::uint64_t kLongestGlance = 10000;

  // `scope` is a dotted path, such as a module's name.
  RecentWaves(std::string scope, std::function<void(SignalSink&)> show, std::uint64_t cycles,
              std::uint64_t period_ps);
  ~RecentWaves();

  // Cycles never go backwards. Signals hold their values through those that are left out.
  void sample(std::uint64_t cycle);
  void write_vcd(const std::string& path) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace heddle
