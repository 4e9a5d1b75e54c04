#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "isa/machine/atomics.h"
#include "isa/machine/warp.h"

namespace heddle::reference {

// What one lane of an access moves.
using Words = std::array<std::uint32_t, 4>;

inline Words lane_words(const Row* rows, unsigned count, unsigned lane) {
  Words words{};
  for (unsigned word = 0; word < count; ++word) words[word] = rows[word][lane];
  return words;
}

// Applies an atomic to each element of `value`.
inline Words updated(const Access& access, Words value, const Words& operand, const Words& compare) {
  if (access.atomic_op == AtomicOp::kCompareAndSwap && access.bytes == 16)
    return value == compare ? operand : value;
  const unsigned size = atomic_element_bytes(access.atomic_type, access.bytes);
  for (unsigned offset = 0; offset < access.bytes; offset += size) {
    const auto element = [&](const Words& words) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, reinterpret_cast<const std::byte*>(words.data()) + offset, size);
      return bits;
    };
    const std::uint64_t result = apply_atomic(access.atomic_op, access.atomic_type, size, element(value),
                                              element(operand), element(compare));
    std::memcpy(reinterpret_cast<std::byte*>(value.data()) + offset, &result, size);
  }
  return value;
}

}  // namespace heddle::reference
