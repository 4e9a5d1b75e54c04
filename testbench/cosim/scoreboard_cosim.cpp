#include "testbench/cosim/scoreboard_cosim.h"

#include <fmt/core.h>

#include "systemc/sm/scoreboard.h"
#include "testbench/cosim/referee.h"

extern "C" const HeddleRtlApi heddle_rtl_heddle_scoreboard;

namespace heddle {
namespace {

constexpr unsigned kInstructionBits = 160;
constexpr unsigned kRetires = kMaxEarlyResults + kMaxSchedulers;

// A flat vector of fields, the first lowest.
template <unsigned Width>
class Fields {
 public:
  void add(unsigned width, std::uint64_t value) {
    const std::uint64_t shifted = value << used_ % 32;
    words_[used_ / 32] |= shifted;
    if (shifted >> 32 != 0) words_[used_ / 32 + 1] |= shifted >> 32;
    used_ += width;
  }
  void add_rows(std::span<const std::uint16_t> rows) {
    for (const unsigned row : rows) add(kRowBits, row);
  }
  void drive(auto& pin, unsigned first_byte = 0) const {
    for (unsigned word = 0; word * 32 < used_; ++word) pin.write(words_[word], first_byte + 4 * word);
  }

 private:
  unsigned used_ = 0;
  std::array<std::uint32_t, divide_up(Width, 32)> words_{};
};

// The ports of rtl/scoreboard/heddle_scoreboard.sv.
struct ScoreboardPins {
  explicit ScoreboardPins(RtlInstance& instance) : rtl(instance) {}

  void offer(std::span<const LightDecodeGroup> fetches) {
    std::uint32_t counts = 0, warps = 0;
    for (unsigned port = 0; port < fetches.size(); ++port) {
      counts |= fetches[port].count << 3 * port;
      warps |= fetches[port].warp << kWarpBits * port;
      Fields<kFetchWidth * kInstructionBits> fields;
      for (const Decoded& decoded : std::span(fetches[port].first, fetches[port].count)) {
        const Bits bits = pack(decoded.wires().rows);
        for (const std::uint32_t word : bits) fields.add(32, word);
      }
      fields.drive(fetch_instructions, port * kFetchWidth * kInstructionBits / 8);
    }
    fetch_count.set(counts);
    fetch_warp.set(warps);
  }

  void offer(std::span<const LightRetire> results) {
    Fields<kRetires * kWarpBits> warps;
    Fields<kRetires * kMaxResults * kRowBits> rows;
    for (const LightRetire& result : results) {
      warps.add(kWarpBits, result.warp);
      rows.add_rows(result.decoded->wires().rows.results);
    }
    retire_valid.set(low_bits(results.size()));
    warps.drive(retire_warp);
    rows.drive(retire_rows);
  }

  RtlInstance& rtl;
  RtlIn<> cfg_hazard_check{rtl, "cfg_hazard_check_i"};
  RtlIn<kMaxSchedulers * 3> fetch_count{rtl, "fetch_count_i"};
  RtlIn<kMaxSchedulers * kWarpBits> fetch_warp{rtl, "fetch_warp_i"};
  RtlIn<kMaxSchedulers * kFetchWidth * kInstructionBits> fetch_instructions{rtl, "fetch_instructions_i"};
  RtlIn<kRetires> retire_valid{rtl, "retire_valid_i"};
  RtlIn<kRetires * kWarpBits> retire_warp{rtl, "retire_warp_i"};
  RtlIn<kRetires * kMaxResults * kRowBits> retire_rows{rtl, "retire_rows_i"};
  RtlIn<kMaxWarps> late_read{rtl, "late_read_i"}, exited{rtl, "exited_i"};
  RtlOut<kMaxWarps> first{rtl, "first_o"}, second{rtl, "second_o"};
  RtlOut<kMaxWarps> short_wait{rtl, "short_wait_o"}, long_wait{rtl, "long_wait_o"};
  RtlOut<kMaxWarps> drained{rtl, "drained_o"};
  RtlOut<> active{rtl, "active_o"};
};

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
      : Scoreboard(name, context), design_(design), lockstep_(lockstep), model_(context) {}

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
      verilog_->pins.cfg_hazard_check.set(config().hazard_check);
      verilog_->referee.reset();
    }
    return *verilog_;
  }

  void tick() override {
    note_inputs();
    if (started_ == 0) return;
    auto& [referee, pins] = verilog();
    pins.offer(decoded_i.read());
    pins.offer(retire_i.read());
    pins.late_read.set(warps_on(read_i));
    pins.exited.set(warps_on(exited_i));
    referee.settle(site_of(waiting_));
    referee.clock(site_of(waiting_));

    const Outputs outputs{{*pins.first, *pins.second, *pins.short_wait, *pins.long_wait}, *pins.drained};
    if (lockstep_) compare(model_.step(*this));
    check_rules(outputs);
    drive(outputs);

    const bool stuck = in_flight_ == 0 && (waiting_ | exited_) != 0 && outputs.ready.first == 0;
    if (referee.hangs(stuck))
      referee.hung("nothing is in flight, but a warp still waits", site_of(waiting_ | exited_));
    if (*pins.active != 0 || model_.busy()) stay_awake();
    if (stuck) wake_at(referee.deadline());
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
    const auto expect = [&, &referee = referee](const RtlOut<kMaxWarps>& pin, WarpMask warps) {
      if (*pin != warps) referee.differ(pin.name(), warps, *pin, site_of(*pin ^ warps));
    };
    expect(pins.first, model.ready.first);
    expect(pins.second, model.ready.second);
    expect(pins.short_wait, model.ready.short_waits);
    expect(pins.long_wait, model.ready.long_waits);
    expect(pins.drained, model.drained);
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
  PerWarp<Warp> warps_;
};

}  // namespace

RtlDesign builtin_scoreboard() {
  return {&heddle_rtl_heddle_scoreboard, "rtl/scoreboard/heddle_scoreboard.sv"};
}

SmFactories::Factory<Scoreboard> scoreboard_factory(const RtlDesign& design, bool lockstep) {
  if (!design.is_builtin) {
    RtlInstance probe(design);
    ScoreboardPins(probe).rtl.check_ports();
  }
  return [=](const char* name, SmContext& context) {
    return std::make_unique<CosimScoreboard>(name, context, design, lockstep);
  };
}

}  // namespace heddle
