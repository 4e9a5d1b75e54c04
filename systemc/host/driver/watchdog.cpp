#include "systemc/host/driver/watchdog.h"

#include <algorithm>
#include <fmt/core.h>
#include <string>
#include <utility>

namespace heddle {
namespace {

// Longer than any latency within an SM.
constexpr std::uint64_t kDeadlockCycles = 5'000'000;
// Checks come about as often in the host's time, whether one warp runs or thousands.
constexpr std::uint64_t kWarpCyclesBetweenChecks = 1 << 20, kFewestCyclesBetweenChecks = 128;

}  // namespace

void Watchdog::start(std::uint64_t cycle, std::uint64_t cycles_so_far) {
  start_ = cycle - cycles_so_far;
  last_sign_of_life_ = cycle;
  schedule(cycle, 8 * kFewestCyclesBetweenChecks);
}

void Watchdog::hurry(std::uint64_t now) {
  longest_gap_ = kFewestCyclesBetweenChecks;
  schedule(now, longest_gap_);
}

void Watchdog::schedule(std::uint64_t now, std::uint64_t cycles) {
  if (cycles >= longest_gap_) cycles = std::exchange(longest_gap_, 2 * longest_gap_);
  const std::uint64_t elapsed = now - start_;
  if (max_cycles_) cycles = std::min(cycles, *max_cycles_ - std::min(elapsed, *max_cycles_));
  next_check_ = now + cycles;
}

void Watchdog::check(const Hardware& hardware, unsigned device, const Launch& launch,
                     const GridStatus& status, std::uint64_t now) {
  const std::uint64_t last_issue = hardware.activity(device).last_issue;
  const auto stop = [&](FaultKind kind, const std::string& headline) {
    const KernelError error = explain(kind, headline, hardware.stuck_warps(device), divergence_);
    throw KernelError(kind, error.what() + (kind == FaultKind::kDeadlock ? hardware.suspicions() : ""));
  };

  last_sign_of_life_ = std::max(last_sign_of_life_, last_issue);
  bool deadlocked = !hardware.has_work();
  // An access may wait for any time, behind a copy on its link or for its page.
  if (!deadlocked && now > last_sign_of_life_ + kDeadlockCycles) {
    const std::vector<StuckWarp> warps = hardware.stuck_warps(device);
    deadlocked = !warps.empty() && std::ranges::none_of(warps, &StuckWarp::in_transit);
    last_sign_of_life_ = now;
  }
  if (deadlocked) {
    stop(FaultKind::kDeadlock, fmt::format("kernel {} is deadlocked: no warp has issued since cycle {}",
                                           launch.kernel->name, std::max(last_issue, start_) - start_));
  }
  if (max_cycles_ && now - start_ >= *max_cycles_) {
    stop(FaultKind::kCycleLimit,
         fmt::format("kernel {} is still running at the limit of {} cycles (--max-cycles)",
                     launch.kernel->name, *max_cycles_));
  }
  schedule(now, std::max(kWarpCyclesBetweenChecks / (status.resident_warps + 8), kFewestCyclesBetweenChecks));
}

}  // namespace heddle
