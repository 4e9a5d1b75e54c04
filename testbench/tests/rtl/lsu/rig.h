#pragma once

#include <memory>
#include <string>

#include "systemc/kernel/counters.h"
#include "testbench/tests/rtl/lsu/environment.h"

namespace heddle::test {

enum class Subject : std::uint8_t {
  kVerilog,   // at its pins, from random register values
  kModel,     // the SystemC block
  kRestless,  // the same, ticked in every cycle and before its neighbours
  kRtlBlock,  // the Verilog as a block, with its clock gated
  kLockstep,
};

// Joins an Environment to a load/store unit.
class Rig {
 public:
  virtual ~Rig() = default;

  // Runs until the environment has drained and compares the memories, or stops after `cycles`. A failure is a
  // std::runtime_error that names the cycle and the seed, and for kVerilog a waveform.
  void run(std::uint64_t cycles = ~std::uint64_t{0});
  // Resets the unit, whatever it is doing, and gives it a new environment. A block keeps its configuration.
  virtual void restart(const Conditions& conditions) = 0;
  // Only for blocks.
  virtual Counters counters() const { return {}; }

  Environment& environment() { return *environment_; }
  std::uint64_t cycle() const { return cycle_; }

 protected:
  virtual void step() = 0;
  virtual std::string leave_waveform() const { return ""; }

  std::unique_ptr<Environment> environment_;
  std::uint64_t cycle_ = 0;
};

// For a netlist, whose memories are small, it lowers the conditions' limits.
std::unique_ptr<Rig> make_rig(Subject subject, Conditions conditions);

}  // namespace heddle::test
