#pragma once

// The two texts of a plain SystemVerilog bench: its module, and the vectors that this reads.

#include <map>
#include <string>

#include "testbench/cosim/recording/port_recording.h"

namespace heddle {

// A module with a block's standard pins.
struct BenchTop {
  std::string name;
  std::string parameters;  // "#(.Depth(4)) ", or empty
  // Its optional pins, each with the width that the bench gives its wire.
  std::map<std::string, unsigned> optional_pins;
};

// It depends on the names of the settings, but not on their values.
std::string bench_module(const BlockKind& kind, const BenchTop& top, const Settings& settings);

// Reads the recording to its end. Throws InputError if that is damaged, or has no output.
std::string bench_vectors(RecordingReader& recording, const std::string& path);

}  // namespace heddle
