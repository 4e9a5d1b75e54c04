#include "testbench/cosim/port_ends.h"

#include <algorithm>
#include <utility>

namespace heddle {

PortEnds::PortEnds(const Block& block) : block_(block) {
  for (const PortEntry& port : block.ports()) ends_.push_back({port.type().near_end(port), port.kind});
}

void PortEnds::reset() {
  for (End& end : ends_) end = {std::move(end.end), end.kind};
  for (PortPins& pins : pins_) pins = {.data = std::move(pins.data)};
}

void PortEnds::sample_bus(const NearEnd& end, PortPins& pins) {
  const unsigned count = end.size();
  pins.valid = pins.moved = low_bits(count);
  for (unsigned slot = 0; slot < count; ++slot) end.get(slot, pins.data[slot]);
}

void PortEnds::sample_inputs(Cycle now) {
  // Most of a chip's copies of a block may never be used.
  const bool is_first = !std::exchange(has_sampled_, true);
  for (const PortEntry& port : std::span(block_.ports()).first(is_first ? ends_.size() : 0))
    pins_.push_back({.data = std::vector(port.slots, Bits(divide_up(port.type().layout().width, 32)))});

  for (unsigned port = 0; port < ends_.size(); ++port) {
    End& end = ends_[port];
    PortPins& pins = pins_[port];
    pins.moved = 0;
    if (end.kind == PortKind::kBusIn) pins.valid = 0;
    if (!end.end->bound()) continue;
    switch (end.kind) {
      case PortKind::kBusIn:
        sample_bus(*end.end, pins);
        break;
      case PortKind::kBusOut:
        if (is_first) end.end->size();  // from now on the bus notes who sends what
        break;
      case PortKind::kStreamIn:
        pins.valid = end.end->arrival(end.lent) <= now;
        if (pins.valid != 0 && !std::exchange(end.offered, true)) end.end->get(end.lent, pins.data[0]);
        break;
      case PortKind::kStreamOut:
        if (end.end->size() + end.end->popped_now() < end.held) end.lent = false;
        pins.ready = !end.lent;
        end.stalled = pins.valid != 0 && end.lent;
        end.lent |= pins.valid != 0;
        break;
    }
  }
}

void PortEnds::overhear(const PortEntry& port, const Bits& item) { ends_[index_of(port)].overheard = item; }

void PortEnds::add_overheard() {
  for (unsigned port = 0; port < ends_.size(); ++port) {
    if (ends_[port].overheard.empty()) continue;
    pins_[port].data[0] = std::exchange(ends_[port].overheard, {});
    pins_[port].valid = pins_[port].moved = 1;
  }
}

bool PortEnds::is_busy(Cycle now) const {
  return std::ranges::any_of(ends_, [now](const End& end) {
    if (end.kind == PortKind::kStreamOut) return end.held != 0;
    return end.kind == PortKind::kStreamIn && end.end->bound() && end.end->arrival(end.lent) <= now + 1;
  });
}

void PortEnds::sample_outputs(Cycle now) {
  for (unsigned port = 0; port < ends_.size(); ++port) {
    End& end = ends_[port];
    PortPins& pins = pins_[port];
    if (end.kind == PortKind::kBusIn || !end.end->bound()) continue;
    if (end.kind == PortKind::kBusOut) {
      sample_bus(*end.end, pins);
    } else if (end.kind == PortKind::kStreamIn) {
      pins.moved = end.lent ? 0 : pins.valid;
      end.offered &= pins.moved == 0;
      end.lent = (end.lent || pins.moved != 0) && end.end->popped_now() == 0;
      pins.ready = !end.lent;
    } else {
      const unsigned popped = end.end->popped_now(), place = end.lent - popped;
      end.held = end.end->size() + popped;
      if (end.stalled) continue;
      pins.valid = pins.moved = end.end->arrival(place) <= now + 1;
      if (pins.valid != 0) end.end->get(place, pins.data[0]);
    }
  }
}

// A design has its own queues. The channel holds the reader's skid register, and the item on the pins.
void PortEnds::shorten_queues() {
  for (End& end : ends_) {
    if (end.kind == PortKind::kStreamOut) end.end->shape_queue(2);
  }
}

std::optional<unsigned> PortEnds::find_moves() {
  for (unsigned port = 0; port < ends_.size(); ++port) {
    End& end = ends_[port];
    PortPins& pins = pins_[port];
    if (end.kind == PortKind::kBusOut) pins.moved = pins.valid;
    if (end.kind == PortKind::kStreamIn && pins.moved != 0) {
      if (std::exchange(end.lent, true)) end.end->consume();
      end.offered = false;
    }
    if (end.kind != PortKind::kStreamOut) continue;
    if (end.stalled && (pins.valid == 0 || pins.data[0] != end.shown)) return port;
    pins.moved = end.stalled ? 0 : pins.valid;
    if (pins.moved != 0) end.shown = pins.data[0];
  }
  return std::nullopt;
}

void PortEnds::consume_inputs() {
  for (unsigned port = 0; port < ends_.size(); ++port) {
    End& end = ends_[port];
    if (!end.end->bound()) continue;
    if (end.kind == PortKind::kBusIn && pins_[port].valid != 0) end.end->consume();
    if (end.kind == PortKind::kStreamOut) end.held = end.end->size() + end.end->popped_now();
    if (end.kind == PortKind::kStreamIn && pins_[port].ready && std::exchange(end.lent, false))
      end.end->consume();
  }
}

}  // namespace heddle
