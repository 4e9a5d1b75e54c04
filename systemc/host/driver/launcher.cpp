#include "systemc/host/driver/launcher.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

#include "isa/machine/places.h"
#include "systemc/host/driver/launch_checks.h"
#include "systemc/host/driver/launch_job.h"
#include "systemc/host/driver/loop_watch.h"

namespace heddle {
namespace {

// See LaunchJob::effort. After the first, with no block finished, the user is told. A program that ends gives
// its launches the second, so that short ones are in its statistics.
constexpr std::uint64_t kLongEffort = 20'000'000, kEffortAtExit = 2'000'000;

}  // namespace

Launcher::Launcher(const Context& context)
    : context_(context), launch_memory_(context.config, context.options, context.memory) {}

Launcher::~Launcher() { drop_hardware(); }

std::uint64_t Launcher::queue(const Programs::Function& function, const LaunchShape& shape,
                              std::span<const std::byte> parameters, const LaunchHints& hints) {
  const Kernel& kernel = *function.kernel;
  const DeviceOptions& options = context_.options;
  const Streams::Traits& stream = context_.streams.traits(shape.stream);
  LaunchPlan plan = plan_launch(context_.config, function, shape, parameters, hints.carveout_percent);
  if (kernel.has_wide_system_atomics &&
      (options.devices > 1 || context_.memory.count(MemoryKind::kManaged) != 0)) {
    throw LaunchError(
        LaunchError::Cause::kWideAtomics,
        fmt::format("error: cannot launch {}: 128-bit atomics of system scope are not supported with "
                    "managed memory or several GPUs\n"
                    "  note: give them the scope .gpu (cuda::thread_scope_device)",
                    kernel.name));
  }

  const std::uint64_t id = launches_++;
  const bool timed =
      !options.functional || (options.timed_launches && options.timed_launches(id, kernel.name));
  plan.stats.launch = id;
  plan.stats.device = stream.device;
  plan.stats.stream = context_.streams.public_name(shape.stream);
  plan.stats.timed = timed;
  const auto job =
      std::make_shared<Job>(std::move(plan), stream.context, hints.priority.value_or(stream.priority),
                            Watchdog(options.max_cycles, context_.config.sm.divergence));

  if (timed && !context_.config.chip.unified_memory.demand_paging) {
    context_.streams.enqueue(shape.stream, [this, device = stream.device](const Streams::Done& done) {
      context_.agenda.at(context_.pager.prefetch_all(static_cast<Location>(device), context_.agenda.now()),
                         done);
    });
  }
  const Streams::Work work = [this, job](const Streams::Done& done) { take_turn(job, done); };
  if (shape.dependent && timed) {
    context_.streams.enqueue_dependent(shape.stream, work);
  } else {
    context_.streams.enqueue(shape.stream, work);
  }
  job->place = context_.streams.end_of(shape.stream);
  return id;
}

void Launcher::take_turn(const std::shared_ptr<Job>& job, const Streams::Done& done) {
  job->done = done;
  waiting_.insert(std::ranges::upper_bound(waiting_, job->priority, {}, &Job::priority), job);
  if (context_.streams.passed({job->place.stream, job->place.count - 1})) return;
  // The launch before it has only triggered. The agenda is to stop when the news has taken effect.
  Agenda& agenda = context_.agenda;
  job->not_before = agenda.now() + agenda.cycles_in(context_.config.chip.launch.trigger_ns);
  agenda.at(job->not_before, [] {});
}

const LaunchJob* Launcher::forerunner(const Job& job, const Jobs& jobs) {
  const auto found = std::ranges::find_if(jobs, [&](const auto& other) {
    return other->place.stream == job.place.stream && other->place.count + 1 == job.place.count;
  });
  return found != jobs.end() ? found->get() : nullptr;
}

// Whether it may be waiting for a launch that it keeps from starting.
bool Launcher::lingers(const Job& job) const {
  return job.is_long || (job.untimed ? job.untimed->repeats() : loop_watch_->repeats());
}

bool Launcher::may_start(const Job& job) const {
  const unsigned device = job.stats.device;
  if (job.not_before > context_.agenda.now()) return false;
  // Its blocks could take the slots to which those of a preempted launch must return.
  const Job* ahead = forerunner(job, running_);
  if (forerunner(job, preempted_) != nullptr || (ahead != nullptr && ahead->routines)) return false;
  if (job.stats.timed) {
    if (timed_on(device) >= context_.config.chip.launch.concurrent_grids) return false;
    if (hardware_ && hardware_->halted(device) && has_timed()) return false;  // all GPUs are built anew
  }
  // The reference empties the caches, and contexts take turns on a GPU.
  return std::ranges::all_of(running_, [&](const auto& other) {
    const bool in_the_way =
        job.stats.timed != other->stats.timed ||
        (job.stats.timed && other->stats.device == device && other->context != job.context);
    return !in_the_way || lingers(*other);
  });
}

bool Launcher::start_next() {
  const auto next = std::ranges::find_if(waiting_, [this](const auto& job) { return may_start(*job); });
  if (next == waiting_.end()) return false;
  running_.splice(running_.end(), waiting_, next);
  Job& job = *running_.back();
  if (job.stats.timed) {
    start_timed(job);
  } else {
    start_untimed(job);
  }
  return true;
}

void Launcher::begin(Job& job) {
  culprit_ = &job;
  job.stats.start_cycle = context_.agenda.now();
  job.launch = launch_memory_.build_launch(job.context, job);
  job.launch.start_cycle = job.stats.start_cycle;
  if (context_.options.allow_stray_reads)
    job.launch.stray_read = [this](const Fault& fault) { report_stray_read(fault); };
  for (DeviceObserver* observer : context_.attachments.observers)
    observer->launch_started(job.stats, job.launch);
  note_progress(job, 0, 0);
  report_progress(job, 0, 0);
}

void Launcher::host_ran() {
  host_ran_ = true;
  disturb();
}

void Launcher::disturb() {
  if (loop_watch_) loop_watch_->disturb();
}

// For launches that all repeat themselves, and so keep none from starting that ever could.
bool Launcher::is_isolated() const {
  const auto is_timed = [](const auto& job) { return job->stats.timed; };
  const bool one_kind = std::ranges::all_of(running_, is_timed) || std::ranges::none_of(running_, is_timed);
  return one_kind && !winding_down_ &&
         std::ranges::none_of(waiting_, [this](const auto& job) { return may_start(*job); }) &&
         context_.host_and_streams_wait();
}

Launcher::Jobs::iterator Launcher::find(Jobs& jobs, std::uint64_t launch) {
  return std::ranges::find(jobs, launch, [](const auto& job) { return job->stats.launch; });
}

bool Launcher::has_ended(std::uint64_t launch) const {
  return std::ranges::count(ended_, launch, &LaunchStats::launch) != 0;
}

void Launcher::note_progress(Job& job, std::uint64_t blocks_done, std::uint64_t effort) {
  job.effort += effort;
  if (winding_down_ && (effort_since_exit_ += effort) > kEffortAtExit)
    throw RunStopped(RunStopped::kProgramEnded);

  if (std::exchange(job.blocks_done, blocks_done) != blocks_done) job.effort_at_last_block = job.effort;
  job.is_long = job.effort - job.effort_at_last_block > kLongEffort;
  if (job.is_long && !context_.options.max_cycles && noticed_.insert(job.stats.kernel).second) {
    context_.options.notice(fmt::format(
        "note: kernel {} is taking long, with {} of {} blocks done; it goes on (--max-cycles sets a limit)",
        plain_name(*job.launch.kernel), blocks_done, job.launch.grid.count()));
  }
}

void Launcher::report_progress(const Job& job, std::uint64_t cycles, std::uint64_t blocks_done) const {
  const auto& progress = context_.options.progress;
  if (progress &&
      !progress({job.launch.id, job.stats.kernel, cycles, blocks_done, job.launch.grid.count()})) {
    throw RunStopped();
  }
}

void Launcher::report_stray_read(const Fault& fault) {
  if (!noticed_.insert(ptx_place(*fault.warp.launch->kernel, fault.pc)).second) return;
  std::string text = explain(fault, context_.memory.cells()).what();
  constexpr std::string_view kError = ": error: ";
  text.replace(text.find(kError), kError.size(), ": warning: ");
  context_.options.notice(
      fmt::format("{}\n  note: bytes past the end {}, and the kernel goes on (--allow-stray-reads)", text,
                  fault.space == Space::kShared ? "have no defined value" : "read as zeros"));
}

void Launcher::record(Job& job) {
  job.stats.end_cycle = context_.agenda.now();
  for (DeviceObserver* observer : context_.attachments.observers) observer->launch_finished(job.stats);
  if (context_.attachments.keep_launches) ended_.push_back(job.stats);
}

// The launch's latency comes after it, so that a run's first kernel starts at cycle 0.
void Launcher::end(Job& job) {
  Agenda& agenda = context_.agenda;
  job.stats.finished = true;
  launch_memory_.release(job.stats.device, job.launch);
  if (job.routines) launch_memory_.release(job.stats.device, *job.routines);
  // Another launch may be halfway through a printf.
  if (std::ranges::count(running_, job.context, &Job::context) == 1 && preempted_.empty())
    launch_memory_.drain_output(job.context);
  record(job);
  agenda.at(agenda.now() + agenda.cycles_in(context_.config.chip.launch.latency_ns), job.done);
  running_.erase(find(running_, job.launch.id));
}

// The hardware and the observers still point at its launch.
void Launcher::drop(Job& job) {
  job.check.reset();
  job.untimed.reset();
  if (job.totals_before) collect(job, hardware_->status(job.stats.device, job.launch.id));
  abandoned_.splice(abandoned_.end(), running_, find(running_, job.stats.launch));
  launch_memory_.drain_output(job.context);
  record(job);
}

void Launcher::abandon() {
  waiting_.clear();
  running_.splice(running_.end(), preempted_);
  while (!running_.empty()) drop(*running_.front());
  context_.memory.write_back();
}

std::set<ContextId> Launcher::abandon_culprits() {
  std::set<ContextId> contexts = {culprit_->context};
  const unsigned device = culprit_->stats.device;
  const auto on_gpu = [&](const auto& job) { return job->stats.device == device && job->totals_before; };
  // A grid cannot leave the SMs by itself, so all that are there go with it.
  if (std::ranges::any_of(running_,
                          [&](const auto& job) { return on_gpu(job) && contexts.contains(job->context); })) {
    hardware_->halt(device);
    loop_watch_->restart(context_.agenda.now());
    for (const auto& job : running_) {
      if (on_gpu(job)) contexts.insert(job->context);
    }
  }
  for (const auto& job : Jobs(running_)) {
    if (!contexts.contains(job->context)) continue;
    drop(*job);
    job->done();
  }
  std::erase_if(waiting_, [&](const auto& job) {
    if (contexts.contains(job->context)) job->done();
    return contexts.contains(job->context);
  });
  context_.memory.write_back();
  return contexts;
}

}  // namespace heddle
