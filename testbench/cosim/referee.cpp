#include "testbench/cosim/referee.h"

#include <cerrno>
#include <cstdio>
#include <fmt/core.h>
#include <utility>

#include "isa/machine/fault.h"
#include "isa/support/error.h"
#include "systemc/host/io/names.h"

namespace heddle {
namespace {

// Takes the first free name, so that neither an earlier failure nor another process's is replaced.
std::string claim_waveform() {
  for (unsigned number = 1;; ++number) {
    const std::string path =
        number == 1 ? "heddle-failure.vcd" : fmt::format("heddle-failure-{}.vcd", number);
    std::FILE* const file = std::fopen(path.c_str(), "wxe");
    if (file != nullptr) std::fclose(file);
    if (file != nullptr || errno != EEXIST) return path;
  }
}

std::string describe(const InstructionSite& site) {
  const WarpIdentity& warp = site.warp;
  if (warp.launch == nullptr) return "";
  const Kernel& kernel = *warp.launch->kernel;
  std::string text = fmt::format("\n  in kernel {}, block ({},{},{}), warp {} (slot {} of SM {})",
                                 kernel.name, warp.block_index.x, warp.block_index.y, warp.block_index.z,
                                 warp.warp_in_block, warp.warp_slot, warp.sm);
  const Origin& origin = kernel.origins[kernel.code[site.pc].origin];
  if (origin.ptx_line != 0) {
    text += fmt::format("\n  at {}:{}: {}", kernel.ptx_file, origin.ptx_line, origin.ptx_text);
  }
  return text;
}

// Verilator's "[0] %Error: file:line: what" without what precedes the file.
std::string plain(const std::string& message) {
  std::vector<std::string> lines = split(message, '\n');
  for (std::string& line : lines) {
    const std::string marker = "%Error: ";
    if (const std::size_t start = line.find(marker); start != std::string::npos)
      line.erase(0, start + marker.size());
  }
  return join(lines, "\n  ");
}

}  // namespace

Referee::Referee(const Block& block, const RtlDesign& design, bool lockstep)
    : block_(block), rtl_(design, block.name()), keeps_history_(lockstep || !design.is_builtin) {}

template <class Step>
void Referee::guarded(const InstructionSite& site, Step step) {
  try {
    step();
  } catch (const RtlStopped& stop) {
    fail("stopped\n  " + plain(stop.what()), site);
  }
}

void Referee::reset() {
  stuck_since_ = kNever;
  guarded({}, [this] { rtl_.reset(); });
}

void Referee::settle(const InstructionSite& site) {
  guarded(site, [this] { rtl_.settle(); });
  if (keeps_history_) rtl_.remember(now());
}

void Referee::clock(const InstructionSite& site) {
  earlier_edge_ = std::exchange(last_edge_, now() + 1);
  guarded(site, [this] { rtl_.clock(); });
}

std::string Referee::report(const std::string& headline, const InstructionSite& site) const {
  std::string text = fmt::format("error: cycle {}: {}: {}{}", now(), block_.name(), headline, describe(site));
  if (!keeps_history_) return text;
  const std::string waveform = claim_waveform();
  try {
    const double period = block_.clock().domain().period() / sc_core::sc_time(1, sc_core::SC_PS);
    rtl_.write_history(waveform, block_.name(), static_cast<std::uint64_t>(period));
    text += fmt::format("\n  note: {} has the Verilog's ports up to this cycle", waveform);
  } catch (const InputError& error) {
    std::remove(waveform.c_str());
    text += fmt::format("\n  note: no waveform was written: {}", error.what());
  }
  if (site.warp.launch == nullptr) return text;
  return text + fmt::format(
                    "\n  note: for the signals inside it, run again with --vcd FILE --trace-sm {} "
                    "--trace-cycles {}:",
                    site.warp.sm, now() - std::min<Cycle>(now(), RtlInstance::kHistory));
}

void Referee::differ(const std::string& signal, std::uint64_t model, std::uint64_t rtl,
                     const InstructionSite& site) const {
  throw MismatchError(
      report(fmt::format("the Verilog and the model differ on {}\n  model:   {:#x}\n  Verilog: {:#x}", signal,
                         model, rtl),
             site));
}

void Referee::fail(const std::string& what, const InstructionSite& site) const {
  throw MismatchError(report("the Verilog " + what, site));
}

bool Referee::hangs(bool stuck) {
  stuck_since_ = stuck ? std::min(stuck_since_, now()) : kNever;
  return stuck && now() >= deadline();
}

void Referee::hung(const std::string& owed, const InstructionSite& site) const {
  throw KernelError(FaultKind::kDeadlock,
                    report(fmt::format("the Verilog has hung since cycle {}: {}", stuck_since_, owed), site));
}

void Referee::show(SignalSink& sink) const {
  if (sink.enter("rtl"))
    rtl_.show(sink, last_edge_ == now() || earlier_edge_ == now(), last_edge_ == now() + 1);
  sink.leave();
}

}  // namespace heddle
