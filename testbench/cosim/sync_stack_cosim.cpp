#include "testbench/cosim/sync_stack_cosim.h"

#include <fmt/core.h>

#include "systemc/sm/sync_stack.h"
#include "testbench/cosim/referee.h"

extern "C" const HeddleRtlApi heddle_rtl_heddle_sync_stack;

namespace heddle {
namespace {

// The ports of rtl/sync_stack/heddle_sync_stack.sv.
struct SyncStackPins {
  static constexpr unsigned kSlotBits = 4, kActionBits = 4;

  explicit SyncStackPins(RtlInstance& instance) : rtl(instance) {}

  void offer(std::span<const WarpStart> starts) {
    start_valid.set(!starts.empty());
    for (const WarpStart& start : starts) {
      start_warp.set(start.warp);
      start_lanes.set(start.lanes);
    }
  }

  void offer(std::span<const WarpStep> steps) {
    unsigned valid = 0, last = 0, slots = 0, actions = 0;
    for (const WarpStep& step : steps) {
      const unsigned warp = step.warp;
      const unsigned bank = warp % kStackBanks;
      valid |= 1U << bank;
      last |= unsigned{step.last} << bank;
      slots |= warp / kStackBanks << kSlotBits * bank;
      actions |= static_cast<unsigned>(step.action) << kActionBits * bank;
      step_pc.write(step.pc, 4 * bank);
      step_target.write(step.target, 4 * bank);
      step_lanes.write(step.lanes, 4 * bank);
    }
    step_valid.set(valid);
    step_last.set(last);
    step_slot.set(slots);
    step_action.set(actions);
  }

  Redirect redirect(unsigned bank) const {
    const unsigned slot = *redirect_slot >> kSlotBits * bank & low_bits(kSlotBits);
    Redirect redirect{.warp = static_cast<std::uint8_t>(slot * kStackBanks + bank),
                      .at_barrier = (*redirect_at_barrier & bit(bank)) != 0,
                      .exited = (*redirect_exited & bit(bank)) != 0};
    redirect_pc.read(redirect.pc, 4 * bank);
    redirect_active.read(redirect.active, 4 * bank);
    return redirect;
  }

  RtlInstance& rtl;
  RtlIn<> cfg_independent{rtl, "cfg_independent_i"};
  RtlIn<> start_valid{rtl, "start_valid_i"};
  RtlIn<6> start_warp{rtl, "start_warp_i"};
  RtlIn<32> start_lanes{rtl, "start_lanes_i"};
  RtlIn<4> step_valid{rtl, "step_valid_i"}, step_last{rtl, "step_last_i"};
  RtlIn<16> step_slot{rtl, "step_slot_i"}, step_action{rtl, "step_action_i"};
  RtlIn<128> step_pc{rtl, "step_pc_i"}, step_target{rtl, "step_target_i"}, step_lanes{rtl, "step_lanes_i"};
  RtlOut<4> redirect_valid{rtl, "redirect_valid_o"};
  RtlOut<16> redirect_slot{rtl, "redirect_slot_o"};
  RtlOut<128> redirect_pc{rtl, "redirect_pc_o"}, redirect_active{rtl, "redirect_active_o"};
  RtlOut<4> redirect_at_barrier{rtl, "redirect_at_barrier_o"}, redirect_exited{rtl, "redirect_exited_o"};
};

// Runs the Verilog on the block's inputs. In lockstep the model runs too, and every output is compared.
// Alone, the Verilog may take its time, but is held to the rules of the ports.
class CosimSyncStack final : public SyncStack {
 public:
  CosimSyncStack(const sc_core::sc_module_name& name, SmContext& context, const RtlDesign& design,
                 bool lockstep)
      : SyncStack(name, context), design_(design), lockstep_(lockstep), model_(context) {}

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
      verilog_->pins.cfg_independent.set(config().divergence == Divergence::kIndependent);
      verilog_->referee.reset();
    }
    return *verilog_;
  }

  void tick() override {
    if (start_i.read().empty() && step_i.read().empty() && unanswered_ == 0) return;
    note_inputs();
    auto& [referee, pins] = verilog();
    pins.offer(start_i.read());
    pins.offer(step_i.read());
    referee.settle(sites_[latest_]);
    referee.clock(sites_[latest_]);

    const Redirects model = model_.step(*this);
    if (lockstep_) compare(model);
    Redirects redirects;
    for (unsigned bank : SetBits(unsigned{*pins.redirect_valid}))
      redirects.push_back(checked(pins.redirect(bank)));
    drive(redirects);

    if (referee.hangs(unanswered_ != 0 && *pins.redirect_valid == 0)) {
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
    for (const Redirect& redirect : model) banks |= bit(redirect.warp % kStackBanks);
    referee.expect(pins.redirect_valid, banks, sites_[latest_]);
    for (const Redirect& wanted : model) {
      const Redirect got = pins.redirect(wanted.warp % kStackBanks);
      const InstructionSite& site = sites_[wanted.warp];
      referee.expect(pins.redirect_slot.name(), wanted.warp / kStackBanks, got.warp / kStackBanks, site);
      referee.expect(pins.redirect_pc.name(), wanted.pc, got.pc, site);
      referee.expect(pins.redirect_active.name(), wanted.active, got.active, site);
      referee.expect(pins.redirect_at_barrier.name(), wanted.at_barrier, got.at_barrier, site);
      referee.expect(pins.redirect_exited.name(), wanted.exited, got.exited, site);
    }
  }

  const Redirect& checked(const Redirect& redirect) {
    const Referee& referee = verilog().referee;
    if ((unanswered_ & bit(redirect.warp)) == 0) {
      referee.fail(fmt::format("redirected warp {}, which waits for no answer", redirect.warp),
                   sites_[latest_]);
    }
    const InstructionSite& site = sites_[redirect.warp];
    if (redirect.active != 0 && (redirect.exited || redirect.pc >= site.warp.launch->kernel->code.size())) {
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
    SyncStackPins(probe).rtl.check_ports();
  }
  return [=](const char* name, SmContext& context) {
    return std::make_unique<CosimSyncStack>(name, context, design, lockstep);
  };
}

}  // namespace heddle
