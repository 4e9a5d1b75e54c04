#include <utility>

#include "heddle/pins.h"
#include "systemc/kernel/pin_core.h"

namespace heddle {

PinSlot::PinSlot(std::string name) : name_(std::move(name)) {
  auto* module = dynamic_cast<PinBlock*>(sc_core::sc_get_curr_simcontext()->hierarchy_curr());
  if (module == nullptr) throw std::logic_error("the pins '" + name_ + "' can only be part of a PinModule");
  module->slots_.push_back(this);
}

PinModuleBase::PinModuleBase(const sc_core::sc_module_name& name) : PinBlock(name) {
  SC_HAS_PROCESS(PinModuleBase);
  SC_METHOD(on_edge);
  sensitive << clk_i.pos() << rst_ni.neg();
  dont_initialize();
}

PinModuleBase::~PinModuleBase() = default;

void PinModuleBase::adopt(std::unique_ptr<PinCore> core) {
  core_ = std::move(core);
  core_->connect(slots());
}

void PinBlock::before_end_of_elaboration() {
  for (PinSlot* slot : slots_) slot->tie_off();
  if (rst_ni.bind_count() != 0) return;
  no_reset_ = std::make_unique<sc_core::sc_signal<bool>>("no_reset", true);
  rst_ni(*no_reset_);
}

// Only now can a port be followed to its signal.
void PinBlock::start_of_simulation() {
  for (sc_core::sc_trace_file* file : std::exchange(trace_files_, {})) add_to_trace(file);
}

void PinModuleBase::start_of_simulation() {
  core_->drive_idle();
  PinBlock::start_of_simulation();
}

void PinBlock::trace(sc_core::sc_trace_file* file) const {
  if (sc_core::sc_start_of_simulation_invoked()) return add_to_trace(file);
  trace_files_.push_back(file);
}

void PinBlock::add_to_trace(sc_core::sc_trace_file* file) const {
  const std::string scope = std::string(name()) + ".";
  sc_core::sc_trace(file, clk_i.read(), scope + "clk_i");
  sc_core::sc_trace(file, rst_ni.read(), scope + "rst_ni");
  for (const PinSlot* slot : slots_) slot->trace(file, scope + slot->name());
}

std::map<std::string, std::uint64_t> PinModuleBase::counters() const {
  Counters counters;
  core_->block().report_counters(counters);
  return {counters.values().begin(), counters.values().end()};
}

// A testbench may let the simulation go on after an error. The module is then idle until its next reset.
void PinModuleBase::on_edge() {
  failed_ &= rst_ni.read();
  if (failed_) return;
  try {
    if (clk_i.posedge()) {
      core_->edge(!rst_ni.read());
    } else {
      core_->reset();
    }
  } catch (const std::exception& error) {
    failed_ = true;
    core_->drive_idle();
    core_->fail(name(), error);
  }
}

}  // namespace heddle
