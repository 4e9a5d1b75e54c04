#include "systemc/sm/sm.h"

#include <fmt/core.h>

#include "systemc/kernel/netlist.h"
#include "systemc/kernel/stand_ins.h"
#include "systemc/kernel/timekeeper.h"
#include "systemc/sm/pipeline.h"
#include "systemc/sm/sm_parts.h"

namespace heddle {
namespace {

void check_loops(const Netlist& netlist) {
  for (const Loop loop : kLoops) {
    for (std::size_t stage = 0; stage < loop.size(); ++stage) {
      const std::string_view next = loop[(stage + 1) % loop.size()];
      if (!netlist.joins(loop[stage], next))
        throw std::logic_error(
            fmt::format("a latency counts a channel from {} to {}, but there is none", loop[stage], next));
    }
  }
}

std::string_view describe(Stall stall) {
  switch (stall) {
    case Stall::kLongMemory:
      return "a load from memory";
    case Stall::kFence:
      return "its earlier accesses to complete";
    case Stall::kCluster:
      return "the launch before its own";
    case Stall::kSleep:
      return "the end of a sleep";
    default:
      return "";
  }
}

bool waits_for_outside(Stall stall) {
  return stall == Stall::kFetch || stall == Stall::kShortMemory || stall == Stall::kLongMemory ||
         stall == Stall::kMemoryQueue || stall == Stall::kFence || stall == Stall::kSleep ||
         stall == Stall::kWarpgroup || stall == Stall::kCluster;
}

}  // namespace

SmContext& SmParts::context_for(ClockGroup& group) {
  if (!contexts.empty() && &contexts.back().clock == &group) return contexts.back();
  return contexts.emplace_back(environment.config.sm, group, environment.decode_cache, monitor, index,
                               environment.config.chip.picoseconds_per_cycle());
}

std::function<void(Block&, const char*)> SmParts::offer_to_stand_ins() {
  if (environment.stand_ins == nullptr) return {};
  return [this](Block& block, const char* name) {
    environment.stand_ins->attach(block, name, {index, &monitor});
  };
}

Sm::Sm(const sc_core::sc_module_name& name, SmEnvironment& environment, ClockDomain& clock, unsigned index)
    : sc_module(name), parts_(std::make_unique<SmParts>(environment, clock, index)) {
  if (environment.pins) {
    build_from_pins(*parts_);
  } else {
    const auto netlist = std::make_shared<Netlist>(parts_->clock, index == 0);
    parts_->netlist = netlist;
    netlist->on_add = parts_->offer_to_stand_ins();
    SmBuilder(*parts_, *netlist);
    if (index == 0) check_loops(*netlist);
    if (Island* island = clock.island()) {
      SmPrefetch& prefetch = parts_->prefetch;
      island->prefetch_indexes = [&prefetch] { prefetch.first_step(); };
      island->prefetch_data = [&clock, &prefetch](Time end) {
        prefetch.further_steps(clock.edge_after(end));
      };
      clock.keep_warm(~std::uint64_t{0}, &parts_->monitor, 2 * kHostLineBytes);
      clock.keep_warm(~std::uint64_t{0}, &parts_->contexts,
                      reinterpret_cast<char*>(parts_.get() + 1) - reinterpret_cast<char*>(&parts_->contexts));
      clock.keep_warm(~std::uint64_t{0}, &parts_->contexts.front(), sizeof(SmContext));
    }
  }
  if (environment.stand_ins != nullptr) environment.stand_ins->guard(parts_->clock);
}

Sm::~Sm() = default;

ClockGroup& Sm::clock() { return parts_->clock; }
const SmStreams& Sm::streams() const { return parts_->streams; }
SmMemory& Sm::memory() { return *parts_->memory; }
const SmMonitor& Sm::monitor() const { return parts_->monitor; }
void Sm::reset() { parts_->clock.reset(); }
Cycle Sm::last_issue() const { return parts_->issue->last_issue(); }
std::uint64_t Sm::warp_instructions() const { return parts_->issue->warp_instructions(); }

void Sm::report(Counters& counters) const {
  for (const ClockGroup* group : parts_->groups) {
    group->domain().catch_up();
    for (const Block* block : group->blocks()) block->report_counters(counters);
  }
}

void Sm::take_work(std::uint64_t launch, Counters* counters) {
  const auto instructions = parts_->registers->take_counts(launch);
  const auto accesses = parts_->lsu->take_counts(launch);
  if (counters == nullptr) return;
  const InstructionCounts issued = instructions.value_or(InstructionCounts{});
  counters->add("warp_instructions", issued.warps);
  counters->add("thread_instructions", issued.threads);
  counters->add("enabled_thread_instructions", issued.enabled_threads);
  accesses.value_or(LsuCounts{}).report(*counters);
}

void Sm::empty_caches() { parts_->fetch->empty_caches(); }

std::vector<StuckWarp> Sm::stuck_warps() const {
  std::vector<StuckWarp> stuck;
  parts_->issue->clock().domain().catch_up();
  for (unsigned slot : SetBits(parts_->block_manager->resident_warps())) {
    const Stall stall = parts_->issue->stall_of(slot);
    if (stall == Stall::kIdle) continue;
    StuckWarp& warp = stuck.emplace_back();
    warp.warp = parts_->monitor.identity(slot);
    warp.pc = parts_->monitor.within_code(slot, parts_->issue->pc_of(slot));
    warp.active = parts_->fetch->active_lanes(slot);
    warp.waits_for = stall == Stall::kBarrier ? parts_->barrier->wait_of(slot) : std::string(describe(stall));
    const std::string others = stall == Stall::kCluster     ? parts_->cluster_port->wait_of(slot)
                               : stall == Stall::kWarpgroup ? parts_->warpgroup->wait_of(slot)
                                                            : "";
    if (!others.empty()) warp.waits_for = others;
    if (std::string text = parts_->mbarrier->wait_of(slot); !text.empty()) warp.waits_for = std::move(text);
    warp.entries = parts_->sync_stack->entries(slot);
    if (warp.active == 0) warp.waits_for = "its own lanes, which wait for each other";
    warp.held = warp.active == 0 || !others.empty() || (stall == Stall::kBarrier && !warp.waits_for.empty());
    warp.in_transit = !warp.held && waits_for_outside(stall);
  }
  return stuck;
}

}  // namespace heddle
