#pragma once

#include <array>
#include <cstdint>

#include "systemc/sm/light_messages.h"

namespace heddle {

// The micro-operations that one warp has waiting, oldest first.
class InstructionBuffer {
 public:
  unsigned size() const { return size_; }
  bool empty() const { return size_ == 0; }
  const Decoded& front() const { return *ops_[head_]; }
  // Where the item at `index` lies, for whatever is kept beside the buffer.
  unsigned place(unsigned index) const { return (head_ + index) % kBufferDepth; }

  void push(const LightDecodeGroup& group) {
    for (unsigned index = 0; index < group.count; ++index) ops_[place(size_ + index)] = group.first + index;
    size_ += group.count;
  }
  void pop() {
    head_ = place(1);
    --size_;
  }

 private:
  std::uint8_t head_ = 0, size_ = 0;
  std::array<const Decoded*, kBufferDepth> ops_{};
};

// Whether each warp has room for its groups. `buffered(warp)` is what it holds.
bool groups_fit(std::span<const LightDecodeGroup> groups, auto buffered) {
  std::array<unsigned, kMaxWarps> coming{};
  return std::ranges::all_of(groups, [&](const LightDecodeGroup& group) {
    return buffered(group.warp) + (coming[group.warp] += group.count) <= kBufferDepth;
  });
}

}  // namespace heddle
