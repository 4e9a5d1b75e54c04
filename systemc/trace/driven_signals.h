#pragma once

#include <string_view>

#include "systemc/kernel/signals.h"

namespace heddle {

// A block is shown once a cycle, and a clock or a reset changes within one. These mark a signal for the
// waveform to draw, by a scope that has no name. Any other sink sees a plain bit.
inline constexpr int kGatedClockScope = -2, kResetScope = -3;

// A clock that has only some of the SMs' edges. `rose` says that it had the one that began this cycle.
inline void show_gated_clock(SignalSink& sink, std::string_view name, bool rose) {
  sink.enter("", kGatedClockScope);
  sink.bits(name, 1, rose);
  sink.leave();
}

// An active-low reset that is the GPU's own.
inline void show_reset(SignalSink& sink, std::string_view name) {
  sink.enter("", kResetScope);
  sink.bits(name, 1, 1);
  sink.leave();
}

}  // namespace heddle
