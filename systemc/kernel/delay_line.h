#pragma once

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <vector>

#include "systemc/kernel/clock.h"

namespace heddle {

// The stages of a pipeline inside a block: each item comes out in its cycle, and those of one cycle in the
// order in which they went in. It is quickest when items go in nearly in order. Its owner keeps it finite.
template <class T>
class DelayLine {
 public:
  DelayLine() = default;
  // To push more than `capacity` items is an error.
  explicit DelayLine(unsigned capacity) : capacity_(capacity) {}

  void push(Cycle due, const T& item) {
    if (size_ == room_) [[unlikely]] {
      grow();
    }
    unsigned place = size_++;
    if (due < last_) [[unlikely]] {
      for (; place != 0 && at(place - 1).due > due; --place) at(place) = at(place - 1);
    }
    Slot& slot = at(place);
    slot.due = due;
    slot.item = item;
    last_ = std::max(last_, due);
    next_ = std::min(next_, due);
  }

  // kNever if there is no item.
  Cycle next_due() const { return next_; }
  bool has_due(Cycle now) const { return next_ <= now; }
  unsigned size() const { return size_; }
  bool full() const { return size_ == capacity_; }
  unsigned capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  Cycle due(unsigned place) const { return place < size_ ? slots_[(head_ + place) & mask_].due : kNever; }
  const T& operator[](unsigned place) const { return slots_[(head_ + place) & mask_].item; }
  const T& front() const { return slots_[head_].item; }
  // The item stays readable until the next push.
  const T& pop() {
    const T& item = front();
    head_ = (head_ + 1) & mask_;
    next_ = --size_ == 0 ? kNever : slots_[head_].due;
    return item;
  }
  void erase(unsigned place) {
    for (; place != 0; --place) at(place) = at(place - 1);
    pop();
  }

  // The host's lines that the next `pops` and `pushes` will touch.
  void prefetch(unsigned pops, unsigned pushes) const {
    constexpr unsigned kStep = std::max<unsigned>(kHostLineBytes / sizeof(Slot), 1);
    for (unsigned place = 0; place < std::min(pops, size_); place += kStep)
      heddle::prefetch(slots_[(head_ + place) & mask_].due);
    for (unsigned place = 0; place < std::min(pushes, room_); place += kStep)
      heddle::prefetch(slots_[(head_ + size_ + place) & mask_].due);
  }

 private:
  struct Slot {
    Cycle due = 0;
    T item{};
  };

  Slot& at(unsigned place) { return slots_[(head_ + place) & mask_]; }
  [[gnu::noinline]] void grow() {
    if (full()) throw std::logic_error("push into a full pipeline");
    std::rotate(slots_.begin(), slots_.begin() + head_, slots_.end());
    head_ = 0;
    slots_.resize(size_ == 0 ? 4 : 2 * size_);
    mask_ = slots_.size() - 1;
    room_ = std::min(mask_ + 1, capacity_);
  }

  Cycle next_ = kNever, last_ = 0;  // no item is due after the second
  unsigned head_ = 0, size_ = 0, mask_ = 0, room_ = 0;
  unsigned capacity_ = std::numeric_limits<unsigned>::max();
  WarmVector<Slot> slots_;
};

}  // namespace heddle
