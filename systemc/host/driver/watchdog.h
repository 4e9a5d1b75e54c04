#pragma once

#include <cstdint>
#include <optional>

#include "systemc/host/driver/hardware.h"

namespace heddle {

// Ends a timed launch that is deadlocked, or past the user's limit. It goes by simulated work and never by
// the host's clock, so a run ends the same way on every machine.
class Watchdog {
 public:
  Watchdog(std::optional<std::uint64_t> max_cycles, Divergence divergence)
      : max_cycles_(max_cycles), divergence_(divergence) {}

  // For a launch that started, or went on, at `cycle`.
  void start(std::uint64_t cycle, std::uint64_t cycles_so_far = 0);
  // The cycle by which check() must be called.
  std::uint64_t next_check() const { return next_check_; }
  // Brings the next check close. The gaps after it double, up to their usual length.
  void hurry(std::uint64_t now);
  // Throws KernelError.
  void check(const Hardware& hardware, unsigned device, const Launch& launch, const GridStatus& status,
             std::uint64_t now);

 private:
  void schedule(std::uint64_t now, std::uint64_t cycles);

  std::optional<std::uint64_t> max_cycles_;
  Divergence divergence_;
  std::uint64_t start_ = 0, next_check_ = 0, last_sign_of_life_ = 0;
  std::uint64_t longest_gap_ = ~std::uint64_t{0};
};

}  // namespace heddle
