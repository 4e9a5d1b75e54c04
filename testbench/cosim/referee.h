#pragma once

#include <functional>
#include <memory>
#include <string>

#include "systemc/kernel/stand_ins.h"
#include "testbench/cosim/care.h"
#include "testbench/cosim/design.h"
#include "testbench/cosim/frame_history.h"
#include "testbench/cosim/ledger.h"

namespace heddle {

// Runs one copy of a design, and words whatever goes wrong: a difference from the model, a broken rule of the
// ports, a failed assertion or a hang. Each report names the cycle and the instruction, and all but a trusted
// design that runs alone leave a waveform. That is written only for the error that reaches the user: see
// DeferredError.
class Referee {
 public:
  // The cycles without progress that make a hang. A clock that runs freely rests after as many of silence.
  static constexpr Cycle kPatience = 20000;
  // Gives the bits that count in an item of the model's, by port and slot.
  using MaskOf = std::function<Bits(unsigned port, unsigned slot)>;

  Referee(const BlockKind& kind, const DesignSource& source, std::string name, const BlockPlace& place,
          std::uint64_t period_ps, bool is_compared);

  const BlockKind& kind() const { return kind_; }
  // A copy of Verilog that gets no input, and is never traced, is never made.
  Design& design() const;
  void reset();

  // The design's clock. `pins` has the inputs of the cycle `now`.
  bool wants_edge(Cycle now, const Frame& pins) const;
  // Whether it will want the next edge even with no input.
  bool runs_on(Cycle now) const;
  void foresee(Cycle now, const Frame& inputs);
  void take_edge(Cycle now, const Frame& inputs, Frame& outputs);

  // Beside the model: throws MismatchError unless the design's outputs are the model's. `model` has the
  // inputs too.
  void compare(Cycle now, const Frame& model, const Frame& outputs, const MaskOf& mask_of);

  // Alone: throws MismatchError if what has moved breaks a rule.
  void check(const Frame& pins);
  // Throws KernelError if it has hung. Otherwise returns the cycle by which to ask again.
  Cycle watch(Cycle now, const Frame& pins, const std::function<bool()>& waits_for_others);
  // Throws MismatchError. `what` follows "the Verilog".
  [[noreturn]] void fail(const std::string& what, const Site& site) const;
  // The same, for something that it sent in this cycle or lately.
  [[noreturn]] void blame(Cycle now, const std::string& what);
  Site site_of(unsigned port, const Bits& item) const { return ledger_.site_of(port, item); }

  Cycle last_output() const { return last_output_; }
  bool has_had_work() const { return has_had_work_; }
  // For the report of a deadlock. The rank is 0 if it has had no input, and higher if it has left more
  // undone.
  unsigned suspicion_rank() const;
  std::string suspicion() const;

 private:
  Edge edge_at(Cycle now, const Frame& inputs) const;
  void compare_items(unsigned port, const PortPins& model, const PortPins& outputs, const MaskOf& mask_of);
  void check_order(unsigned port, const PortPins& outputs) const;
  void check_item(unsigned port, unsigned slot, const Bits& item) const;
  void note_latest(const Frame& pins);
  std::optional<Ledger::Debt> debt(const Frame& pins) const;
  [[noreturn]] void differ(const std::string& signal, std::uint64_t model, std::uint64_t design,
                           const Site& site) const;
  std::string report(const std::string& headline, const Site& site) const;
  std::string leave_waveform() const;  // returns the report's notes on it

  const BlockKind& kind_;
  std::span<const CatalogPort> ports_;
  const DesignSource& source_;
  DesignPlace place_;
  bool leaves_waveform_;
  const SmMonitor* monitor_;
  std::uint64_t period_ps_;
  mutable std::unique_ptr<Design> design_;
  Ledger ledger_;
  FrameHistory history_;

  bool is_started_ = false, has_had_work_ = false;
  Cycle now_ = 0, last_edge_ = 0, last_traffic_ = 0, last_output_ = 0, clock_until_ = 0,
        stuck_since_ = kNever;
  // Of the last input that it has begun to work on, of one in its skid register, and of its last output.
  Site latest_, waiting_, last_sent_;
};

}  // namespace heddle
