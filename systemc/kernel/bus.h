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
  using Count = ClockGroup::BusCount;

  explicit Bus(unsigned slots = 1) : slots_(slots), frame_bytes_(slots * sizeof(T)) {
    if (slots > std::numeric_limits<std::uint8_t>::max()) throw std::length_error("a bus is too wide");
  }

  class In : public Port<Bus> {
   public:
    In(Block* owner, const char* name, unsigned slots = 1)
        : Port<Bus>(owner, name, PortKind::kBusIn, slots) {}
    void bind(Bus& bus) {
      bus.join(*this->clock_);
      bus.readers_ |= this->attach(bus).wake_mask();
      count_ = bus.count_;
    }
    [[gnu::always_inline]] std::span<const T> read() const {
      if (*count_ == Count{}) return {};
      return {this->channel().frame_of(this->now()), static_cast<std::size_t>(*count_)};
    }
    // What has been sent so far for the next cycle, for those who step a clock themselves.
    std::span<const T> coming() const { return this->channel().coming(); }

   private:
    static constexpr Count kUnbound{};
    const Count* count_ = &kUnbound;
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
    std::span<const T> sent() const { return this->channel().sent_by(this); }
  };

  // Once it is wired. A wide bus seldom carries more than its first items.
  void keep_warm() const {
    const std::size_t used =
        std::min<std::size_t>(frame_bytes_, std::clamp<std::size_t>(4 * sizeof(T), 64, 192));
    clock_->domain().keep_warm(readers_, &items_, items_ == nullptr ? 1 : 4 * sizeof(std::uint64_t) + used);
    if (items_ != nullptr) clock_->domain().keep_warm(readers_, frame_of(1), used);
  }

  void clear() {
    if (count_ != nullptr) *count_ = coming_count() = {};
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
    if (clock_ == nullptr) count_ = clock.add_bus();
    clock_ = &clock;
  }

  [[gnu::always_inline]] T* frame_of(Cycle cycle) const {
    return reinterpret_cast<T*>(reinterpret_cast<char*>(items_) + cycle % 2 * frame_bytes_);
  }

  Count& coming_count() const { return count_[ClockGroup::kMaxBuses]; }
  std::span<const T> coming() const {
    return {frame_of(clock_->now() + 1), static_cast<std::size_t>(coming_count())};
  }

  [[gnu::always_inline]] T& append(ClockGroup& clock, const Out* writer) {
    const auto slot = static_cast<unsigned>(coming_count());
    if (slot >= room_) [[unlikely]] {
      append_slowly(slot, writer);
    }
    coming_count() = static_cast<Count>(slot + 1);
    clock.wake_next(readers_);
    return frame_of(clock.now() + 1)[slot];
  }

  [[gnu::noinline]] void append_slowly(unsigned slot, const Out* writer) {
    if (slot == slots_) throw std::logic_error("more items were sent in a cycle than the bus has slots");
    if (items_ == nullptr) use_storage((own_storage_ = std::make_unique<T[]>(2 * slots_)).get());
    if (!writers_) return;
    writers_[slot] = writer;
    room_ = 0;
  }

  // A block's items lie together, since it sends them within one tick.
  std::span<const T> sent_by(const Out* writer) {
    if (!writers_) writers_ = std::make_unique<const Out*[]>(slots_);
    room_ = 0;
    const std::span<const T> items = coming();
    unsigned first = 0, count = 0;
    while (first < items.size() && writers_[first] != writer) ++first;
    while (first + count < items.size() && writers_[first + count] == writer) ++count;
    return items.subspan(first, count);
  }

  const ClockGroup* clock_ = nullptr;
  unsigned slots_;
  std::unique_ptr<T[]> own_storage_;
  std::unique_ptr<const Out*[]> writers_;  // of each slot
  // The rest shares a line of the host's cache with a CompactBus's first items. Odd and even cycles use
  // different frames, so the order of reader and writer cannot matter.
  alignas(kHostLineBytes) T* items_ = nullptr;
  Count* count_ = nullptr;
  std::uint64_t readers_ = 0;
  std::uint32_t frame_bytes_;
  std::uint32_t room_ = 0;  // the slots that need no more than a count: none without storage, or while traced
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
