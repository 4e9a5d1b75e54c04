// The sync stack of rtl/sync_stack, which has a port for each field and a slot for each bank of warps.

#include "testbench/cosim/designs/verilog_design.h"
#include "testbench/cosim/sync_stack_pins.h"

namespace heddle {
namespace {

class FieldSyncStack final : public VerilogDesign {
 public:
  FieldSyncStack(const BlockKind& kind, const RtlDesign& design, Divergence divergence,
                 const DesignPlace& place)
      : VerilogDesign(kind, design, place) {
    pins_.independent.set(divergence == Divergence::kIndependent);
    if (rtl_.has_port("active_o")) active_.emplace(rtl_, "active_o");
  }

 private:
  enum Port : std::uint8_t { kStart, kStep, kRedirect, kArrived, kExited };

  bool keeps_history() const override { return true; }
  // Heddle's own has no pin to say so, but it answers in the next cycle.
  bool may_stop() const override { return active_ || rtl_.design().is_builtin; }
  bool is_active() const override { return active_ && active_->value() != 0; }

  void idle_inputs() override {
    pins_.start.set_valid(0);
    pins_.step.set_valid(0);
  }

  void read_outputs(Frame& outputs) override {
    outputs[kRedirect].valid = outputs[kArrived].valid = outputs[kExited].valid = 0;
    Warps arrived, exited;
    for (unsigned bank : SetBits(pins_.redirect.valid())) {
      const Redirect redirect = pins_.redirect.get(bank);
      send(outputs[kRedirect], bank, redirect);
      arrived.warps |= WarpMask{redirect.at_barrier} << redirect.warp;
      exited.warps |= WarpMask{redirect.exited} << redirect.warp;
    }
    if (arrived.warps != 0) send(outputs[kArrived], 0, arrived);
    if (exited.warps != 0) send(outputs[kExited], 0, exited);
  }

  void step(Cycle cycle, const Frame& inputs, Frame& outputs) override {
    pins_.start.set_valid(inputs[kStart].valid);
    if (inputs[kStart].valid != 0) pins_.start.set(unpack<WarpStart>(inputs[kStart].data[0]));
    steps_.clear();
    for (unsigned slot : SetBits(inputs[kStep].valid))
      steps_.push_back(unpack<WarpStep>(inputs[kStep].data[slot]));
    pins_.step.offer_all(steps_);
    settle(cycle);
    clock(cycle);
    read_outputs(outputs);
  }

  std::string name_of(unsigned /*port*/, unsigned /*slot*/, std::string_view /*pin*/) const override {
    return pins_.redirect.valid_name();
  }
  // The other outputs follow from the redirects, which are compared first.
  std::string name_of(unsigned /*port*/, unsigned slot, const Leaf& leaf) const override {
    return pins_.redirect.signal_at(leaf.offset, slot);
  }

  SyncStackPins pins_{rtl_};
  std::optional<RtlOut<>> active_;
  std::vector<WarpStep> steps_;
};

}  // namespace

std::unique_ptr<VerilogDesign> make_field_sync_stack(const BlockKind& kind, const RtlDesign& design,
                                                     const Settings& settings, const DesignPlace& place) {
  return std::make_unique<FieldSyncStack>(kind, design, static_cast<Divergence>(settings.at("sm.divergence")),
                                          place);
}

}  // namespace heddle
