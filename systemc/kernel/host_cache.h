#pragma once

#include <cstddef>

namespace heddle {

inline constexpr std::size_t kHostLineBytes = 64;

// Has the host bring an object into its second-level cache, without waiting for it. The first level would
// lose it again before the model's next cycle.
template <class T>
[[gnu::always_inline]] inline void prefetch(const T& object) {
  const auto* bytes = reinterpret_cast<const char*>(&object);
  for (std::size_t offset = 0; offset < sizeof(T); offset += kHostLineBytes) {
    __builtin_prefetch(bytes + offset, 0, 2);
  }
  if (alignof(T) < kHostLineBytes && alignof(T) < sizeof(T)) __builtin_prefetch(bytes + sizeof(T) - 1, 0, 2);
  asm volatile("");  // or GCC takes a function that only prefetches for pure, and drops calls to it
}

// The same for what is needed at once, and so belongs in the first level. The lines may run past the object.
template <unsigned Lines>
[[gnu::always_inline]] inline void prefetch_lines(const void* start) {
  for (unsigned line = 0; line < Lines; ++line) {
    __builtin_prefetch(static_cast<const char*>(start) + line * kHostLineBytes);
  }
  asm volatile("");
}

}  // namespace heddle
