#pragma once

// A folder in which any SystemVerilog simulator can replay a recording. docs/replay.md describes it.

#include <string>
#include <utility>
#include <vector>

#include "heddle/rtl_project.h"

namespace heddle {

struct PlainBench {
  std::vector<std::pair<std::string, std::string>> files;  // names and texts
  std::string commands;                                    // that run it, for a shell
};

// For the project's Verilog, or Heddle's own if that is empty. It writes nothing, and builds nothing: only
// Verilator's preprocessor runs. Throws InputError.
PlainBench plain_bench(const std::string& recording, const RtlProject& project, const std::string& folder);

}  // namespace heddle
