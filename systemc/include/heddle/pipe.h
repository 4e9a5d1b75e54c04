#pragma once

#include <cstdint>

namespace heddle {

// A set of lanes that each scheduler has. Several kinds of instruction can share one.
enum class Pipe : std::uint8_t {
  kInteger,
  kHeavy,
  kLight,
  kUniform,
  kFloat64,
  kSpecial,
  kTensor,
  kControl,
  kOther,
  kMemoryQueue,  // no lanes: the instruction needs room in the memory queue
};

}  // namespace heddle
