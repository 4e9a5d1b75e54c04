#pragma once

#include <cstddef>
#include <cstdint>

namespace heddle {

inline constexpr std::size_t kHostLineBytes = 64;

// Has the host bring some bytes into its cache, without waiting for them.
[[gnu::always_inline]] inline void prefetch(const void* start, std::size_t bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  for (std::uintptr_t line = first & -kHostLineBytes; line < first + bytes; line += kHostLineBytes)
    __builtin_prefetch(reinterpret_cast<const void*>(line));  // NOLINT(performance-no-int-to-ptr)
  asm volatile("");  // or GCC takes a function that only prefetches for pure, and drops calls to it
}
template <class T>
[[gnu::always_inline]] inline void prefetch(const T& object) {
  if constexpr (alignof(T) >= kHostLineBytes || sizeof(T) <= alignof(T)) {
    for (std::size_t offset = 0; offset < sizeof(T); offset += kHostLineBytes)
      __builtin_prefetch(reinterpret_cast<const char*>(&object) + offset);
    asm volatile("");
  } else {
    prefetch(&object, sizeof object);
  }
}

}  // namespace heddle
