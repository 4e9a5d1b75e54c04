#include "systemc/trace/trace_gate.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace heddle {
namespace {

Cycle saturating_sum(Cycle a, Cycle b) { return b > kNever - a ? kNever : a + b; }

std::uint64_t block_number(const WarpIdentity& warp) {
  const Dim3 grid = warp.launch->grid, index = warp.block_index;
  return index.x + grid.x * (index.y + std::uint64_t{grid.y} * index.z);
}

// The compiler folds many lines away, so the next one with code stands in, as for a debugger's breakpoint.
// 0 if the line lies outside the kernel.
std::uint32_t line_with_code(const Kernel& kernel, std::uint32_t line) {
  std::uint32_t next = 0;
  for (const Instruction& instruction : kernel.code) {
    const std::uint32_t candidate = kernel.origins[instruction.origin].ptx_line;
    if (candidate >= line && (next == 0 || candidate < next)) next = candidate;
  }
  const auto reaches = [&](const Origin& origin) { return origin.ptx_line != 0 && origin.ptx_line <= line; };
  return std::ranges::any_of(kernel.origins, reaches) ? next : 0;
}

}  // namespace

TraceGate::TraceGate(TraceSelection selection) : selection_(std::move(selection)), sms_(selection_.sms) {}

bool TraceGate::covers(const WarpIdentity& warp) const {
  if (selection_.block)
    return block_ && block_->launch == warp.launch->id && block_number(warp) == selection_.block;
  return selects(warp.launch->id) &&
         (selection_.sms.empty() || std::ranges::count(selection_.sms, warp.sm) != 0);
}

std::string TraceGate::why_closed() const {
  const TraceSelection& wanted = selection_;
  if (!origin_)
    return wanted.launch ? fmt::format("launch {} was never timed", *wanted.launch) : "no launch was timed";
  if (wanted.block && !block_) return fmt::format("block {} never started", *wanted.block);
  if (start_ && wanted.cycles.first == 0) return "no traced SM ran a block";
  if (start_) return fmt::format("it all ended before cycle {}", wanted.cycles.first);
  const std::string who = wanted.warp ? fmt::format("warp {} never", *wanted.warp) : "no traced warp ever";
  return wanted.line ? fmt::format("{} reached PTX line {}", who, *wanted.line)
                     : who + " started on a traced SM";
}

void TraceGate::open(Cycle cycle) {
  if (!start_) start_ = cycle;
  open_ = {std::max(cycle, saturating_sum(*start_, selection_.cycles.first)),
           saturating_sum(*start_, selection_.cycles.end)};
  if (on_change) on_change();
}

void TraceGate::close(Cycle cycle) {
  open_.end = std::min(open_.end, cycle + 1);
  if (on_change) on_change();
}

void TraceGate::launch_started(const LaunchStats& stats, const Launch& launch) {
  if (stats.device != 0 || !stats.timed) return;
  cut_short_ = false;
  if (!reset_cycle_) reset_cycle_ = stats.start_cycle;
  if (!selects(stats.launch)) return;
  running_.insert(stats.launch);
  if (!origin_) origin_ = stats.start_cycle;
  if (selection_.line && !start_)
    trigger_lines_[launch.id] = line_with_code(*launch.kernel, *selection_.line);
  if (block_) return;
  kernel_ = stats.kernel;
  if (!selection_.block && (start_ || !needs_warps())) open(stats.start_cycle);
}

void TraceGate::launch_finished(const LaunchStats& stats) {
  if (running_.erase(stats.launch) == 0) return;
  cut_short_ = !stats.finished;
  trigger_lines_.erase(stats.launch);
  if (running_.empty()) close(stats.end_cycle);
}

void TraceGate::block_started(std::uint64_t cycle, unsigned device, unsigned sm, unsigned block_slot,
                              const Launch& launch, std::uint64_t block) {
  if (device != 0 || block_ || block != selection_.block || !selects(launch.id)) return;
  block_ = {launch.id, sm, block_slot};
  if (std::ranges::count(sms_, sm) == 0) sms_.push_back(sm);
  if (!needs_warps()) open(cycle);
}

void TraceGate::block_finished(std::uint64_t cycle, unsigned device, unsigned sm, unsigned block_slot) {
  if (device != 0 || !block_ || over_ || sm != block_->sm || block_slot != block_->slot) return;
  over_ = true;
  close(cycle);
}

void TraceGate::faulted(std::uint64_t cycle, unsigned device) {
  if (device != 0 || running_.empty()) return;
  cut_short_ = true;
  close(cycle);
}

void TraceGate::warp_started(Cycle /*cycle*/, const WarpIdentity& warp) {
  if (start_ || !needs_warps()) return;
  candidates_.erase({warp.sm, warp.warp_slot});
  if (!covers(warp)) return;
  if (selection_.warp) {
    const std::uint64_t earlier = selection_.block ? 0 : block_number(warp) * warp.launch->warps_per_block();
    if (earlier + warp.warp_in_block != selection_.warp) return;
  } else if (sms_.empty() && warp.sm != 0) {
    return;
  }
  const std::uint32_t line = selection_.line ? trigger_lines_[warp.launch->id] : 0;
  if (!selection_.line || line != 0)
    candidates_[{warp.sm, warp.warp_slot}] = {warp.launch->kernel.get(), line};
}

void TraceGate::issued(const InstructionEvent& event) {
  if (candidates_.empty()) return;
  const auto found = candidates_.find({event.sm, event.warp_slot});
  if (found == candidates_.end()) return;
  const auto [kernel, line] = found->second;
  if (line != 0 && kernel->origins[event.instruction->origin].ptx_line != line) return;
  candidates_.clear();
  if (sms_.empty()) sms_.push_back(event.sm);
  open(event.cycle);
}

}  // namespace heddle
