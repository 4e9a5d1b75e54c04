#pragma once

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <utility>

#include "systemc/kernel/port.h"

namespace heddle {

// A finite queue between two blocks on one clock. An item is seen `latency` cycles after it is pushed, and
// its slot is free again in the cycle after it is popped, so one item a cycle needs a depth of latency + 1.
// Items are filled and read in place.
template <class T>
class alignas(kHostLineBytes) Fifo {
 public:
  using Message = T;

  Fifo() : Fifo(2) {}
  explicit Fifo(unsigned depth, unsigned latency = 1) : latency_(latency), depth_(depth) {}

  class In : public Port<Fifo> {
   public:
    In(Block* owner, const char* name) : Port<Fifo>(owner, name, PortKind::kStreamIn, 1) {}
    void bind(Fifo& fifo) {
      fifo.reader_ = End(this->attach(fifo));
      fifo.head_arrival_ = &head_arrival_;
      fifo.clock_ = this->clock_;
    }
    // The oldest item that has arrived, or null. Each arrival wakes the reader, and so does a pop that leaves
    // another item waiting; a reader that leaves the oldest item where it is must arrange its own waking.
    const T* peek() const { return front_at(this->now()); }
    bool has_item(Cycle now) const { return head_arrival_ <= now; }
    // What peek() will see in the next cycle, for those who step a clock themselves.
    const T* coming() const { return front_at(this->now() + 1); }
    // The item stays readable until the end of the cycle.
    void pop() { this->channel().pop(); }
    // For waveforms: the item that was popped in this cycle, or null.
    const T* popped() const { return this->channel().popped(); }
    const Fifo& queue() const { return this->channel(); }

   private:
    const T* front_at(Cycle cycle) const {
      return head_arrival_ <= cycle ? &this->channel().front() : nullptr;
    }

    Cycle head_arrival_ = kNever;  // here, so that a reader need not visit its empty queues
  };

  class Out : public Port<Fifo> {
   public:
    Out(Block* owner, const char* name) : Port<Fifo>(owner, name, PortKind::kStreamOut, 1) {}
    // A stream's queue belongs to its writer, who says what it is like before the port is wired.
    void shape_queue(unsigned depth, unsigned latency = 1) { depth_ = depth, latency_ = latency; }
    Fifo make_queue() const { return Fifo(depth_, latency_); }
    void bind(Fifo& fifo) {
      const Block& writer = this->attach(fifo);
      fifo.writer_ = End(writer);
      if (fifo.clock_ == nullptr) fifo.clock_ = this->clock_;
    }
    // After a false answer the writer is woken as soon as there is room.
    bool ready() const { return this->channel().has_room(); }
    // The next free slot, to be filled in place. It holds stale values.
    T& push() { return this->channel().append(); }
    void push(const T& item) { push() = item; }
    // For waveforms: the item that was pushed in this cycle, or null, and whether there was room for one.
    const T* pushed() const { return this->channel().pushed(); }
    bool had_room() const { return this->channel().had_room(); }
    const Fifo& queue() const { return this->channel(); }

   private:
    std::uint16_t depth_ = 2;
    unsigned latency_ = 1;
  };

  // For a queue at the far end of a link, which has no writer's port. The sender knows that there is room.
  void deliver(const T& item, Cycle arrival) {
    append(arrival) = item;
    reader_.wake(arrival);
  }

  unsigned size() const { return count_; }
  unsigned popped_now() const { return pop_cycle_ == clock_->now() ? pops_ : 0; }
  // Counted from the oldest item.
  const T& item(unsigned place) const { return slots_[(head_ + place) % depth_].item; }
  Cycle arrival(unsigned place) const {
    return place < count_ ? slots_[(head_ + place) % depth_].arrival : kNever;
  }

  void clear() {
    head_ = tail_ = count_ = pops_ = 0;
    if (slots_) std::fill_n(slots_.get(), depth_, Slot{});  // stale values would show at a module's pins
    if (head_arrival_ != nullptr) *head_arrival_ = kNever;
  }

 private:
  struct Slot {
    Cycle arrival = 0;
    T item{};
  };
  struct End {
    End() = default;
    explicit End(const Block& block) : clock(&block.clock()), mask(block.wake_mask()) {}
    void wake(Cycle cycle) const { clock->wake(mask, cycle); }
    void wake_next() const { clock->wake_next(mask); }
    ClockGroup* clock = nullptr;
    std::uint64_t mask = 0;
  };

  unsigned after(unsigned index) const { return index + 1U == depth_ ? 0 : index + 1; }
  unsigned before(unsigned index) const { return (index == 0 ? depth_ : index) - 1; }

  const T& front() const { return slots_[head_].item; }
  const T* popped() const { return popped_now() != 0 ? &slots_[before(head_)].item : nullptr; }
  const T* pushed() const {
    if (count_ == 0) return nullptr;
    const Slot& last = slots_[before(tail_)];
    return last.arrival == clock_->now() + latency_ ? &last.item : nullptr;
  }

  // While the answer is no, the writer is woken when it changes, so that the waveform follows.
  bool had_room() { return pushed() != nullptr || has_room(); }

  bool has_room() {
    const unsigned freed = popped_now();
    if (count_ + freed < depth_) return true;
    if (freed != 0) {
      writer_.wake_next();
    } else {
      writer_waits_ = true;
    }
    return false;
  }

  T& append() {
    const Cycle arrival = clock_->now() + latency_;
    if (latency_ == 1) {
      reader_.wake_next();
    } else {
      reader_.wake(arrival);
    }
    return append(arrival);
  }

  T& append(Cycle arrival) {
    if (count_ + popped_now() == depth_ || !slots_) [[unlikely]] {
      make_slots();
    }
    Slot& slot = slots_[tail_];
    tail_ = after(tail_);
    slot.arrival = arrival;
    if (count_++ == 0) *head_arrival_ = arrival;
    return slot.item;
  }

  // Most of a chip's queues may never be used.
  [[gnu::noinline]] void make_slots() {
    if (count_ + popped_now() == depth_) throw std::logic_error("push into a full queue");
    slots_ = std::make_unique<Slot[]>(depth_);
    constexpr std::size_t kMostWarmBytes = 3 << 10;
    ClockDomain& domain = reader_.clock->domain();
    domain.keep_warm(reader_.mask, this, sizeof *this);
    if (depth_ * sizeof(Slot) <= kMostWarmBytes)
      domain.keep_warm(reader_.mask, slots_.get(), depth_ * sizeof(Slot));
  }

  void pop() {
    const Cycle now = clock_->now();
    pops_ = popped_now() + 1;
    pop_cycle_ = now;
    head_ = after(head_);
    const Cycle arrival = *head_arrival_ = --count_ == 0 ? kNever : slots_[head_].arrival;
    if (arrival <= now) reader_.wake_next();
    if (std::exchange(writer_waits_, false)) writer_.wake_next();
  }

  // All but the writer's end fits in one line of the host's cache.
  Cycle* head_arrival_ = nullptr;  // in the reader's port
  const ClockGroup* clock_ = nullptr;
  std::unique_ptr<Slot[]> slots_;
  Cycle pop_cycle_ = kNever;
  End reader_;
  unsigned latency_;
  std::uint16_t depth_, head_ = 0, tail_ = 0, count_ = 0, pops_ = 0;
  bool writer_waits_ = false;
  End writer_;
};

}  // namespace heddle
