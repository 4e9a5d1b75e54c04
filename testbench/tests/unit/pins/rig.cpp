#include "testbench/tests/unit/pins/rig.h"

#include <gtest/gtest.h>

namespace heddle::test {

RigPort::RigPort(const char* name, const Layout& layout, bool is_input, bool is_stream)
    : name(name), layout(layout), is_input(is_input), is_stream(is_stream), rig_(*RigBase::building) {
  rig_.ports_.push_back(this);
}

sc_core::sc_object& RigPort::find(const std::string& pin) {
  sc_core::sc_object* object = sc_core::sc_find_object(("dut." + pin).c_str());
  if (object == nullptr) throw std::logic_error("the module has no pin " + pin);
  return *object;
}

RigBase::RigBase(std::unique_ptr<PinModuleBase> module) : module_(std::move(module)) {
  building = this;
  module_->clk_i(clk_);
  module_->rst_ni(rst_n_);
}

void RigBase::run_to(unsigned cycle) {
  if (sc_core::sc_time_stamp() == sc_core::SC_ZERO_TIME)
    sc_core::sc_start(clk_.period());  // for `ready` to rise
  for (; now_ <= cycle; ++now_) {
    for (RigPort* port : ports_) port->act();
    sc_core::sc_start(clk_.period());
  }
}

// The inputs stay as they were, since a module in reset must ignore them.
void RigBase::reset() {
  rst_n_.write(false);
  sc_core::sc_start(clk_.period() / 5);
  for (const RigPort* port : ports_) expect_rule(port->is_idle(), *port, "a reset makes it idle at once");
  sc_core::sc_start(clk_.period() * 4 / 5);
  for (RigPort* port : ports_) {
    expect_rule(port->is_idle(), *port, "it is idle during a reset");
    port->clear();
  }
  rst_n_.write(true);
  outputs.clear();
  now_ = 1;
}

void expect_rule(bool holds, const RigPort& port, const char* rule) {
  EXPECT_TRUE(holds) << port.name << " at " << sc_core::sc_time_stamp() << ": " << rule;
}

ErrorLog::ErrorLog() {
  messages.clear();
  sc_core::sc_report_handler::set_handler(
      [](const sc_core::sc_report& report, const sc_core::sc_actions& actions) {
        if (report.get_severity() != sc_core::SC_ERROR || std::string_view(report.get_msg_type()) != "heddle")
          return sc_core::sc_report_handler::default_handler(report, actions);
        messages.emplace_back(report.get_msg());
      });
}

ErrorLog::~ErrorLog() { sc_core::sc_report_handler::set_handler(nullptr); }

}  // namespace heddle::test
