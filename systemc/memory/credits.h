#pragma once

#include <cstdint>
#include <vector>

#include "systemc/kernel/host_cache.h"

namespace heddle {

// A sender's count of the room at the far end of a link. A credit may be handed back before its time.
class Credits {
 public:
  static constexpr std::uint64_t kUnknown = ~std::uint64_t{0};

  explicit Credits(unsigned count = 1) : count_(count) {}

  // From when the next credit can be used.
  std::uint64_t ready_at() const {
    if (ring_.size() < count_) return 0;
    return out_ == count_ ? kUnknown : ring_[next_];
  }
  void take() {
    if (ring_.size() < count_) ring_.push_back(0);  // most of a chip's links are never used
    next_ = after(next_);
    ++out_;
  }
  void give_back(std::uint64_t usable_from) {
    ring_[oldest_] = usable_from;
    oldest_ = after(oldest_);
    --out_;
  }
  void prefetch() const {
    if (ring_.size() < count_) return;
    heddle::prefetch(&ring_[next_], 2 * kHostLineBytes);
    heddle::prefetch(&ring_[oldest_], 2 * kHostLineBytes);
  }

 private:
  unsigned after(unsigned index) const { return index + 1 == count_ ? 0 : index + 1; }

  std::vector<std::uint64_t> ring_;
  unsigned count_, next_ = 0, oldest_ = 0, out_ = 0;
};

}  // namespace heddle
