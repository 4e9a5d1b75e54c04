#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <systemc>

#include "heddle/sm_module.h"
#include "systemc/kernel/clock.h"

namespace heddle {

// A point in simulated time, in steps of the resolution.
using Instant = std::uint64_t;

inline Instant this_instant() { return sc_core::sc_time_stamp().value(); }
// The first instant at which the SM sees a call with this timing annotation. An edge at the very time of the
// call does not, so it is all one which of the two processes runs first.
inline Instant instant_after(const sc_core::sc_time& delay = sc_core::SC_ZERO_TIME) {
  return this_instant() + delay.value() + 1;
}

// The edges of an SmModule: those of its clock input, or else of a clock of its own. Either way the blocks
// only count cycles. Their domain has an endless period, so they take whatever they are handed as due.
class SmClock : public sc_core::sc_module {
 public:
  using Input = SmModule::OptionalPort<sc_core::sc_signal_in_if<bool>>;

  // `on_edge` is called at each edge that the blocks or wake_at() have asked for. It calls tick_blocks().
  SmClock(const sc_core::sc_module_name& name, const Input& input, std::uint32_t megahertz,
          std::function<void()> on_edge);

  ClockDomain& domain() { return domain_; }
  // The edge that is being evaluated, or the last one that was.
  Cycle now() const { return cycle_; }
  // For the input, the time between its last two edges.
  const sc_core::sc_time& period() const { return period_; }

  // Asks for the first edge from `instant` on. Each edge forgets what was asked for before it.
  void wake_at(Instant instant);
  // If a block throws, all must be reset before the next edge.
  void tick_blocks();
  // An exception from `on_edge` stops the clock and pauses the simulation. This throws it again.
  void rethrow_failure() const;

 private:
  void end_of_elaboration() override;
  void follow_input();
  void follow_own_clock();
  void run_edge();
  void schedule(Cycle cycle);

  const Input& input_;
  std::uint32_t megahertz_;
  std::function<void()> on_edge_;
  ClockDomain domain_{"domain", sc_core::sc_max_time()};
  ClockGroup alarm_{domain_};  // it has no blocks
  sc_core::sc_time period_ = sc_core::sc_time::from_value(1), last_edge_;
  sc_core::sc_event own_edge_;
  bool has_own_clock_ = false;
  Cycle cycle_ = 0, blocks_due_ = kNever;
  Instant wanted_ = kNever;
  std::exception_ptr failure_;
};

}  // namespace heddle
