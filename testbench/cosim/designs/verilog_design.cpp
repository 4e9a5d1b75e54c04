#include "testbench/cosim/designs/verilog_design.h"

#include "systemc/host/io/names.h"

extern "C" const HeddleRtlApi heddle_rtl_heddle_lsu, heddle_rtl_heddle_scoreboard,
    heddle_rtl_heddle_scoreboard_counters, heddle_rtl_heddle_sync_stack;

namespace heddle {
namespace {

// Verilator's "[0] %Error: file:line: what" without what precedes the file.
std::string without_prefix(const std::string& message) {
  std::vector<std::string> lines = split(message, '\n');
  for (std::string& line : lines) {
    const std::string marker = "%Error: ";
    if (const std::size_t start = line.find(marker); start != std::string::npos)
      line.erase(0, start + marker.size());
  }
  return join(lines, "\n  ");
}

MakeVerilog* way_to_drive(const BlockKind& kind, const RtlDesign& design) {
  if (design.has_port(pin_name(kind.ports()[0], "data"))) return make_standard_verilog;
  if (kind.name == "lsu") return make_field_lsu;
  if (kind.name == "scoreboard") return make_field_scoreboard;
  return kind.name == "sync-stack" ? make_field_sync_stack : make_standard_verilog;
}

}  // namespace

VerilogDesign::VerilogDesign(const BlockKind& kind, const RtlDesign& design, const DesignPlace& place)
    : Design(kind), rtl_(design, place.name) {}

void VerilogDesign::reset_if_due() const {
  if (!std::exchange(needs_reset_, false)) return;
  auto& self = const_cast<VerilogDesign&>(*this);
  self.idle_inputs();
  self.is_fresh_ = true;
  try {
    rtl_.reset();
  } catch (const RtlStopped& stop) {
    early_stop_ = stop.what();
  }
}

void VerilogDesign::take(const Edge& edge, Frame& outputs) {
  reset_if_due();
  try {
    if (!early_stop_.empty()) throw RtlStopped(std::exchange(early_stop_, ""));
    if (std::exchange(is_fresh_, false)) {
      read_outputs(outputs);
      expect_idle(outputs, "after its reset; is every register that it comes from reset?");
    }
    if (edge.missed != 0) {
      remembers_ = false;
      Frame idle = idle_frame(ports_);
      for (Cycle cycle = edge.cycle - edge.missed; cycle < edge.cycle; ++cycle) {
        if (may_stop() && !is_active()) break;
        step(cycle, idle, idle);
        expect_idle(idle, "though it has had no input to answer");
      }
    }
    remembers_ = edge.is_memorable;
    step(edge.cycle, *edge.inputs, outputs);
  } catch (const RtlStopped& stop) {
    throw DesignFault("stopped\n  " + without_prefix(stop.what()));
  }
}

void VerilogDesign::settle(Cycle cycle) {
  rtl_.settle();
  if (remembers_ && keeps_history()) rtl_.remember(cycle);
}

void VerilogDesign::clock(Cycle cycle) {
  earlier_edge_ = std::exchange(last_edge_, cycle + 1);
  rtl_.clock();
}

void VerilogDesign::show(SignalSink& sink, Cycle now) const {
  reset_if_due();
  if (sink.enter("rtl")) rtl_.show(sink, last_edge_ == now || earlier_edge_ == now, last_edge_ == now + 1);
  sink.leave();
}

DesignSource verilog_source(const BlockKind& kind, const RtlDesign& design, const Settings& settings) {
  MakeVerilog* const make = way_to_drive(kind, design);
  if (!design.is_builtin) make(kind, design, settings, {})->check_ports();
  return {.make = [=, &kind](const DesignPlace& place) { return make(kind, design, settings, place); },
          .is_trusted = design.is_builtin,
          .saves_context = make != make_field_sync_stack,
          .sms = settings.contains("chip.sms") ? settings.at("chip.sms") : 0};
}

RtlDesign builtin_lsu() { return {&heddle_rtl_heddle_lsu, "rtl/lsu/heddle_lsu.sv"}; }

RtlDesign builtin_scoreboard() {
  return {&heddle_rtl_heddle_scoreboard, "rtl/scoreboard/heddle_scoreboard.sv"};
}

RtlDesign builtin_scoreboard_counters() {
  return {&heddle_rtl_heddle_scoreboard_counters, "rtl/scoreboard/heddle_scoreboard_counters.sv"};
}

RtlDesign builtin_sync_stack() {
  return {&heddle_rtl_heddle_sync_stack, "rtl/sync_stack/heddle_sync_stack.sv"};
}

}  // namespace heddle
