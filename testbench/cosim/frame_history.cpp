#include "testbench/cosim/frame_history.h"

#include "systemc/trace/driven_signals.h"
#include "systemc/trace/recent_waves.h"
#include "testbench/cosim/packed_fields.h"

namespace heddle {
namespace {

void show_packed(SignalSink& sink, const Layout& layout, const Bits& bits, unsigned position) {
  Bits value;
  for (const Field& field : layout.fields) {
    for (unsigned index = 0; index < field.count; ++index, position += field.width) {
      const std::string& name = field.item_names[index];
      if (field.bundle != nullptr) {
        if (sink.enter(name)) show_packed(sink, *field.bundle, bits, position);
        sink.leave();
        continue;
      }
      value.assign(divide_up(field.width, 32) + 1, 0);
      copy_bits(value.data(), 0, bits.data(), position, field.width);
      if (field.is_wide()) {
        sink.wide(name, std::as_bytes(std::span(value)).first(field.item_bytes));
      } else {
        sink.bits(name, field.width, std::uint64_t{value[1]} << 32 | value[0]);
      }
    }
  }
}

void show_port(SignalSink& sink, const CatalogPort& port, const PortPins& pins) {
  for (unsigned slot = 0; slot < port.slots; ++slot) {
    sink.enter(port.name, port.slots == 1 ? -1 : static_cast<int>(slot));
    sink.bits("valid", 1, pins.valid >> slot & 1);
    if (port.is_stream) sink.bits("ready", 1, pins.ready);
    show_packed(sink, *port.bundle, pins.data[slot], 0);
    sink.leave();
  }
}

}  // namespace

void FrameHistory::copy(const Frame& from, Frame& to, bool by_block) const {
  for (unsigned port = 0; port < ports_.size(); ++port) {
    if (ports_[port].is_output != by_block) {
      to[port].ready = from[port].ready;
      continue;
    }
    to[port].valid = from[port].valid;
    for (unsigned slot : SetBits(from[port].valid)) to[port].data[slot] = from[port].data[slot];
  }
}

void FrameHistory::note_inputs(Cycle cycle, const Frame& inputs) {
  if (entries_.size() < kEdges) entries_.push_back({.pins = idle_frame(ports_)});
  Entry& entry = entries_[edges_++ % kEdges];
  entry.cycle = cycle;
  entry.has_outputs = false;
  copy(inputs, entry.pins, false);
}

void FrameHistory::note_outputs(const Frame& outputs) {
  Entry& entry = entries_[(edges_ - 1) % kEdges];
  entry.has_outputs = true;
  copy(outputs, entry.pins, true);
}

// The edge that takes a cycle's inputs ends that cycle.
void FrameHistory::write_vcd(const std::string& path, const std::string& scope,
                             std::uint64_t period_ps) const {
  const Frame idle = idle_frame(ports_);
  Frame pins = idle;
  bool clock_rose = false;
  const auto show = [&](SignalSink& sink) {
    show_gated_clock(sink, "clk_i", clock_rose);
    for (unsigned port = 0; port < ports_.size(); ++port) show_port(sink, ports_[port], pins[port]);
  };
  const auto entry = [&](std::uint64_t edge) -> const Entry& { return entries_[edge % kEdges]; };
  std::uint64_t first = edges_ - entries_.size();
  while (first < edges_ && entry(first).cycle + RecentWaves::kLongestGlance < entry(edges_ - 1).cycle)
    ++first;
  RecentWaves waves(scope, show, edges_ == 0 ? 1 : entry(edges_ - 1).cycle - entry(first).cycle + 2,
                    period_ps);
  for (std::uint64_t edge = first; edge < edges_; ++edge) {
    const Cycle cycle = entry(edge).cycle;
    copy(entry(edge).pins, pins, false);
    waves.sample(cycle);
    if (!entry(edge).has_outputs) break;
    copy(entry(edge).pins, pins, true);
    clock_rose = true;
    if (edge + 1 < edges_ && entry(edge + 1).cycle == cycle + 1) continue;
    copy(idle, pins, false);
    waves.sample(cycle + 1);
    clock_rose = false;
  }
  waves.write_vcd(path);
}

}  // namespace heddle
