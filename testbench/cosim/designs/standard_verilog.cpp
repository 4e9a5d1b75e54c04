// A module with the standard pins: valid, data and, for a stream, ready for each of the block's ports.

#include <cstring>
#include <fmt/core.h>

#include "isa/support/error.h"
#include "testbench/cosim/designs/verilog_design.h"

namespace heddle {
namespace {

// One port of the module, of any width.
class Wires {
 public:
  Wires() = default;
  Wires(RtlInstance& rtl, const std::string& name, unsigned width, bool is_output)
      : value_(rtl.connect(name, width, is_output, nullptr)), bytes_(RtlInstance::bytes_of(width)) {}

  explicit operator bool() const { return value_ != nullptr; }
  // Of the lowest 64 bits.
  std::uint64_t get() const {
    std::uint64_t number = 0;
    std::memcpy(&number, value_, std::min<unsigned>(bytes_, sizeof number));
    return number;
  }
  void set(std::uint64_t number) { std::memcpy(value_, &number, std::min<unsigned>(bytes_, sizeof number)); }

  void read(unsigned slot, unsigned width, Bits& bits) const {
    const auto narrow = std::bit_cast<Halves>(get());
    copy_bits(bits.data(), 0, is_wide() ? words() : narrow.data(), slot * width, width);
  }
  void write(unsigned slot, unsigned width, const Bits& bits) {
    auto narrow = std::bit_cast<Halves>(get());
    copy_bits(is_wide() ? words() : narrow.data(), slot * width, bits.data(), 0, width);
    if (!is_wide()) set(std::bit_cast<std::uint64_t>(narrow));
  }

 private:
  using Halves = std::array<std::uint32_t, 2>;

  bool is_wide() const { return bytes_ > sizeof(Halves); }
  std::uint32_t* words() const { return static_cast<std::uint32_t*>(value_); }

  void* value_ = nullptr;
  unsigned bytes_ = 0;
};

class StandardVerilog final : public VerilogDesign {
 public:
  StandardVerilog(const BlockKind& kind, const RtlDesign& design, const Settings& settings,
                  const DesignPlace& place)
      : VerilogDesign(kind, design, place) {
    for (const CatalogPort& port : ports_) {
      Pins& pins = pins_.emplace_back();
      pins.valid = {rtl_, pin_name(port, "valid"), port.slots, port.is_output};
      pins.data = {rtl_, pin_name(port, "data"), port.slots * port.bundle->width, port.is_output};
      if (port.is_stream) pins.ready = {rtl_, pin_name(port, "ready"), 1, !port.is_output};
    }
    connect_optional_pins(settings, place.index);
  }

 private:
  struct Pins {
    Wires valid, data, ready;
  };

  void connect_optional_pins(const Settings& settings, unsigned index) {
    Settings by_pin{{setting_pin("index"), index}};
    for (const auto& [key, value] : settings) by_pin[setting_pin(key)] = value;
    for (const HeddleRtlPort* port = rtl_.design().api->ports; port->name != nullptr; ++port) {
      const std::string name = port->name;
      if (name == "active_o") active_ = {rtl_, name, 1, true};
      if (name == "cycle_i") cycle_ = {rtl_, name, cycle_bits_ = port->width, false};
      const auto setting = by_pin.find(name);
      if (setting == by_pin.end()) continue;
      if (setting->second > low_bits(port->width)) {
        throw InputError(fmt::format("{}: error: {} has {} bits, too few for its value {}",
                                     rtl_.design().source, name, port->width, setting->second));
      }
      Wires(rtl_, name, port->width, false).set(setting->second);
    }
  }

  bool may_stop() const override { return static_cast<bool>(active_); }
  bool is_active() const override { return active_.get() != 0; }

  void idle_inputs() override {
    for (unsigned port = 0; port < ports_.size(); ++port) {
      if (!ports_[port].is_output) pins_[port].valid.set(0);
      if (ports_[port].is_output && ports_[port].is_stream) pins_[port].ready.set(1);
    }
  }

  void read_outputs(Frame& outputs) override {
    for (unsigned port = 0; port < ports_.size(); ++port) {
      const Pins& pins = pins_[port];
      if (!ports_[port].is_output) {
        if (pins.ready) outputs[port].ready = pins.ready.get() != 0;
        continue;
      }
      outputs[port].valid = pins.valid.get();
      for (unsigned slot : SetBits(outputs[port].valid))
        pins.data.read(slot, ports_[port].bundle->width, outputs[port].data[slot]);
    }
  }

  void step(Cycle cycle, const Frame& inputs, Frame& outputs) override {
    if (cycle_) cycle_.set(cycle & low_bits(cycle_bits_));
    for (unsigned port = 0; port < ports_.size(); ++port) {
      Pins& pins = pins_[port];
      if (ports_[port].is_output) {
        if (pins.ready) pins.ready.set(inputs[port].ready);
        continue;
      }
      pins.valid.set(inputs[port].valid);
      for (unsigned slot : SetBits(inputs[port].valid))
        pins.data.write(slot, ports_[port].bundle->width, inputs[port].data[slot]);
    }
    settle(cycle);
    for (unsigned port = 0; port < ports_.size(); ++port) {
      if (ports_[port].is_output) {
        expect_unchanged(port, outputs[port]);
      } else if (pins_[port].ready) {
        outputs[port].moved = inputs[port].valid & pins_[port].ready.get();
      }
    }
    clock(cycle);
    read_outputs(outputs);
  }

  // The chip has acted on the outputs since the last edge.
  void expect_unchanged(unsigned port, const PortPins& before) {
    const char* changed = pins_[port].valid.get() != before.valid ? "valid" : nullptr;
    for (unsigned slot : SetBits(changed == nullptr && !rtl_.design().is_builtin ? before.valid : 0)) {
      seen_.assign(before.data[slot].size(), 0);
      pins_[port].data.read(slot, ports_[port].bundle->width, seen_);
      if (seen_ != before.data[slot]) changed = "data";
    }
    if (changed == nullptr) return;
    throw DesignFault(fmt::format("changed {} between two clock edges; it must come from registers alone",
                                  pin_name(ports_[port], changed)));
  }

  std::vector<Pins> pins_;
  Wires active_, cycle_;
  unsigned cycle_bits_ = 0;
  Bits seen_;
};

}  // namespace

std::unique_ptr<VerilogDesign> make_standard_verilog(const BlockKind& kind, const RtlDesign& design,
                                                     const Settings& settings, const DesignPlace& place) {
  return std::make_unique<StandardVerilog>(kind, design, settings, place);
}

}  // namespace heddle
