#pragma once

#include <cstdint>

#include "testbench/tools/launch/element_type.h"

namespace heddle {

// A rule for a buffer's first contents.
struct Fill {
  // In the order of their names in a launch file. kNone leaves memory that nothing wrote.
  enum class Kind : std::uint8_t { kIota, kRandom, kNone, kConstant };

  Kind kind = Kind::kConstant;
  std::uint64_t bits = 0;  // the constant, or the least random integer
  std::uint64_t seed = 0;
  std::uint64_t span = 0;  // of random integers; 0 for the whole type
  double low = 0, high = 1;
};

// Writes elements `first` to `first + count` to `out`, which need not be aligned.
void generate(const Fill& fill, ElementType type, std::uint64_t first, std::uint64_t count, void* out);

}  // namespace heddle
