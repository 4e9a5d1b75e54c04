#include "systemc/axi/axi_module.h"

#include <fmt/core.h>
#include <utility>

#include "isa/support/error.h"

namespace heddle {

// Not in the constructor: a process would outlive a module that refuses its options.
void AxiModule::before_end_of_elaboration() {
  SC_HAS_PROCESS(AxiModule);
  SC_METHOD(evaluate);
  sensitive << clk_i.pos() << rst_ni.neg();
  dont_initialize();
}

void AxiModule::evaluate() {
  sample(pins_);
  const bool was_in_reset = std::exchange(in_reset_, !rst_ni.read());
  if (!in_reset_) {
    tick(pins_);
  } else {
    if (!was_in_reset) begin_reset(pins_);
    if (clk_i.posedge()) tick_in_reset(pins_);
  }
  drive(pins_);
}

DebugTransport debug_transport_to(std::span<std::byte> cells, Address base) {
  return [cells, base](tlm::tlm_generic_payload& payload) -> unsigned {
    const Address offset = payload.get_address() - base;
    if (payload.get_address() < base || offset >= cells.size() || payload.get_data_ptr() == nullptr) return 0;
    const std::size_t count = std::min<std::size_t>(payload.get_data_length(), cells.size() - offset);
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &cells[offset], count);
    if (payload.is_write()) std::memcpy(&cells[offset], payload.get_data_ptr(), count);
    return payload.is_read() || payload.is_write() ? count : 0;
  };
}

namespace axi {

void check_option(const AxiModule& module, std::string_view option, unsigned value, unsigned low,
                  unsigned high) {
  if (value >= low && value <= high) return;
  throw InputError(
      fmt::format("error: {}: {} must be from {} to {}, not {}", module.name(), option, low, high, value));
}

AxiViolation make_violation(const AxiModule& module, const char* channel, const char* rule,
                            std::string_view cause) {
  const sc_core::sc_time& now = sc_core::sc_time_stamp();
  return {channel, rule, now,
          fmt::format("{}: channel {} breaks the rule '{}' at {}: {}", module.name(), channel, rule,
                      now.to_string(), cause)};
}

void report(const AxiViolation& violation) {
  sc_core::sc_report_handler::report(sc_core::SC_ERROR, kAxiReport, violation.message.c_str(), nullptr, 0);
}

RandomStalls::RandomStalls(const AxiModule& module, const AxiStalls& stalls)
    : percent_(stalls.percent), random_(stalls.seed) {
  check_option(module, "stalls.percent", stalls.percent, 0, 99);
}

}  // namespace axi
}  // namespace heddle
