#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "isa/reference/check.h"
#include "systemc/host/driver/launch_plan.h"
#include "systemc/host/driver/streams.h"
#include "systemc/host/driver/watchdog.h"

namespace heddle {

// What the Launcher keeps for a launch, from when it is queued until it ends.
struct LaunchJob : LaunchPlan {
  LaunchJob(LaunchPlan plan, ContextId context, int priority, Watchdog watchdog)
      : LaunchPlan(std::move(plan)), context(context), priority(priority), watchdog(watchdog) {}

  Launch launch;  // once it has started
  ContextId context;
  int priority;
  Watchdog watchdog;
  Streams::Done done;
  Streams::Mark place;           // in its stream, just after it
  std::uint64_t not_before = 0;  // a cycle

  // Effort is simulated work, weighted by what it costs the host: about one for a timed warp instruction.
  std::uint64_t effort = 0;
  std::uint64_t blocks_done = 0, effort_at_last_block = 0;
  bool is_long = false;  // no block has finished for a very long time

  std::unique_ptr<ReferenceRun> untimed;

  std::unique_ptr<LaunchCheck> check;
  bool has_system_atomics = false;  // and there is managed memory
  std::optional<ContextRoutines> routines;
  std::uint64_t cycles_run = 0, went_on_at = 0;  // without the time for which it was preempted
  std::optional<Counters> totals_before;         // while the hardware has it
  std::uint64_t effort_of_gpu = 0;               // at the last check
};

}  // namespace heddle
