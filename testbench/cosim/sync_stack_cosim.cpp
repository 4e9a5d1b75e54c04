#include "testbench/cosim/sync_stack_cosim.h"

#include <fmt/core.h>

#include "systemc/sm/sync_stack.h"
#include "testbench/cosim/referee.h"
#include "testbench/cosim/sync_stack_pins.h"

extern "C" const HeddleRtlApi heddle_rtl_heddle_sync_stack;

namespace heddle {
namespace {

// Runs the Verilog on the block's inputs. In lockstep the model runs too, and every output is compared.
// Alone, the Verilog may take its time, but is held to the rules of the ports.
class CosimSyncStack final : public SyncStack {
 public:
  CosimSyncStack(const sc_core::sc_module_name& name, SmContext& context, const RtlDesign& design,
                 bool lockstep)
      : SyncStack(name, context), design_(design), lockstep_(lockstep), model_(context), sites_(context) {}

  void reset() override {
    model_ = SyncStackLogic(context());
    unanswered_ = latest_ = 0;
    sites_ = PerWarp<InstructionSite>(context());
    if (!verilog_) return;
    verilog_->pins.start.set_valid(0);
    verilog_->pins.step.set_valid(0);
    verilog_->referee.reset();
  }
  void check_inputs() const override { model_.check_inputs(*this); }
  // The model follows the same steps in either mode, for messages, reports and waveforms.
  PathTable::Entries entries(unsigned warp) const override { return model_.paths(warp).entries(); }
  void show(SignalSink& sink) const override {
    model_.show(sink, *this);
    verilog().referee.show(sink);
  }

 private:
  struct Verilog {
    Verilog(const Block& block, const RtlDesign& design, bool lockstep) : referee(block, design, lockstep) {}
    Referee referee;
    SyncStackPins pins{referee.rtl()};
  };

  // An SM that never runs a warp, and is never traced, has no instance.
  Verilog& verilog() const {
    if (!verilog_) {
      verilog_ = std::make_unique<Verilog>(*this, design_, lockstep_);
      verilog_->pins.independent.set(config().divergence == Divergence::kIndependent);
      verilog_->referee.reset();
    }
    return *verilog_;
  }

  void tick() override {
    if (start_i.read().empty() && step_i.read().empty() && unanswered_ == 0) return;
    note_inputs();
    auto& [referee, pins] = verilog();
    pins.start.offer_all(start_i.read());
    pins.step.offer_all(step_i.read());
    referee.settle(sites_[latest_]);
    referee.clock(sites_[latest_]);

    const Redirects model = model_.step(*this);
    if (lockstep_) compare(model);
    Redirects redirects;
    for (unsigned bank : SetBits(pins.redirect.valid()))
      redirects.push_back(checked(pins.redirect.get(bank)));
    drive(redirects);

    if (referee.hangs(unanswered_ != 0 && pins.redirect.valid() == 0)) {
      referee.hung("it has not answered a step", sites_[std::countr_zero(unanswered_)]);
    }
    if (unanswered_ != 0) stay_awake();
  }

  void note_inputs() {
    for (const WarpStart& start : start_i.read())
      sites_.use(latest_ = start.warp) = {monitor().identity(start.warp)};
    for (const WarpStep& step : step_i.read()) {
      const unsigned warp = step.warp;
      sites_[latest_ = warp].pc = step.pc;
      if (step.last && step.action != StepAction::kPush) unanswered_ |= bit(warp);
    }
  }

  void compare(const Redirects& model) const {
    const auto& [referee, pins] = verilog();
    unsigned banks = 0;
    for (const Redirect& wanted : model) banks |= bit(pins.redirect.slot_for(wanted));
    referee.expect(pins.redirect.valid_name(), banks, pins.redirect.valid(), sites_[latest_]);
    for (const Redirect& wanted : model)
      referee.expect_none(pins.redirect.compare(wanted, pins.redirect.slot_for(wanted)), sites_[wanted.warp]);
  }

  const Redirect& checked(const Redirect& redirect) {
    const Referee& referee = verilog().referee;
    if ((unanswered_ & bit(redirect.warp)) == 0) {
      referee.fail(fmt::format("redirected warp {}, which waits for no answer", redirect.warp),
                   sites_[latest_]);
    }
    const InstructionSite& site = sites_[redirect.warp];
    const Launch* launch = site.warp.launch;
    const bool outside = launch != nullptr && redirect.pc >= launch->kernel->code.size();
    if (redirect.active != 0 && (redirect.exited || outside)) {
      referee.fail(fmt::format("sent lanes {:#x} to {}, outside the kernel or after their exit",
                               redirect.active, redirect.pc),
                   site);
    }
    unanswered_ &= ~bit(redirect.warp);
    return redirect;
  }

  RtlDesign design_;
  bool lockstep_;
  SyncStackLogic model_;
  mutable std::unique_ptr<Verilog> verilog_;
  WarpMask unanswered_ = 0;
  unsigned latest_ = 0;
  PerWarp<InstructionSite> sites_;
};

}  // namespace

RtlDesign builtin_sync_stack() {
  return {&heddle_rtl_heddle_sync_stack, "rtl/sync_stack/heddle_sync_stack.sv"};
}

SmFactories::Factory<SyncStack> sync_stack_factory(const RtlDesign& design, bool lockstep) {
  if (!design.is_builtin) {
    RtlInstance probe(design);
    const SyncStackPins pins(probe);
    probe.check_ports();
  }
  return [=](const char* name, SmContext& context) {
    return std::make_unique<CosimSyncStack>(name, context, design, lockstep);
  };
}

}  // namespace heddle
