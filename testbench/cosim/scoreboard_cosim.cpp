#include "testbench/cosim/scoreboard_cosim.h"

#include <fmt/core.h>

#include "systemc/sm/scoreboard.h"
#include "testbench/cosim/referee.h"
#include "testbench/cosim/scoreboard_pins.h"

extern "C" const HeddleRtlApi heddle_rtl_heddle_scoreboard;

namespace heddle {
namespace {

ScoreboardFetch fetch_of(const LightDecodeGroup& group) {
  ScoreboardFetch fetch{group.count, group.warp};
  for (unsigned index = 0; index < group.count; ++index)
    fetch.instructions[index] = group.first[index].wires().rows;
  return fetch;
}

WarpMask warps_on(const Bus<Warps>::In& port) {
  WarpMask warps = 0;
  for (const Warps& item : port.read()) warps |= item.warps;
  return warps;
}

// Runs the Verilog on the block's inputs. In lockstep the model runs too, and every output is compared.
// Alone, the Verilog may take its time, but is held to the rules of the ports.
class CosimScoreboard final : public Scoreboard {
 public:
  CosimScoreboard(const sc_core::sc_module_name& name, SmContext& context, const RtlDesign& design,
                  bool lockstep)
      : Scoreboard(name, context), design_(design), lockstep_(lockstep), model_(context), warps_(context) {}

  void reset() override {
    Scoreboard::reset();
    model_ = ScoreboardLogic(context());
    started_ = waiting_ = exited_ = 0;
    in_flight_ = 0;
    warps_ = PerWarp<Warp>(context());
    if (verilog_) verilog_->referee.reset();
  }
  // The model knows what is in flight only while it runs beside the Verilog.
  void check_inputs() const override {
    if (lockstep_) model_.check_inputs(*this);
  }
  void show(SignalSink& sink) const override {
    if (lockstep_) model_.show(sink, config().max_warps);
    verilog().referee.show(sink);
  }

 private:
  struct Verilog {
    Verilog(const Block& block, const RtlDesign& design, bool lockstep) : referee(block, design, lockstep) {}
    Referee referee;
    ScoreboardPins pins{referee.rtl()};
  };
  struct Warp {
    InstructionSite next;  // to be cleared
    InstructionBuffer waiting;
  };

  // An SM that never runs a warp, and is never traced, has no instance.
  Verilog& verilog() const {
    if (!verilog_) {
      verilog_ = std::make_unique<Verilog>(*this, design_, lockstep_);
      verilog_->pins.hazard_check.set(config().hazard_check);
      verilog_->referee.reset();
    }
    return *verilog_;
  }

  void tick() override {
    note_inputs();
    if (started_ == 0) return;
    auto& [referee, pins] = verilog();
    offer_inputs(pins);
    referee.settle(site_of(waiting_));
    referee.clock(site_of(waiting_));

    const Outputs outputs{pins.ready.get(), pins.drained.get().warps};
    if (lockstep_) compare(model_.step(*this));
    check_rules(outputs);
    drive(outputs);

    const bool stuck = in_flight_ == 0 && (waiting_ | exited_) != 0 && outputs.ready.first == 0;
    if (referee.hangs(stuck))
      referee.hung("nothing is in flight, but a warp still waits", site_of(waiting_ | exited_));
    if (*pins.active != 0 || model_.busy()) stay_awake();
    if (stuck) wake_at(referee.deadline());
  }

  void offer_inputs(ScoreboardPins& pins) {
    const std::span<const LightDecodeGroup> groups = decoded_i.read();
    pins.fetch.offer_all(groups, fetch_of);
    for (unsigned slot = groups.size(); slot < fetch_slots_used_; ++slot) pins.fetch.set({}, slot);
    fetch_slots_used_ = groups.size();
    pins.retire.offer_all(retire_i.read(), [](const LightRetire& retire) { return wires_of(retire); });
    pins.late_read.set({warps_on(read_i)});
    pins.exited.set({warps_on(exited_i)});
  }

  void note_inputs() {
    for (const WarpStart& start : start_i.read()) {
      warps_.use(start.warp) = {.next = {monitor().identity(start.warp)}};
      started_ |= bit(start.warp);
    }
    for (const LightDecodeGroup& fetched : decoded_i.read()) {
      Warp& warp = warps_[fetched.warp];
      if (warp.waiting.empty()) warp.next.pc = fetched.pc;
      warp.waiting.push(fetched);
      waiting_ |= bit(fetched.warp);
    }
    in_flight_ -= retire_i.read().size();
    exited_ |= warps_on(exited_i);
  }

  // The next instruction of the first of these warps.
  InstructionSite site_of(WarpMask warps) const {
    warps &= started_;
    return warps != 0 ? warps_[std::countr_zero(warps)].next : InstructionSite{};
  }

  void compare(const Outputs& model) const {
    const auto& [referee, pins] = verilog();
    for (const auto& found : {pins.ready.compare(model.ready), pins.drained.compare({model.drained})}) {
      if (found) referee.expect_none(found, site_of(found->model ^ found->rtl));
    }
  }

  void check_rules(const Outputs& outputs) {
    const Referee& referee = verilog().referee;
    const ReadyWarps& ready = outputs.ready;
    for (const WarpMask cleared : {ready.first, ready.first & ready.second}) {
      if (const WarpMask wrong = cleared & ~waiting_) {
        referee.fail(
            fmt::format("cleared an instruction of warp {}, which has none", std::countr_zero(wrong)),
            site_of(wrong));
      }
      for (unsigned slot : SetBits(cleared)) {
        Warp& warp = warps_[slot];
        in_flight_ += warp.waiting.front().has_result;
        warp.waiting.pop();
        if (warp.waiting.empty()) {
          waiting_ &= ~bit(slot);
        } else {
          ++warp.next.pc;
        }
      }
    }
    if (const WarpMask wrong = (ready.short_waits | ready.long_waits) & ~started_) {
      referee.fail(fmt::format("says that warp {} waits, which has not started", std::countr_zero(wrong)),
                   {});
    }
    if (const WarpMask wrong = outputs.drained & ~exited_) {
      referee.fail(fmt::format("drained warp {}, which has not exited", std::countr_zero(wrong)),
                   site_of(wrong));
    }
    exited_ &= ~outputs.drained;
    for (unsigned slot : SetBits(outputs.drained)) warps_[slot] = {};  // its launch may soon be gone
  }

  RtlDesign design_;
  bool lockstep_;
  ScoreboardLogic model_;
  mutable std::unique_ptr<Verilog> verilog_;
  WarpMask started_ = 0, waiting_ = 0, exited_ = 0;
  unsigned in_flight_ = 0;
  unsigned fetch_slots_used_ = 0;  // on the pins, by the last tick
  PerWarp<Warp> warps_;
};

}  // namespace

RtlDesign builtin_scoreboard() {
  return {&heddle_rtl_heddle_scoreboard, "rtl/scoreboard/heddle_scoreboard.sv"};
}

SmFactories::Factory<Scoreboard> scoreboard_factory(const RtlDesign& design, bool lockstep) {
  if (!design.is_builtin) {
    RtlInstance probe(design);
    const ScoreboardPins pins(probe);
    probe.check_ports();
  }
  return [=](const char* name, SmContext& context) {
    return std::make_unique<CosimScoreboard>(name, context, design, lockstep);
  };
}

}  // namespace heddle
