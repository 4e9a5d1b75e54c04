#include "systemc/host/peripheral/sm_clock.h"

#include <algorithm>
#include <string>
#include <utility>

#include "systemc/memory/clock_period.h"

namespace heddle {

SmClock::SmClock(const sc_core::sc_module_name& name, const Input& input, std::uint32_t megahertz,
                 std::function<void()> on_edge)
    : sc_module(name), input_(input), megahertz_(megahertz), on_edge_(std::move(on_edge)) {
  domain_.follow_pin([this](Cycle cycle) { blocks_due_ = std::min(blocks_due_, cycle); });
  SC_HAS_PROCESS(SmClock);
  SC_METHOD(follow_input);
  SC_METHOD(follow_own_clock);
  sensitive << own_edge_;
  dont_initialize();
}

void SmClock::end_of_elaboration() {
  if (input_.size() != 0) return;
  period_ = clock_period(megahertz_, std::string(get_parent_object()->name()) + ": chip.sm_clock_mhz");
  has_own_clock_ = true;
}

void SmClock::follow_input() {
  if (has_own_clock_) return;
  next_trigger(input_->posedge_event());
  if (!input_->posedge()) return;
  if (cycle_++ != 0 && sc_core::sc_time_stamp() != last_edge_)
    period_ = sc_core::sc_time_stamp() - last_edge_;
  last_edge_ = sc_core::sc_time_stamp();
  if (wanted_ <= this_instant() || blocks_due_ <= cycle_) run_edge();
}

void SmClock::follow_own_clock() {
  cycle_ = this_instant() / period_.value();
  run_edge();
  schedule(blocks_due_);
}

void SmClock::run_edge() {
  if (failure_) return;
  wanted_ = kNever;
  domain_.approach_edge(cycle_);
  try {
    on_edge_();
  } catch (...) {
    failure_ = std::current_exception();
    sc_core::sc_pause();
  }
}

void SmClock::rethrow_failure() const {
  if (failure_) std::rethrow_exception(failure_);
}

void SmClock::wake_at(Instant instant) {
  if (instant >= wanted_) return;
  wanted_ = instant;
  if (has_own_clock_) schedule(divide_up(std::max(instant, this_instant()), period_.value()));
}

void SmClock::schedule(Cycle cycle) {
  if (cycle == kNever || failure_) return;
  own_edge_.notify(
      sc_core::sc_time::from_value(std::max(cycle, cycle_ + 1) * period_.value() - this_instant()));
}

void SmClock::tick_blocks() {
  if (blocks_due_ <= cycle_) blocks_due_ = kNever;
  try {
    domain_.run_edge([] {});
  } catch (...) {
    // The domain was left in the middle of this edge. One whole edge sets it right again.
    alarm_.wake_next(0);
    blocks_due_ = cycle_ + 1;
    throw;
  }
}

}  // namespace heddle
