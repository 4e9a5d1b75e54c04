#pragma once

#include <cstdint>

#include "isa/machine/access.h"

namespace heddle {

// The value that an atomic on an element of `bytes` bytes (2, 4 or 8) leaves in memory. A packed or vector
// atomic is one of these for each element: see atomic_element_bytes.
std::uint64_t apply_atomic(AtomicOp op, AtomicType type, unsigned bytes, std::uint64_t old,
                           std::uint64_t operand, std::uint64_t compare);

constexpr unsigned atomic_element_bytes(AtomicType type, unsigned access_bytes) {
  if (type == AtomicType::kF16 || type == AtomicType::kBf16) return 2;
  if (type == AtomicType::kF32 || type == AtomicType::kF32WithSubnormals) return 4;
  return access_bytes < 8 ? access_bytes : 8;
}

}  // namespace heddle
