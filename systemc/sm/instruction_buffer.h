#pragma once

#include <array>
#include <cstdint>

#include "systemc/sm/light_messages.h"

namespace heddle {

// The micro-operations that one warp has waiting, oldest first. They are kept as runs that lie together in
// the decode cache. The oldest run comes last, to share a line of the host's cache with what follows the
// buffer.
class InstructionBuffer {
 public:
  unsigned size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const Decoded& front() const { return *next_; }

  void push(const LightDecodeGroup& group) {
    if (size_ == 0) next_ = group.first;
    if (size_ == left_ && next_ + left_ == group.first) {
      left_ += group.count;
    } else {
      later_[later_runs_] = group.first;
      later_counts_[later_runs_++] = group.count;
    }
    size_ += group.count;
  }

  void pop() {
    ++next_;
    --size_;
    if (--left_ != 0 || size_ == 0) return;
    next_ = later_[0];
    left_ = later_counts_[0];
    for (unsigned run = 1; run < later_runs_; ++run) {
      later_[run - 1] = later_[run];
      later_counts_[run - 1] = later_counts_[run];
    }
    --later_runs_;
  }

 private:
  std::array<const Decoded*, kBufferDepth - 1> later_{};
  std::array<std::uint8_t, kBufferDepth - 1> later_counts_{};
  std::uint8_t later_runs_ = 0;
  const Decoded* next_ = nullptr;
  std::uint16_t size_ = 0, left_ = 0;  // in all, and in the oldest run
};

// Whether each warp has room for its groups. `buffered(warp)` is what it holds.
bool groups_fit(std::span<const LightDecodeGroup> groups, auto buffered) {
  std::array<unsigned, kMaxWarps> coming{};
  return std::ranges::all_of(groups, [&](const LightDecodeGroup& group) {
    return buffered(group.warp) + (coming[group.warp] += group.count) <= kBufferDepth;
  });
}

}  // namespace heddle
