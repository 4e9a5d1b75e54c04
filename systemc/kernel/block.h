#pragma once

#include <cstdint>
#include <systemc>

#include "systemc/kernel/clock.h"
#include "systemc/kernel/counters.h"
#include "systemc/kernel/signals.h"

namespace heddle {

// A clocked module. Its tick reads what its input ports carried at the edge, updates its own state and
// drives its output ports, which others see from the next cycle on.
//
// A block sleeps unless an input wakes it or it asks to be woken. A tick with nothing to do must change
// nothing, so that sleeping cannot change a result.
class Block : public sc_core::sc_module, public Clocked {
 public:
  ClockGroup& clock() const { return clock_; }
  std::uint64_t wake_mask() const { return wake_mask_; }

  // Returns the block to its state at power-on, whatever it has in flight. It is called in place of a tick.
  virtual void reset() {}
  // Shows the block's ports and state to a waveform, after the edge: the same names in the same order on
  // every call.
  virtual void show(SignalSink& /*sink*/) const {}
  // Adds the block's running totals.
  virtual void report(Counters& /*counters*/) const {}

 protected:
  Block(const sc_core::sc_module_name& name, ClockGroup& clock)
      : sc_module(name), domain_(clock.domain()), clock_(clock), wake_mask_(clock.add(*this)) {}

  Cycle now() const { return domain_.now(); }
  void wake_at(Cycle cycle) { clock_.wake(wake_mask_, cycle); }
  void stay_awake() { clock_.wake_next(wake_mask_); }
  void ask_to_look_ahead() { clock_.looking_ahead_ |= wake_mask_; }

 private:
  template <class Channel>
  friend class Port;
  const ClockDomain& domain_;
  ClockGroup& clock_;
  std::uint64_t wake_mask_;
};

}  // namespace heddle
