#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "systemc/kernel/clock.h"
#include "systemc/kernel/signals.h"
#include "testbench/cosim/blocks.h"
#include "testbench/cosim/frame.h"
#include "testbench/cosim/packed_fields.h"

namespace heddle {

// A design has stopped itself, or has broken a rule of its pins. what() follows "the Verilog".
class DesignFault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One edge of a design's clock.
struct Edge {
  Cycle cycle = 0;
  // The edges just before it that were put off, in all of which every input was idle. A design whose clock
  // may stop takes them only while it is active.
  Cycle missed = 0;
  const Frame* inputs = nullptr;
  bool is_memorable = false;  // it belongs in the waveform of a failure
};

// Something with the pins of a block: Verilog, or a SystemC module. It is reset before its first edge.
class Design {
 public:
  explicit Design(const BlockKind& kind) : ports_(kind.ports()) {}
  Design(const Design&) = delete;
  Design& operator=(const Design&) = delete;
  virtual ~Design() = default;

  // The reset itself comes with the next edge.
  virtual void reset() = 0;
  // A design that needs delta cycles has the chip's clock hold each edge back. It then calls `look`, which
  // returns whether the design gets this edge, and if so has called foresee().
  virtual void join(ClockDomain& /*clock*/, const std::function<bool()>& /*look*/) {}
  virtual void foresee(const Edge& /*edge*/) {}
  // Sets what the block drives in `outputs`, and `moved` for its input streams. That may be the frame of the
  // inputs. Throws DesignFault.
  virtual void take(const Edge& edge, Frame& outputs) = 0;

  // Whether it has declared that its clock may stop, and whether it needs the next edge all the same.
  virtual bool may_stop() const = 0;
  virtual bool is_active() const = 0;

  // What it calls its pins. `pin` is "valid" or "ready".
  virtual std::string name_of(unsigned port, unsigned /*slot*/, std::string_view pin) const {
    return pin_name(ports_[port], pin);
  }
  virtual std::string name_of(unsigned port, unsigned slot, const Leaf& leaf) const;

  // Shows the signals inside it, in the cycle `now`.
  virtual void show(SignalSink& /*sink*/, Cycle /*now*/) const {}
  // For a design whose pins are not the frame's: writes their last cycles as a VCD file.
  virtual bool keeps_history() const { return false; }
  virtual void write_history(const std::string& /*path*/, const std::string& /*scope*/,
                             std::uint64_t /*period_ps*/) const {}

 protected:
  // Throws DesignFault if an output is valid. `when` ends its message.
  void expect_idle(const Frame& outputs, std::string_view when) const;

  std::span<const CatalogPort> ports_;
};

// Which copy of a design to make.
struct DesignPlace {
  std::string name;  // the block's, in the chip
  unsigned index = 0;
};

// Makes the copies of one design.
struct DesignSource {
  std::function<std::unique_ptr<Design>(const DesignPlace& place)> make;
  std::string noun = "the Verilog";
  bool is_trusted = false;  // it is Heddle's own
  bool is_module = false;   // it must be made while the chip is
  bool saves_context = true;
  std::uint64_t sms = 0;  // of its chip
};

}  // namespace heddle
