#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "testbench/tools/launch/launch_file.h"

namespace heddle {

// One launch, as the command line describes it.
struct QuickStart {
  std::string kernel, grid, block;
  std::optional<std::uint32_t> shared_bytes;
  std::vector<std::string> arguments;

  bool empty() const { return (kernel + grid + block).empty() && !shared_bytes && arguments.empty(); }
};

// These throw InputError.
Case quick_case(const std::string& module, const QuickStart& launch);
// "16", "16,16" or "16x16".
Extent parse_extent(std::string text, const std::string& option);

}  // namespace heddle
