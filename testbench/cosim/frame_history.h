#pragma once

#include <string>
#include <vector>

#include "systemc/kernel/clock.h"
#include "testbench/cosim/frame.h"

namespace heddle {

// A design's pins at its last few edges, for the waveform of a failure. It shows each field as a signal.
class FrameHistory {
 public:
  static constexpr unsigned kEdges = 32;

  explicit FrameHistory(std::span<const CatalogPort> ports) : ports_(ports) {}

  // Before the edge, and after it unless the design has stopped.
  void note_inputs(Cycle cycle, const Frame& inputs);
  void note_outputs(const Frame& outputs);
  void write_vcd(const std::string& path, const std::string& scope, std::uint64_t period_ps) const;

 private:
  struct Entry {
    Cycle cycle = 0;
    bool has_outputs = false;
    Frame pins;
  };

  // Copies what the block drives, or what its neighbours do.
  void copy(const Frame& from, Frame& to, bool by_block) const;

  std::span<const CatalogPort> ports_;
  std::vector<Entry> entries_;  // a ring
  std::uint64_t edges_ = 0;
};

}  // namespace heddle
