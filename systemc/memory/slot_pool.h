#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "systemc/kernel/host_cache.h"

namespace heddle {

inline constexpr std::uint32_t kNoSlot = 0xffff'ffff;

// Numbered items that are made when first needed and never move. The one given back last is taken first,
// since the host still has it in its cache; it holds stale values.
template <class T, std::uint32_t kChunk = 32>
class SlotPool {
 public:
  T& operator[](std::uint32_t slot) const { return chunks_[slot / kChunk][slot % kChunk]; }
  std::uint32_t made() const { return made_; }
  std::uint32_t taken() const { return made_ - free_.size(); }

  std::uint32_t take() {
    if (free_.empty()) return make();
    const std::uint32_t slot = free_.back();
    free_.pop_back();
    return slot;
  }
  // What leads to the items, and then the next `count` that take() will give.
  void prefetch_index() const {
    prefetch(chunks_.data(), chunks_.size() * sizeof chunks_[0]);
    prefetch(free_.data() + free_.size() - std::min<std::size_t>(free_.size(), 16), 2 * kHostLineBytes);
  }
  void prefetch_next(unsigned count) const {
    for (auto slot = free_.rbegin(); slot != free_.rend() && count != 0; ++slot, --count)
      prefetch((*this)[*slot]);
    for (std::uint32_t slot = made_; slot < made_ + count && slot % kChunk != 0; ++slot)
      prefetch((*this)[slot]);
  }
  void give_back(std::uint32_t slot) { free_.push_back(slot); }

 private:
  std::uint32_t make() {
    if (made_ % kChunk == 0) chunks_.push_back(std::make_unique_for_overwrite<T[]>(kChunk));
    return made_++;
  }

  std::vector<std::unique_ptr<T[]>> chunks_;
  std::vector<std::uint32_t> free_;
  std::uint32_t made_ = 0;
};

// A first-in, first-out list of a pool's items, linked through their member `next`.
struct SlotList {
  std::uint32_t first = kNoSlot, last = kNoSlot;

  bool empty() const { return first == kNoSlot; }
  void push(const auto& pool, std::uint32_t slot) {
    pool[slot].next = kNoSlot;
    (empty() ? first : pool[last].next) = slot;
    last = slot;
  }
  std::uint32_t pop(const auto& pool) {
    const std::uint32_t slot = first;
    first = pool[slot].next;
    return slot;
  }
};

}  // namespace heddle
