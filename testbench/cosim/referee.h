#pragma once

#include <cstdint>
#include <string>

#include "isa/machine/operands.h"
#include "systemc/kernel/block.h"
#include "testbench/cosim/bundle_pins.h"

namespace heddle {

// The instruction that a block is working on. Without a launch it is unknown.
struct InstructionSite {
  WarpIdentity warp;
  std::uint32_t pc = 0;
};

// Runs a Verilog instance for a block of the SM, and words whatever goes wrong: a difference from the model,
// a broken rule of the ports, a failed assertion or a hang. Each report names the cycle and the instruction.
class Referee {
 public:
  static constexpr Cycle kPatience = 20000;

  // A design in lockstep, or one that is not built in, leaves a waveform of its ports when it fails.
  Referee(const Block& block, const RtlDesign& design, bool lockstep);

  RtlInstance& rtl() { return rtl_; }

  // As RtlInstance's. A failed assertion becomes a MismatchError that names `site`.
  void reset();
  void settle(const InstructionSite& site);
  void clock(const InstructionSite& site);

  // Throws MismatchError unless the values are equal.
  void expect(const char* signal, std::uint64_t model, std::uint64_t rtl, const InstructionSite& site) const {
    if (model != rtl) differ(signal, model, rtl, site);
  }
  template <unsigned Width>
  void expect(const RtlOut<Width>& pin, auto model, const InstructionSite& site) const {
    expect(pin.name(), static_cast<std::uint64_t>(model), *pin, site);
  }
  // `model` is null if it sent nothing. The fields count only while `valid` is high.
  template <Bundle T>
  void expect(const BundleOut<T>& pins, const T* model, const InstructionSite& site) const {
    expect(pins.valid_name(), model != nullptr, pins.valid(), site);
    if (model != nullptr) expect_none(pins.compare(*model), site);
  }
  void expect_none(const std::optional<PinDifference>& found, const InstructionSite& site) const {
    if (found) differ(found->signal, found->model, found->rtl, site);
  }
  [[noreturn]] void differ(const std::string& signal, std::uint64_t model, std::uint64_t rtl,
                           const InstructionSite& site) const;
  // Throws MismatchError. `what` completes "the Verilog ...".
  [[noreturn]] void fail(const std::string& what, const InstructionSite& site) const;

  // The watchdog, for each tick. `stuck` says that the design has work that waits on nothing outside it, and
  // finished none in this cycle. While it is, the block must tick again no later than deadline().
  bool hangs(bool stuck);
  Cycle deadline() const { return stuck_since_ + kPatience; }
  // Throws KernelError. `owed` says what the design has left undone.
  [[noreturn]] void hung(const std::string& owed, const InstructionSite& site) const;

  // Shows the Verilog's own signals, in the scope `rtl`.
  void show(SignalSink& sink) const;

 private:
  Cycle now() const { return block_.clock().now(); }
  std::string report(const std::string& headline, const InstructionSite& site) const;
  template <class Step>
  void guarded(const InstructionSite& site, Step step);

  const Block& block_;
  RtlInstance rtl_;
  bool keeps_history_;
  Cycle stuck_since_ = kNever;
  // The last two cycles that began with an edge of the Verilog's clock. The last may be the next cycle.
  Cycle last_edge_ = kNever, earlier_edge_ = kNever;
};

}  // namespace heddle
