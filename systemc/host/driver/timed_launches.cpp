// The Launcher's launches on the hardware.

#include <algorithm>
#include <fmt/core.h>
#include <utility>

#include "isa/machine/places.h"
#include "isa/support/error.h"
#include "systemc/chip/occupancy.h"
#include "systemc/host/driver/launch_job.h"
#include "systemc/host/driver/launcher.h"
#include "systemc/host/driver/loop_watch.h"

namespace heddle {
namespace {

constexpr std::uint64_t kCyclesPerEffort = 4;

std::uint64_t effort_so_far(const Hardware& hardware, unsigned device, Cycle now) {
  return hardware.activity(device).warp_instructions + now / kCyclesPerEffort;
}

bool has_system_atomics(const Kernel& kernel) {
  for (std::uint32_t pc = 0; pc < kernel.code.size(); ++pc) {
    const Instruction& instruction = kernel.code[pc];
    const AccessKind kind = instruction.access.kind;
    if (instruction.action == Action::kMemory &&
        (kind == AccessKind::kAtomic || kind == AccessKind::kReduce) &&
        (ptx_opcode(kernel, pc).find(".sys") != std::string::npos ||
         kernel.origins[instruction.origin].sass_text.find(".SYS") != std::string::npos)) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool Launcher::has_timed() const {
  return std::ranges::any_of(running_, [](const auto& job) { return job->totals_before.has_value(); });
}

unsigned Launcher::timed_on(unsigned device) const {
  return std::ranges::count_if(
      running_, [&](const auto& job) { return job->stats.timed && job->stats.device == device; });
}

void Launcher::build_hardware() {
  const unsigned devices = context_.options.devices;
  // Which stray read is reported first must not depend on a race.
  const unsigned threads = context_.options.allow_stray_reads ? 1 : context_.options.threads;
  hardware_ = std::make_unique<Hardware>(context_.config, devices, context_.memory, context_.pager,
                                         context_.attachments, threads);
  loop_watch_ = std::make_unique<LoopWatch>(*hardware_, devices, [this] { return is_isolated(); });
  context_.memory.attach(hardware_.get());
}

void Launcher::drop_hardware() {
  context_.memory.attach(nullptr);
  loop_watch_.reset();
  hardware_.reset();
}

void Launcher::start_timed(Job& job) {
  const DeviceOptions& options = context_.options;
  if (hardware_ && hardware_->halted(job.stats.device)) {
    hardware_->write_back();
    drop_hardware();
  }
  if (!hardware_) build_hardware();
  advance_hardware(context_.agenda.now());
  begin(job);
  job.launch.awaits_grids = forerunner(job, running_) != nullptr;

  if (options.check || options.sanitize) context_.memory.write_back();
  if (options.check) {
    job.check = std::make_unique<LaunchCheck>(job.launch, context_.memory.cells(), reference_options(job));
  } else if (options.sanitize) {
    rehearse(job.launch, context_.memory.cells(), reference_options(job));
  }

  job.has_system_atomics = !job.check && context_.memory.count(MemoryKind::kManaged) != 0 &&
                           has_system_atomics(*job.launch.kernel);
  submit(job, GridCommandKind::kStart);
}

void Launcher::submit(Job& job, GridCommandKind kind) {
  const unsigned device = job.stats.device;
  const bool is_alone = timed_on(device) == 1;
  std::uint32_t shared_bytes = 0;
  for (const auto& other : running_) {
    LaunchStats& stats = other->stats;
    if (stats.device != device || !stats.timed) continue;
    stats.overlapped |= !is_alone;
    shared_bytes = std::max(shared_bytes, shared_bytes_per_sm(context_.config, *other));
  }
  const Job* ahead = forerunner(job, running_);
  hardware_->prepare(device, shared_bytes, context_.options.cold && ahead == nullptr);
  // The launches that it overlaps by design keep their code and parameters near.
  for (const Job* other = ahead; other != nullptr; other = forerunner(*other, running_))
    hardware_->preload(device, other->launch, false);
  hardware_->preload(device, job.launch, is_alone);
  job.totals_before = totals(device);
  job.went_on_at = context_.agenda.now();
  job.effort_of_gpu = effort_so_far(*hardware_, device, job.went_on_at);
  job.watchdog.start(job.went_on_at, job.cycles_run);
  loop_watch_->restart(job.went_on_at);
  hardware_->submit(device, {.kind = kind,
                             .launch = &job.launch,
                             .priority = job.priority,
                             .reports_trigger = context_.config.chip.launch.dependent_launch,
                             .awaited = ahead != nullptr ? ahead->launch.id : 0});
}

bool Launcher::is_awaited(const Job& job) const {
  return std::ranges::any_of(running_,
                             [&](const auto& other) { return forerunner(*other, running_) == &job; });
}

// The routines save registers and shared memory, and nothing of the units that work beside a warp.
const char* Launcher::why_unpreemptible(const Job& job) const {
  const Launch& launch = job.launch;
  if (launch.awaits_grids || is_awaited(job)) return "it overlaps another through a dependent launch";
  if (launch.cluster.value_or(Dim3{}).count() > 1) return "it has clusters";
  for (const Instruction& instruction : launch.kernel->code) {
    if (instruction.action == Action::kWarpgroup) return "it has warpgroup instructions";
    if (instruction.action == Action::kBulkCopy) return "it has bulk copies";
    if (instruction.action == Action::kClusterArrive || instruction.action == Action::kStoreAsync)
      return "it has instructions for clusters";
  }
  return nullptr;
}

void Launcher::preempt(std::uint64_t launch) {
  const GpuConfig& config = context_.config;
  if (!config.chip.launch.preemption)
    throw InputError(fmt::format("error: {} cannot preempt a launch", config.name));
  if (has_ended(launch)) return;
  if (!is_running(launch))
    throw InputError(fmt::format("error: cannot preempt launch {}: it is not running", launch));
  if (!hardware_->can_preempt())
    throw InputError("error: a launch cannot be preempted with the stack in Verilog");

  Job& job = **find(running_, launch);
  if (const char* reason = why_unpreemptible(job))
    throw InputError(fmt::format("error: cannot preempt launch {}: {}", launch, reason));
  if (!job.routines) {
    const BlockFootprint block = footprint_of(config, {.shared_bytes = job.stats.shared_bytes});
    job.routines = make_context_routines(job.launch, block.shared_bytes);
    launch_memory_.prepare(job.stats.device, *job.routines);
  }
  hardware_->submit(job.stats.device,
                    {.kind = GridCommandKind::kPreempt, .launch = &job.launch, .routines = &*job.routines});
}

void Launcher::resume(std::uint64_t launch) {
  if (has_ended(launch)) return;
  const auto job = find(preempted_, launch);
  if (job == preempted_.end())
    throw InputError(fmt::format("error: cannot resume launch {}: it is not preempted", launch));
  advance_hardware(context_.agenda.now());
  running_.splice(running_.end(), preempted_, job);
  submit(**job, GridCommandKind::kResume);
}

void Launcher::advance_hardware(std::uint64_t cycle) {
  if (std::exchange(host_ran_, false)) context_.pager.take_host_writes();
  context_.agenda.move_to(hardware_->run_until(cycle));
  for (unsigned device = 0; device < context_.options.devices; ++device) {
    const auto there = std::ranges::find_if(
        running_, [&](const auto& job) { return job->stats.device == device && job->totals_before; });
    if (there != running_.end()) culprit_ = there->get();
    hardware_->rethrow_failure(device);
  }
}

void Launcher::make_way_for_host_atomics() {
  Pager& pager = context_.pager;
  pager.set_beside_host(std::ranges::any_of(running_, &Job::has_system_atomics) &&
                        (pager.is_beside_host() || context_.host_runs()));
}

void Launcher::run_until(std::uint64_t cycle) {
  make_way_for_host_atomics();
  for (const auto& job : running_) {
    if (job->stats.timed) cycle = std::min(cycle, job->watchdog.next_check());
  }
  advance_hardware(cycle);
  for (const GridEnd& grid : hardware_->take_ended()) {
    const auto job = find(running_, grid.status.launch);
    if (job == running_.end()) continue;  // it ended in the cycle in which another made its GPU halt
    if (grid.triggered) {
      context_.streams.let_next_start((*job)->place);
      continue;
    }
    collect(**job, grid.status);
    context_.pager.show_to_host();
    loop_watch_->restart(context_.agenda.now());
    if (grid.preempted) {
      (*job)->cycles_run += context_.agenda.now() - (*job)->went_on_at;
      preempted_.splice(preempted_.end(), running_, job);
    } else {
      finish_timed(**job);
    }
  }
  check_timed();
}

void Launcher::check_timed() {
  const std::uint64_t now = context_.agenda.now();
  const auto is_due = [&](const auto& job) { return job->stats.timed && job->watchdog.next_check() <= now; };
  if (std::ranges::none_of(running_, is_due)) return;

  std::uint64_t blocks_done = 0;
  Job* oldest = nullptr;
  for (const auto& job : running_) {
    if (!job->stats.timed) continue;
    if (oldest == nullptr) oldest = job.get();
    if (is_due(job)) {
      const unsigned device = job->stats.device;
      const GridStatus status = hardware_->status(device, job->launch.id);
      culprit_ = job.get();
      job->watchdog.check(*hardware_, device, job->launch, status, now);
      const std::uint64_t effort = effort_so_far(*hardware_, device, now);
      const std::uint64_t more = effort - std::exchange(job->effort_of_gpu, effort);
      // A grid that is waiting for its turn is not to blame.
      note_progress(*job, status.blocks_done, status.resident_warps == 0 ? 0 : more);
      if (job.get() == oldest) report_progress(*job, now - job->stats.start_cycle, status.blocks_done);
    }
    blocks_done += job->blocks_done;
  }

  // An access that waits for its page may yet change memory.
  if (context_.pager.busy_until() > now) loop_watch_->restart(now);
  if (loop_watch_->look(now, blocks_done)) {
    // A thread may have written unified memory, and ended, since the simulation last paused.
    context_.pager.take_host_writes();
    // Most probes soon find progress, and slow the run until the next look ends them.
    oldest->watchdog.hurry(now);
  }
  // With a limit, the user has said when to stop.
  if (!loop_watch_->endless() || context_.options.max_cycles) return;
  culprit_ = oldest;
  const unsigned device = oldest->stats.device;
  const Launch& launch = oldest->launch;
  const GridStatus status = hardware_->status(device, launch.id);
  const std::uint64_t started = status.blocks_done + status.resident_warps / launch.warps_per_block();
  throw explain(FaultKind::kDeadlock, endless_loop_headline(launch, launch.grid.count() - started),
                hardware_->stuck_warps(device), context_.config.sm.divergence);
}

Counters Launcher::totals(unsigned device) const {
  Counters counters;
  hardware_->report(device, counters);
  context_.pager.report(counters);
  return counters;
}

void Launcher::collect(Job& job, const GridStatus& status) {
  job.stats.cycles = status.busiest_cycles;
  job.stats.sm_active_cycles = status.active_cycles;
  job.stats.sms_used = status.sms_used;
  if (!job.totals_before) return;
  const Counters counted = totals(job.stats.device).since(*std::exchange(job.totals_before, std::nullopt));
  Counters own;
  hardware_->take_work(job.stats.device, job.launch.id, job.stats.overlapped ? &own : nullptr);
  for (const auto& [name, count] : counted.values())
    job.stats.counters[name] += own.values().contains(name) ? own[name] : count;
  if (job.stats.overlapped) job.stats.counters["blocks"] = status.blocks_done;
}

void Launcher::finish_timed(Job& job) {
  // Its writes must be seen by the launch that the dispatcher is about to release.
  if (is_awaited(job)) hardware_->empty_l1s(job.stats.device);
  if (job.check) {
    context_.memory.write_back();
    const LaunchCheck::Summary summary = std::exchange(job.check, nullptr)->compare();
    job.stats.counters["checked_bytes"] = summary.compared_bytes;
    job.stats.counters["unchecked_racy_bytes"] = summary.racy_bytes;
  }
  end(job);
}

}  // namespace heddle
