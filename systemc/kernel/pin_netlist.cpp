#include "systemc/kernel/pin_netlist.h"

#include <utility>

namespace heddle {

PinNetlist::PinNetlist(const sc_core::sc_module_name& name, ClockGroup& clock)
    : Block(name, clock),
      gate_{.period = clock.domain().period(),
            .request = [this](Cycle cycle) { wake_at(cycle); },
            .fail =
                [&domain = clock.domain()](const std::exception_ptr& failure) {
                  domain.fail(failure);
                  sc_core::sc_pause();
                }} {
  SC_HAS_PROCESS(PinNetlist);
  SC_METHOD(drive_clock);
  sensitive << pulse_ << clk_.posedge_event() << rst_n_.negedge_event();
  dont_initialize();
  SC_METHOD(after_edge);
  sensitive << clk_.negedge_event();
  dont_initialize();
}

void PinNetlist::tick() {
  for (const auto& bridge : bridges_) bridge->before_edge();
  edge_wanted_ = true;
  pulse_.notify();
}

void PinNetlist::reset() {
  for (const auto& bridge : bridges_) bridge->reset();
  reset_wanted_ = true;
  pulse_.notify(sc_core::SC_ZERO_TIME);
}

// A pulse lasts one delta cycle, so that all of a cycle happens at one time, as it does without pins.
void PinNetlist::drive_clock() {
  clk_.write(std::exchange(edge_wanted_, false));
  rst_n_.write(!std::exchange(reset_wanted_, false));
}

void PinNetlist::after_edge() {
  for (const auto& bridge : bridges_) {
    if (bridge->after_edge()) stay_awake();
  }
}

}  // namespace heddle
