// The Launcher's launches on the reference.

#include <algorithm>
#include <utility>

#include "systemc/host/driver/launch_job.h"
#include "systemc/host/driver/launcher.h"
#include "systemc/memory/tag_array.h"

namespace heddle {
namespace {

constexpr std::uint64_t kUntimedInstructionsPerEffort = 8;

void add_counts(const ReferenceCounts& counts, std::map<std::string, std::uint64_t>& counters) {
  counters["warp_instructions"] = counts.warp_instructions;
  counters["thread_instructions"] = counts.thread_instructions;
  counters["global_load_requests"] = counts.global_load_requests;
  counters["global_load_sectors"] = counts.global_load_sectors;
  counters["global_store_requests"] = counts.global_store_requests;
  counters["global_store_sectors"] = counts.global_store_sectors;
  counters["shared_load_requests"] = counts.shared_load_requests;
  counters["shared_store_requests"] = counts.shared_store_requests;
  counters["atomic_requests"] = counts.atomic_requests;
}

}  // namespace

ReferenceOptions Launcher::reference_options(Job& job) {
  const auto counted = std::make_shared<std::uint64_t>(0);
  return {.divergence = context_.config.sm.divergence,
          .resident_blocks = std::uint64_t{job.stats.occupancy.blocks_per_sm} * context_.config.chip.sms,
          .max_cycles = context_.options.max_cycles.value_or(0),
          .sanitizer = context_.sanitizer,
          .progress =
              [this, &job, counted](std::uint64_t blocks_done, const ReferenceCounts& counts) {
                if (!job.stats.timed) add_counts(counts, job.stats.counters);
                const std::uint64_t more =
                    counts.warp_instructions - std::exchange(*counted, counts.warp_instructions);
                note_progress(job, blocks_done, more / kUntimedInstructionsPerEffort);
                report_progress(job, 0, job.stats.timed ? 0 : blocks_done);
              },
          .team = &untimed_team_};
}

void Launcher::start_untimed(Job& job) {
  if (hardware_) advance_hardware(context_.agenda.now());
  begin(job);
  // The sanitizer may run a launch several times over.
  if (context_.sanitizer != nullptr) {
    if (hardware_) hardware_->empty_caches();
    add_counts(run_reference(job.launch, context_.memory.cells(), reference_options(job)),
               job.stats.counters);
    return end(job);
  }
  job.untimed = std::make_unique<ReferenceRun>(job.launch, context_.memory.cells(), reference_options(job));
  const std::shared_ptr<Job> kept = running_.back();
  // The progress hook never hears of a short launch.
  if (run_slice(job) && winding_down_)
    effort_since_exit_ += job.stats.counters["warp_instructions"] / kUntimedInstructionsPerEffort;
}

// Returns whether the launch has ended.
bool Launcher::run_slice(Job& job) {
  culprit_ = &job;
  disturb();
  // Copies and timed launches go through the L2, and the reference goes past it.
  if (hardware_) hardware_->empty_caches();
  job.untimed->advance();
  if (has_timed()) hardware_->reload(0, bit(kAddressBits));
  if (!job.untimed->finished()) return false;
  add_counts(job.untimed->counts(), job.stats.counters);
  end(job);
  return true;
}

bool Launcher::run_untimed() {
  if (std::ranges::none_of(running_, [](const auto& job) { return job->untimed != nullptr; })) return false;
  bool ended = false;
  for (const auto& job : Jobs(running_)) {
    if (job->untimed) ended |= run_slice(*job);
  }
  if (!ended) stop_endless_untimed();
  return ended;
}

// No launch changes memory during a proof that holds, so the proofs hold together.
void Launcher::stop_endless_untimed() {
  const auto repeats = [](const auto& job) { return job->untimed && job->untimed->repeats(); };
  if (!std::ranges::all_of(running_, repeats) || !is_isolated()) return;
  for (const auto& job : running_) {
    culprit_ = job.get();
    if (!job->untimed->prove_repetition()) return;
  }
  culprit_ = running_.front().get();
  throw culprit_->untimed->endless_loop();
}

}  // namespace heddle
