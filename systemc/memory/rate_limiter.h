#pragma once

#include <algorithm>
#include <cstdint>

#include "systemc/kernel/clock.h"

namespace heddle {

// A path that carries `rate` bytes a cycle, and remembers fractions of a cycle.
class RateLimiter {
 public:
  RateLimiter() = default;
  explicit RateLimiter(unsigned rate) : byte_time_(byte_time(rate)) {}
  static constexpr std::uint64_t byte_time(unsigned rate) { return (bit(kFraction) + rate / 2) / rate; }

  Cycle ready_at() const { return free_at_ >> kFraction; }
  // Returns the cycle in which the bytes start.
  Cycle book(Cycle now, unsigned bytes) { return book_time(now, bytes * byte_time_); }
  // The same for a path whose rate depends on the access: `time` is bytes times their byte_time.
  Cycle book_time(Cycle now, std::uint64_t time) {
    const std::uint64_t start = std::max(now << kFraction, free_at_);
    free_at_ = start + time;
    return start >> kFraction;
  }

 private:
  static constexpr unsigned kFraction = 20;
  std::uint64_t free_at_ = 0;
  std::uint64_t byte_time_ = bit(kFraction);
};

}  // namespace heddle
