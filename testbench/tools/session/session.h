#pragma once

#include <cstdio>
#include <exception>
#include <functional>
#include <memory>
#include <string>

#include "heddle/device.h"
#include "systemc/config/gpu_config.h"
#include "testbench/tools/session/run_options.h"
#include "testbench/tools/session/totals.h"

namespace heddle {

// A Device as the options ask for it, with its Verilog, files, progress line and summary. After each launch
// the files are valid and marked as partial, so that they outlast a crash.
//
// Under `heddle exec` each process has files of its own. A child that inherits a Session through fork gets
// them when it first uses the device.
class Session {
 public:
  // Throws InputError for bad options and for a path that cannot be written.
  explicit Session(const RunOptions& options);
  ~Session();

  // It keeps no list of launches: see totals().
  Device& device();
  const GpuConfig& config() const;
  const RunOptions& options() const;
  const Totals& totals() const;

  // Heddle refused a call or a kernel that a GPU would take, or stopped a kernel that a GPU would let run.
  // The files stay partial, and `heddle exec` does not return 0. Neither prints anything.
  void refused(const std::string& what);
  void stopped(const std::string& why);
  // The simulation has failed. `heddle exec` returns `status`, even if a wrapper hides this process's.
  void failed(int status);

  // `remove` is for an older run's results that the caller will replace. It is called once: just before the
  // files replace theirs, or when launches have run for a second.
  void before_replacing(std::function<void()> remove);

  // Completes every file, and writes the summary to `summary` unless it is null or the options are quiet.
  // `stopped_by` is what ended the run early, if anything did; the files are then marked as partial. Throws
  // InputError if a write has failed.
  void finish(std::FILE* summary, const std::exception_ptr& stopped_by = nullptr);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// Session::refused, for a process of `heddle exec` that has no Session yet.
void refused_before_session(const std::string& what);

// Throws what Session's constructor would, and writes nothing. Returns the GPU that it would model.
GpuConfig check_options(const RunOptions& options);

}  // namespace heddle
