#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <stdexcept>

#include "systemc/kernel/port.h"

namespace heddle {

// A register with valid bits: up to `slots` items that are sent in one cycle are seen, by every reader, in
// the next cycle and only then. There is no back-pressure. The readers share one clock group. Where several
// blocks write, the order of their items must not matter to the readers.
template <class T>
class Bus {
 public:
  using Message = T;

  explicit Bus(unsigned slots = 1) : slots_(slots) {}

  class In : public Port<Bus> {
   public:
    In(Block* owner, const char* name, unsigned slots = 1)
        : Port<Bus>(owner, name, PortKind::kBusIn, slots) {}
    void bind(Bus& bus) {
      const Block& reader = this->attach(bus);
      bus.readers_clock_ = &reader.clock();
      bus.readers_ |= reader.wake_mask();
    }
    [[gnu::always_inline]] std::span<const T> read() const { return this->channel_->items_of(this->now()); }
    // What has been sent so far for the next cycle. It is for look_ahead() alone.
    std::span<const T> coming() const { return this->channel_->items_of(this->now() + 1); }
  };

  class Out : public Port<Bus> {
   public:
    Out(Block* owner, const char* name, unsigned slots = 1)
        : Port<Bus>(owner, name, PortKind::kBusOut, slots) {}
    void bind(Bus& bus) { this->attach(bus); }
    // The next free item, to be filled in place. It holds stale values.
    [[gnu::always_inline]] T& send() { return this->channel_->append(this->now() + 1, this); }
    [[gnu::always_inline]] void send(const T& item) { send() = item; }
    // What this port has sent in this cycle, for waveforms. It is right from the second call on.
    std::span<const T> sent() const { return this->channel_->sent_by(this->now() + 1, this); }
  };

  // The stale values go too, since they would show at a module's pins.
  void clear() {
    cycles_ = {};
    if (frames_[0] != nullptr) std::fill_n(frames_[0], 2 * slots_, T{});
  }

 protected:
  // Two frames of `slots` items.
  void use_storage(T* items) {
    frames_ = {items, items + slots_};
    room_ = slots_;
  }

 private:
  [[gnu::always_inline]] std::span<const T> items_of(Cycle cycle) const {
    const unsigned frame = cycle % 2;
    if (cycles_[frame] != cycle) return {};
    return {frames_[frame], counts_[frame]};
  }

  [[gnu::always_inline]] T& append(Cycle next, const Out* writer) {
    const unsigned frame = next % 2;
    if (cycles_[frame] != next) {
      cycles_[frame] = next;
      counts_[frame] = 0;
      if (readers_ != 0) readers_clock_->wake_next(readers_);
    }
    if (counts_[frame] >= room_) [[unlikely]] {
      append_slowly(counts_[frame], writer);
    }
    return frames_[frame][counts_[frame]++];
  }

  [[gnu::noinline]] void append_slowly(unsigned slot, const Out* writer) {
    if (slot == slots_) throw std::logic_error("more items were sent in a cycle than the bus has slots");
    if (frames_[0] == nullptr) use_storage((own_storage_ = std::make_unique<T[]>(2 * slots_)).get());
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

  // Odd and even cycles use different frames, so the order of reader and writer cannot matter.
  std::array<Cycle, 2> cycles_{};
  std::array<T*, 2> frames_{};
  ClockGroup* readers_clock_ = nullptr;
  std::uint64_t readers_ = 0;
  std::array<unsigned, 2> counts_{};
  unsigned room_ = 0;  // the slots that need no more than a count: none without storage, or while traced
  unsigned slots_;
  std::unique_ptr<T[]> own_storage_;
  std::unique_ptr<const Out*[]> writers_;  // of each slot
};

// A bus whose items lie beside it in the host's memory.
template <class T, unsigned Slots>
class alignas(kHostLineBytes) CompactBus : public Bus<T> {
 public:
  CompactBus() : Bus<T>(Slots) { this->use_storage(items_.data()); }

 private:
  std::array<T, std::size_t{2} * Slots> items_{};
};

}  // namespace heddle
