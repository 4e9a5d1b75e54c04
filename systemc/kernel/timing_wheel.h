#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "systemc/kernel/delay_line.h"

namespace heddle {

// A DelayLine for items of many different latencies, whose owner ticks in every cycle in which one is due. It
// keeps a list for each of the next cycles, so that nothing has to be sorted.
template <class T>
class TimingWheel {
 public:
  unsigned size() const { return size_; }

  // `due` is `now` or later.
  void push(Cycle now, Cycle due, const T& item) {
    if (free_ == kEnd) grow();
    const Index index = std::exchange(free_, nodes_[free_].next);
    nodes_[index].item = item;
    nodes_[index].next = kEnd;
    ++size_;
    if (due == now) return append(ready_, {index, index});
    if (due - now >= kCycles) return far_.push(due, index);
    append(lists_[due % kCycles], {index, index});
    marked_ |= bit(due % kCycles);
  }

  // At each tick, before anything else.
  void turn_to(Cycle now) {
    while (far_.has_due(now)) {
      const Index index = far_.pop();
      append(ready_, {index, index});
    }
    if ((marked_ & bit(now % kCycles)) == 0) return;
    marked_ &= ~bit(now % kCycles);
    append(ready_, std::exchange(lists_[now % kCycles], {}));
  }

  bool has_due() const { return ready_.first != kEnd; }
  // The item stays readable until the next push.
  const T& pop() {
    Node& node = nodes_[ready_.first];
    const Index index = std::exchange(ready_.first, node.next);
    node.next = std::exchange(free_, index);
    --size_;
    return node.item;
  }

  // kNever if there is no item.
  Cycle next_due(Cycle now) const {
    if (has_due()) return now;
    if (marked_ == 0) return far_.next_due();
    return std::min(far_.next_due(),
                    now + std::countr_zero(std::rotr(marked_, static_cast<int>(now % kCycles))));
  }

 private:
  using Index = std::uint16_t;
  static constexpr unsigned kCycles = 64;
  static constexpr Index kEnd = 0xffff;

  struct Node {
    T item;
    Index next;
  };
  struct List {
    Index first = kEnd, last = kEnd;
  };

  void append(List& list, List more) {
    (list.first == kEnd ? list.first : nodes_[list.last].next) = more.first;
    list.last = more.last;
  }
  [[gnu::noinline]] void grow() {
    if (nodes_.size() == kEnd) throw std::logic_error("push into a full pipeline");
    free_ = nodes_.size();
    nodes_.push_back({{}, kEnd});
  }

  WarmVector<Node, 2048> nodes_;
  std::uint64_t marked_ = 0;
  unsigned size_ = 0;
  Index free_ = kEnd;
  List ready_;
  DelayLine<Index> far_;
  std::array<List, kCycles> lists_{};
};

}  // namespace heddle
