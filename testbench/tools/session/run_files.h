#pragma once

#include <optional>
#include <string>

#include "systemc/chip/attachments.h"
#include "testbench/tools/report/recorder.h"
#include "testbench/tools/session/run_options.h"
#include "testbench/tools/session/statistics.h"

namespace heddle {

// Every file that the options ask for. All that can fail throws InputError, after it has tried each file.
class RunFiles {
 public:
  // `config` must outlive it, and it the device that takes `attachments`.
  RunFiles(const RunOptions& options, const GpuConfig& config, Attachments& attachments);

  void add(const LaunchStats& launch);
  // As in Recorder.
  void restart(const RunOptions& options);
  void checkpoint(RunOutcome outcome, bool failed = false);
  void finish(const RunOutcome& outcome);

 private:
  const GpuConfig& config_;
  Recorder recorder_;
  std::optional<StatisticsFile> statistics_;
};

// Writes the files of a run without a launch.
void write_empty_files(const RunOptions& options, const GpuConfig& config, const RunOutcome& outcome);
// The same for a run that has yet to start: the files say that they are partial, and pipes are left alone.
void write_placeholders(RunOptions options, const GpuConfig& config, RunOutcome outcome = {});

}  // namespace heddle
