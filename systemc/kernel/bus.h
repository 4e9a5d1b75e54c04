#pragma once

#include <array>
#include <span>
#include <stdexcept>

#include "systemc/kernel/port.h"

namespace heddle {

// A register with valid bits: up to Width items that are sent in one cycle are seen, by every reader, in the
// next cycle and only then. There is no back-pressure. The readers share one clock group. Where
// several blocks write, the order of their items must not matter to the readers.
template <class T, unsigned Width = 1>
class alignas(kHostLineBytes) Bus {
 public:
  class In : public Port<Bus> {
   public:
    using Port<Bus>::Port;
    void bind(Bus& bus) {
      const Block& reader = this->attach(bus);
      bus.readers_clock_ = &reader.clock();
      bus.readers_ |= reader.wake_mask();
    }
    std::span<const T> read() const { return this->channel_->seen(); }
    // What has been sent so far for the next cycle. It is for look_ahead() alone.
    std::span<const T> coming() const { return this->channel_->items_of(this->now() + 1); }
    void show(SignalSink& sink) const { this->channel_->show(sink, this->name()); }
  };

  class Out : public Port<Bus> {
   public:
    using Port<Bus>::Port;
    void bind(Bus& bus) { bus.domain_ = &this->attach(bus).clock().domain(); }
    // The next free item, to be filled in place. It holds stale values.
    T& send() { return this->channel_->append(); }
    void send(const T& item) { send() = item; }
    // What has been sent in this cycle, for waveforms.
    std::span<const T> sent() const { return this->channel_->items_of(this->channel_->domain_->now() + 1); }
  };

 private:
  [[gnu::always_inline]] std::span<const T> items_of(Cycle cycle) const {
    const unsigned frame = cycle % 2;
    if (cycles_[frame] != cycle) return {};
    return {frames_[frame].data(), counts_[frame]};
  }
  std::span<const T> seen() const { return items_of(domain_->now()); }

  [[gnu::always_inline]] T& append() {
    const Cycle next = domain_->now() + 1;
    const unsigned frame = next % 2;
    if (cycles_[frame] != next) {
      cycles_[frame] = next;
      counts_[frame] = 1;
      if (readers_ != 0) readers_clock_->wake_next(readers_);
      return frames_[frame][0];
    }
    if (counts_[frame] == Width) overflow();
    return frames_[frame][counts_[frame]++];
  }
  [[noreturn, gnu::noinline]] static void overflow() {
    throw std::logic_error("more items were sent in a cycle than the bus is wide");
  }

  void show(SignalSink& sink, const char* name) const {
    const std::span<const T> items = seen();
    for (unsigned slot = 0; slot < Width; ++slot) {
      show_port(sink, name, slot < items.size() ? &items[slot] : nullptr,
                Width == 1 ? -1 : static_cast<int>(slot));
    }
  }

  const ClockDomain* domain_ = nullptr;
  ClockGroup* readers_clock_ = nullptr;
  std::uint64_t readers_ = 0;
  // Odd and even cycles use different frames, so the order of reader and writer cannot matter.
  std::array<Cycle, 2> cycles_{};
  std::array<unsigned, 2> counts_{};
  std::array<std::array<T, Width>, 2> frames_{};
};

}  // namespace heddle
