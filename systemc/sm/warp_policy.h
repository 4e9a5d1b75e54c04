#pragma once

#include <array>
#include <cstdint>

#include "systemc/sm/sm_block.h"

namespace heddle {

// Chooses among the warps of a scheduler that can issue. The greedy policies keep to the warp that issued
// last while it can go on, and differ in how they rank the others.
class WarpPicker {
 public:
  explicit WarpPicker(WarpPolicy policy) : policy_(policy) {}

  void started(unsigned warp) {
    ++events_;
    ranks_[warp] = policy_ == WarpPolicy::kGreedyThenYoungest ? ~events_ : events_;
  }
  void issued(unsigned warp) {
    if (policy_ == WarpPolicy::kGreedyThenLeastRecent) ranks_[warp] = ++events_;
  }

  // There is at least one candidate.
  unsigned pick(WarpMask candidates, unsigned last) const {
    if (policy_ == WarpPolicy::kRoundRobin) return next_in_turn(candidates, last);
    candidates = (candidates & bit(last)) != 0 ? bit(last) : candidates;
    std::uint64_t best = ~std::uint64_t{0};
    for (unsigned warp : SetBits(candidates)) best = std::min(best, ranks_[warp] * kMaxWarps + warp);
    return best % kMaxWarps;
  }

 private:
  WarpPolicy policy_;
  std::uint64_t events_ = 0;
  std::array<std::uint64_t, kMaxWarps> ranks_{};  // the lowest goes first
};

}  // namespace heddle
