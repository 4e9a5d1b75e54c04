// The scoreboard of rtl/scoreboard, which has a port for each field that it needs.

#include "testbench/cosim/designs/verilog_design.h"
#include "testbench/cosim/scoreboard_pins.h"

namespace heddle {
namespace {

class FieldScoreboard final : public VerilogDesign {
 public:
  FieldScoreboard(const BlockKind& kind, const RtlDesign& design, bool hazard_check, const DesignPlace& place)
      : VerilogDesign(kind, design, place) {
    pins_.hazard_check.set(hazard_check);
  }

 private:
  enum Port : std::uint8_t { kStart, kDecoded, kRetire, kRead, kExited, kReady, kDrained };

  bool keeps_history() const override { return true; }
  bool may_stop() const override { return true; }
  bool is_active() const override { return *pins_.active != 0; }

  void idle_inputs() override {
    offer(idle_frame(ports_));
    no_news_ = {};
  }

  static Warps warps_on(const PortPins& port) {
    WarpMask warps = 0;
    for (unsigned slot : SetBits(port.valid)) warps |= unpack<Warps>(port.data[slot]).warps;
    return {warps};
  }

  void offer(const Frame& inputs) {
    const PortPins& decoded = inputs[kDecoded];
    for (unsigned slot : SetBits(std::exchange(fetch_slots_, decoded.valid) & ~decoded.valid))
      pins_.fetch.set({}, slot);
    for (unsigned slot : SetBits(decoded.valid)) {
      const auto group = unpack<DecodeGroup>(decoded.data[slot]);
      ScoreboardFetch fetch{group.count, group.warp};
      for (unsigned index = 0; index < kFetchWidth; ++index)
        fetch.instructions[index] = group.ops[index].rows;
      pins_.fetch.set(fetch, slot);
    }
    pins_.retire.set_valid(inputs[kRetire].valid);
    for (unsigned slot : SetBits(inputs[kRetire].valid))
      pins_.retire.set(unpack<Retire>(inputs[kRetire].data[slot]), slot);
    pins_.late_read.set(warps_on(inputs[kRead]));
    pins_.exited.set(warps_on(inputs[kExited]));
  }

  // Its outputs have no valid bits: they count in every cycle.
  void read_outputs(Frame& outputs) override {
    outputs[kReady].valid = outputs[kDrained].valid = 0;
    ReadyWarps ready = pins_.ready.get();
    ready.second &= ready.first;
    if (ready != no_news_) send(outputs[kReady], 0, ready);
    no_news_ = {.short_waits = ready.short_waits, .long_waits = ready.long_waits};
    if (const Warps drained = pins_.drained.get(); drained.warps != 0) send(outputs[kDrained], 0, drained);
  }

  void step(Cycle cycle, const Frame& inputs, Frame& outputs) override {
    offer(inputs);
    settle(cycle);
    clock(cycle);
    read_outputs(outputs);
  }

  std::string name_of(unsigned port, unsigned /*slot*/, std::string_view /*pin*/) const override {
    return port == kReady ? "first_o, short_wait_o or long_wait_o" : "drained_o";
  }
  std::string name_of(unsigned port, unsigned /*slot*/, const Leaf& leaf) const override {
    return port == kReady ? pins_.ready.signal_at(leaf.offset, 0) : "drained_o";
  }

  ScoreboardPins pins_{rtl_};
  ReadyWarps no_news_;
  std::uint64_t fetch_slots_ = 0;  // that the last step used
};

}  // namespace

std::unique_ptr<VerilogDesign> make_field_scoreboard(const BlockKind& kind, const RtlDesign& design,
                                                     const Settings& settings, const DesignPlace& place) {
  return std::make_unique<FieldScoreboard>(kind, design, settings.at("sm.hazard_check") != 0, place);
}

}  // namespace heddle
