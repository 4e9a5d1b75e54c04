#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <stdexcept>

#include "systemc/kernel/port.h"

namespace heddle {

// A register with valid bits: up to `slots` items that are sent in one cycle are seen, by every reader, in
// the next cycle and only then. There is no back-pressure. Its blocks share one clock group. Where several
// blocks write, the order of their items must not matter to the readers.
template <class T>
class Bus {
 public:
  using Message = T;

  explicit Bus(unsigned slots = 1) : slots_(slots), frame_bytes_(slots * sizeof(T)) {
    if (frame_bytes_ != slots * sizeof(T)) throw std::length_error("a bus is too wide");
  }

  class In : public Port<Bus> {
   public:
    In(Block* owner, const char* name, unsigned slots = 1)
        : Port<Bus>(owner, name, PortKind::kBusIn, slots) {}
    void bind(Bus& bus) {
      bus.join(*this->clock_);
      bus.readers_ |= this->attach(bus).wake_mask();
    }
    [[gnu::always_inline]] std::span<const T> read() const { return this->channel().items_of(this->now()); }
    // What has been sent so far for the next cycle, for those who step a clock themselves.
    std::span<const T> coming() const { return this->channel().items_of(this->now() + 1); }
  };

  class Out : public Port<Bus> {
   public:
    Out(Block* owner, const char* name, unsigned slots = 1)
        : Port<Bus>(owner, name, PortKind::kBusOut, slots) {}
    void bind(Bus& bus) {
      bus.join(*this->clock_);
      this->attach(bus);
    }
    // The next free item, to be filled in place. It holds stale values.
    [[gnu::always_inline]] T& send() { return this->channel().append(*this->clock_, this); }
    [[gnu::always_inline]] void send(const T& item) { send() = item; }
    // What this port has sent in this cycle, for waveforms. It is right from the second call on.
    std::span<const T> sent() const { return this->channel().sent_by(this->now() + 1, this); }
  };

  // Once it is wired. A wide bus seldom carries more than its first items.
  void keep_warm() const {
    const std::size_t used = std::min<std::size_t>(frame_bytes_, std::clamp<std::size_t>(4 * sizeof(T), 64, 192));
    clock_->domain().keep_warm(readers_, &cycles_, items_ == nullptr ? 1 : kHostLineBytes + used);
    if (items_ != nullptr) clock_->domain().keep_warm(readers_, frame_of(1), used);
  }

  void clear() {
    cycles_ = {};
    if (items_ != nullptr) std::fill_n(items_, 2 * slots_, T{});
  }

 protected:
  // Two frames of `slots` items.
  void use_storage(T* items) {
    items_ = items;
    room_ = slots_;
  }

 private:
  void join(ClockGroup& clock) {
    if (clock_ != nullptr && clock_ != &clock) throw std::logic_error("a bus joins two clock groups");
    clock_ = &clock;
  }

  T* frame_of(Cycle cycle) const {
    return reinterpret_cast<T*>(reinterpret_cast<char*>(items_) + cycle % 2 * frame_bytes_);
  }

  [[gnu::always_inline]] std::span<const T> items_of(Cycle cycle) const {
    if (cycles_[cycle % 2] != cycle) return {};
    return {frame_of(cycle), counts_[cycle % 2]};
  }

  [[gnu::always_inline]] T& append(ClockGroup& clock, const Out* writer) {
    const Cycle next = clock.now() + 1;
    const unsigned frame = next % 2;
    const unsigned slot = counts_[frame] & -unsigned{cycles_[frame] == next};
    cycles_[frame] = next;
    clock.wake_next(readers_);
    if (slot >= room_) [[unlikely]] {
      append_slowly(slot, writer);
    }
    counts_[frame] = static_cast<Count>(slot + 1);
    return frame_of(next)[slot];
  }

  [[gnu::noinline]] void append_slowly(unsigned slot, const Out* writer) {
    if (slot == slots_) throw std::logic_error("more items were sent in a cycle than the bus has slots");
    if (items_ == nullptr) use_storage((own_storage_ = std::make_unique<T[]>(2 * slots_)).get());
    if (!writers_) return;
    writers_[slot] = writer;
    room_ = 0;
  }

  // A block's items lie together, since it sends them within one tick.
  std::span<const T> sent_by(Cycle next, const Out* writer) {
    if (!writers_) writers_ = std::make_unique<const Out*[]>(slots_);
    room_ = 0;
    const std::span<const T> items = items_of(next);
    unsigned first = 0, count = 0;
    while (first < items.size() && writers_[first] != writer) ++first;
    while (first + count < items.size() && writers_[first + count] == writer) ++count;
    return items.subspan(first, count);
  }

  // No character type, since a store to one could change anything as far as the compiler knows.
  using Count = std::uint16_t;

  const ClockGroup* clock_ = nullptr;
  unsigned slots_;
  std::unique_ptr<T[]> own_storage_;
  std::unique_ptr<const Out*[]> writers_;  // of each slot
  // The rest shares a line of the host's cache with a CompactBus's first items. Odd and even cycles use
  // different frames, so the order of reader and writer cannot matter.
  alignas(kHostLineBytes) std::array<Cycle, 2> cycles_{};
  T* items_ = nullptr;
  std::uint64_t readers_ = 0;
  std::array<Count, 2> counts_{};
  std::uint16_t frame_bytes_;
  std::uint8_t room_ = 0;  // the slots that need no more than a count: none without storage, or while traced
};

// A bus whose items lie beside it in the host's memory.
template <class T, unsigned Slots>
class CompactBus : public Bus<T> {
 public:
  CompactBus() : Bus<T>(Slots) { this->use_storage(storage_.data()); }

 private:
  std::array<T, std::size_t{2} * Slots> storage_{};
};

}  // namespace heddle
