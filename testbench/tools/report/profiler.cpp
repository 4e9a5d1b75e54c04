#include "testbench/tools/report/profiler.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "isa/support/bits.h"

namespace heddle {
namespace {

Cycle since_start(const LaunchProfile& launch, Cycle cycle) {
  return cycle - std::min(cycle, launch.stats.start_cycle);
}

// A branch's guard is its condition, which every active lane works out.
bool is_control(const InstructionEvent& event) { return event.instruction->unit == Unit::kControl; }

// The first few, and then ever fewer, so that samples come from all through a run.
bool is_sampled(std::uint64_t count) { return count <= 8 || std::has_single_bit(count - 1); }

// In the other states a warp waits at an instruction that it has already issued.
bool waits_to_issue(Stall stall) {
  return stall != Stall::kIdle && stall != Stall::kBranch && stall != Stall::kBarrier &&
         stall != Stall::kFence && stall != Stall::kSleep && stall != Stall::kWarpgroup &&
         stall != Stall::kCluster;
}

// Whether `lanes`, which ran together, now lie on several paths. They do not if they only gave way to others.
bool are_parted(LaneMask lanes, const PathTable& paths) {
  const auto takes_some = [&](LaneMask path) { return (path & lanes) != 0 && (path & lanes) != lanes; };
  return takes_some(paths.active()) ||
         std::ranges::any_of(paths.entries(), [&](const PathTable::Entry& entry) {
           return entry.kind == PathTable::Kind::kReady && takes_some(entry.lanes);
         });
}

}  // namespace

Profiler::Profiler(const TraceGate& gate, const GpuConfig& config, Allowance allowance, Receiver receiver)
    : gate_(gate),
      allowance_(std::move(allowance)),
      receiver_(std::move(receiver)),
      slots_(config.sm.max_warps),
      lsu_(config.lsu),
      l2_(config.memory.l2),
      warps_(std::size_t{config.chip.sms} * slots_) {}

void Profiler::launch_started(const LaunchStats& stats, const Launch& launch) {
  if (stats.device != 0 || !stats.timed || !gate_.selects(stats.launch)) return;
  const std::optional<std::size_t> events = allowance_(launch);
  if (!events) return;
  LaunchProfile profile{.stats = stats, .kernel = launch.kernel};
  profile.instructions.resize(launch.kernel->code.size());
  launches_.try_emplace(stats.launch, std::move(profile), *events);
}

void Profiler::launch_finished(const LaunchStats& stats) {
  const auto entry = launches_.extract(stats.launch);
  if (!entry) return;
  LaunchProfile& launch = entry.mapped().first;
  launch.stats = stats;
  hand_over(launch, stats.end_cycle);
}

void Profiler::stop(Cycle now) {
  for (auto& [id, entry] : launches_) {
    LaunchStats& stats = entry.first.stats;
    stats.end_cycle = std::max(now, stats.start_cycle);
    stats.cycles = stats.end_cycle - stats.start_cycle;
    hand_over(entry.first, now);
  }
  launches_.clear();
}

void Profiler::hand_over(LaunchProfile& launch, Cycle now) {
  for (Warp& warp : warps_) {
    if (warp.launch != &launch) continue;
    if (warp.running) {
      if (warp.pc < launch.instructions.size() && waits_to_issue(static_cast<Stall>(warp.state)))
        ++launch.instructions[warp.pc].stranded;
      retire(warp, since_start(launch, now));
    }
    warp = {};
  }
  // A stop catches instructions before their guards are read. They are taken to do as the earlier ones did.
  for (InstructionProfile& profile : launch.instructions) {
    if (profile.unread == 0) continue;
    const std::uint64_t read = profile.executions - profile.unread;
    const std::uint64_t guess =
        read == 0 ? profile.active_lanes : profile.working_lanes * profile.unread / read;
    profile.working_lanes = std::min(profile.active_lanes, profile.working_lanes + guess);
  }
  receiver_(launch);
}

void Profiler::warp_started(Cycle cycle, const WarpIdentity& identity) {
  Warp& warp = warp_at(identity.sm, identity.warp_slot);
  warp = {};
  const auto found = launches_.find(identity.launch->id);
  if (found == launches_.end()) return;
  auto& [launch, events] = found->second;
  const Cycle start = since_start(launch, cycle);
  warp = {.launch = &launch,
          .running = true,
          .identity = {start, identity.sm, identity.warp_slot, identity.block_index, identity.warp_in_block},
          .since = start,
          .state = static_cast<unsigned>(Stall::kFetch)};
  // The timeline is that of the first SM on which a selected warp starts.
  if (!launch.timeline && gate_.covers(identity)) {
    launch.timeline.emplace(identity.sm, slots_, gate_.selection().cycles, events);
  }
  if (!launch.timeline || launch.timeline->sm() != identity.sm) return;
  warp.timeline = &*launch.timeline;
  warp.timeline->start(start, identity);
}

void Profiler::spend_until(Warp& warp, Cycle cycle) {
  if (cycle <= warp.since) return;
  std::vector<InstructionProfile>& instructions = warp.launch->instructions;
  if (warp.state != static_cast<unsigned>(Stall::kIdle)) {
    const auto pc = std::min<std::uint32_t>(warp.pc, instructions.size() - 1);
    instructions[pc].cycles[warp.state] += cycle - warp.since;
    if (warp.state != kIssuing) {
      if (const auto load =
              warp.loads.awaited_by(warp.launch->kernel->code[pc], static_cast<Stall>(warp.state),
                                    warp.launch->stats.start_cycle + warp.since))
        instructions[*load].awaited += cycle - warp.since;
    }
    if (warp.timeline != nullptr) warp.timeline->spend(warp.identity.slot, warp.state, pc, warp.since, cycle);
  }
  warp.since = cycle;
}

void Profiler::retire(Warp& warp, Cycle cycle) {
  spend_until(warp, cycle);
  warp.running = false;
  if (warp.timeline != nullptr) warp.timeline->finish(warp.since, warp.identity.slot);
}

void Profiler::warp_finished(Cycle cycle, std::uint32_t sm, std::uint32_t warp_slot) {
  Warp& warp = warp_at(sm, warp_slot);
  if (warp.running) retire(warp, since_start(*warp.launch, cycle));
}

void Profiler::stalled(Cycle cycle, std::uint32_t sm, std::uint32_t warp_slot, std::uint32_t pc,
                       Stall reason) {
  Warp& warp = warp_at(sm, warp_slot);
  const auto state = static_cast<unsigned>(reason);
  if (!warp.running || (warp.pc == pc && warp.state == state)) return;
  spend_until(warp, since_start(*warp.launch, cycle));
  warp.pc = pc;
  warp.state = state;
}

InstructionProfile* Profiler::profile_of(const InstructionEvent& event) {
  LaunchProfile* const launch = warp_at(event.sm, event.warp_slot).launch;
  return launch != nullptr && event.pc < launch->instructions.size() ? &launch->instructions[event.pc]
                                                                     : nullptr;
}

WarpTimeline::Issue* Profiler::issue_of(const InstructionEvent& event) {
  WarpTimeline* const timeline = warp_at(event.sm, event.warp_slot).timeline;
  return timeline != nullptr ? timeline->find(event.serial) : nullptr;
}

std::uint32_t Profiler::age(const WarpTimeline::Issue& issue, const InstructionEvent& event) {
  return since_start(*warp_at(event.sm, event.warp_slot).launch, event.cycle) - issue.cycle;
}

void Profiler::issued(const InstructionEvent& event) {
  InstructionProfile* const profile = profile_of(event);
  if (profile == nullptr) return;
  ++profile->executions;
  profile->active_lanes += count_ones(event.lanes);
  if (is_control(event)) {
    profile->working_lanes += count_ones(event.lanes);
  } else {
    ++profile->unread;
  }
  Warp& warp = warp_at(event.sm, event.warp_slot);
  const Cycle cycle = since_start(*warp.launch, event.cycle);
  warp.active = event.lanes;
  spend_until(warp, cycle);
  const std::uint32_t pc = std::exchange(warp.pc, event.pc);
  const unsigned state = std::exchange(warp.state, kIssuing);
  spend_until(warp, cycle + 1);
  warp.pc = pc;
  warp.state = state;
  warp.loads.issued(event);
  if (warp.timeline != nullptr) warp.timeline->issue(cycle, event);
}

void Profiler::operands_read(const InstructionEvent& event) {
  InstructionProfile* const profile = profile_of(event);
  if (profile == nullptr) return;
  if (!is_control(event)) {
    profile->working_lanes += count_ones(event.lanes);
    --profile->unread;
  }
  warp_at(event.sm, event.warp_slot).loads.operands_read(event);
  if (WarpTimeline::Issue* issue = issue_of(event)) {
    issue->read = age(*issue, event);
    if (!is_control(event)) issue->working = event.lanes;
  }
}

void Profiler::written_back(const InstructionEvent& event) {
  warp_at(event.sm, event.warp_slot).loads.written_back(event);
  if (WarpTimeline::Issue* issue = issue_of(event)) issue->written = age(*issue, event);
}

void Profiler::accessed(const InstructionEvent& event, const LaneAddresses& addresses) {
  InstructionProfile* const profile = profile_of(event);
  if (profile == nullptr) return;
  if (WarpTimeline::Issue* issue = issue_of(event)) issue->accessed = age(*issue, event);
  if (event.lanes == 0 || event.instruction->access.space == Space::kConstant) return;
  Warp& warp = warp_at(event.sm, event.warp_slot);
  const AccessShape shape(event, addresses, lsu_);
  warp.unserved.emplace_back(event.serial, shape.cost());
  warp.launch->hot_lines.add(shape, event.pc, l2_);
  if (!is_sampled(++profile->accesses_seen)) return;
  AccessSample& sample = profile->accesses.emplace_back(AccessSample{warp.identity, shape.layout()});
  sample.occasion.cycle = since_start(*warp.launch, event.cycle);
  sample.serial = event.serial;
}

void Profiler::served(const InstructionEvent& event, unsigned sectors, unsigned wavefronts) {
  InstructionProfile* const profile = profile_of(event);
  if (profile == nullptr) return;
  auto& unserved = warp_at(event.sm, event.warp_slot).unserved;
  const auto access = std::ranges::find(unserved, event.serial, [](const auto& each) { return each.first; });
  if (access != unserved.end()) {
    ++profile->requests;
    profile->lines += access->second.lines;
    profile->same_word_sectors += access->second.same_word_sectors;
    profile->least_sectors += access->second.least_sectors;
    profile->same_word_turns += access->second.same_word_turns;
    unserved.erase(access);
  }
  const auto charge = [&](auto& payer) { payer.sectors += sectors, payer.wavefronts += wavefronts; };
  charge(*profile);
  if (WarpTimeline::Issue* issue = issue_of(event)) charge(*issue);
  for (AccessSample& sample : profile->accesses) {
    if (sample.serial == event.serial && sample.occasion.sm == event.sm) charge(sample);
  }
}

void Profiler::replayed(const InstructionEvent& event, unsigned wavefronts) {
  if (InstructionProfile* const profile = profile_of(event)) profile->replays += wavefronts;
}

void Profiler::branched(Cycle cycle, std::uint32_t sm, std::uint32_t warp_slot, std::uint32_t pc,
                        const PathTable& paths) {
  const Warp& warp = warp_at(sm, warp_slot);
  if (warp.launch == nullptr) return;
  InstructionProfile& profile = warp.launch->instructions[pc];
  const Action action = warp.launch->kernel->code[pc].action;
  const bool jumps = action >= Action::kBranch && action <= Action::kReturn;
  const bool split = jumps && are_parted(warp.active, paths);
  profile.splits += split ? 1 : 0;

  // Keeps the first sample, and a few later ones that change which lanes run in other ways. Splits have room
  // of their own, so that switches of path cannot crowd them out.
  constexpr int kMaxSamplesOfAKind = 3;
  std::vector<BranchSample>& samples = profile.branches;
  const auto alike = [&](const BranchSample& known) {
    return known.before == warp.active && known.after == paths.active();
  };
  if (!samples.empty() && (paths.active() == warp.active ||
                           std::ranges::count(samples, split, &BranchSample::split) == kMaxSamplesOfAKind ||
                           std::ranges::any_of(samples, alike))) {
    return;
  }
  samples.push_back({warp.identity,
                     warp.active,
                     paths.active(),
                     split,
                     paths.pc(),
                     {paths.entries().begin(), paths.entries().end()}});
  samples.back().occasion.cycle = since_start(*warp.launch, cycle);
}

}  // namespace heddle
