#include "testbench/tools/session/run_files.h"

#include "systemc/host/io/attempts.h"

namespace heddle {
namespace {

// What a file says until it is finished.
constexpr const char* kNotFinished = "the process ended, or is still running, with this file unfinished";

}  // namespace

RunFiles::RunFiles(const RunOptions& options, const GpuConfig& config, Attachments& attachments)
    : config_(config), recorder_(options.recording) {
  recorder_.attach(config, attachments);
  if (!options.stats.empty()) statistics_.emplace(options.stats, config, options.settings);
}

void RunFiles::add(const LaunchStats& launch) {
  if (statistics_) statistics_->add(launch);
}

void RunFiles::restart(const RunOptions& options) {
  if (statistics_) statistics_.emplace(options.stats, config_, options.settings);
  recorder_.restart(options.recording);
}

void RunFiles::checkpoint(RunOutcome outcome, bool failed) {
  if (outcome.stopped_by.empty()) outcome.stopped_by = kNotFinished;
  Attempts attempts;
  if (statistics_) attempts.run([&] { statistics_->checkpoint(outcome); });
  attempts.run([&] { recorder_.checkpoint(outcome.stopped_by, failed); });
  attempts.rethrow();
}

void RunFiles::finish(const RunOutcome& outcome) {
  Attempts attempts;
  if (statistics_) attempts.run([&] { statistics_->finish(outcome); });
  attempts.run([&] { recorder_.finish(outcome.stopped_by); });
  attempts.rethrow();
}

void write_empty_files(const RunOptions& options, const GpuConfig& config, const RunOutcome& outcome) {
  Attachments unused;
  RunFiles(options, config, unused).finish(outcome);
}

void write_placeholders(RunOptions options, const GpuConfig& config, RunOutcome outcome) {
  options.rename_outputs([](const std::string& path) { return is_stream(path) ? "" : path; });
  options.recording.trace = {};
  if (outcome.stopped_by.empty()) outcome.stopped_by = kNotFinished;
  write_empty_files(options, config, outcome);
}

}  // namespace heddle
