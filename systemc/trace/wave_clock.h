#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "systemc/trace/wave_writer.h"

namespace heddle {

// Draws the clocks, the resets and `cycle` in a waveform. The model has no clock signal, since it skips idle
// cycles.
class WaveClock {
 public:
  // That a Verilog block gets while its reset is low.
  static constexpr unsigned kResetEdges = 2;

  // Declares `cycle`, `clk` and `rst_ni`.
  WaveClock(const std::string& scope, std::uint64_t period_ps, std::vector<WaveSignal>& signals);

  // Once all signals are declared: takes over the gated clocks and the resets among them.
  void drive(const std::vector<WaveSignal>& signals);

  // Appends the values at `time`, and goes on from there. A reset takes no simulated time, so `with_reset`
  // draws it in the first half of this cycle, before any block's first edge.
  void start(std::uint64_t time, bool with_reset, std::vector<WaveChange>& changes);

  // For sampled changes, before they are written: notes the gated clocks that rise, so that they fall with
  // `clk`, and removes an edge that was sampled twice.
  void note_gated_edges(std::vector<WaveChange>& changes);

  // Leaves out the edges before that of `cycle`.
  void skip_to(std::uint64_t cycle) {
    cycle_ = cycle - 1;
    high_ = false;
  }

  // Writes the edges up to and including `time`.
  void run_to(std::uint64_t time, auto& writer) {
    for (; !reset_steps_.empty() && reset_steps_.front().time <= time; reset_steps_.pop_front())
      writer.write(reset_steps_.front().time, reset_steps_.front().changes);
    for (;; high_ = !high_) {
      const std::uint64_t edge = cycle_ * period_ + (high_ ? period_ / 2 : period_);
      if (edge > time) return;
      if (!high_) rising_.front().bits = ++cycle_;
      writer.write(edge, high_ ? falling_ : rising_);
      falling_.resize(1);
    }
  }

 private:
  struct Step {
    std::uint64_t time;
    std::vector<WaveChange> changes;
  };

  std::uint64_t period_;
  std::vector<WaveChange> rising_;   // `cycle` and `clk`
  std::vector<WaveChange> falling_;  // `clk`, and the gated clocks that are high
  std::vector<std::uint32_t> gated_, resets_;
  std::deque<Step> reset_steps_;
  std::uint64_t cycle_ = 0;
  bool high_ = false;
};

}  // namespace heddle
