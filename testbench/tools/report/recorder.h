#pragma once

#include <memory>
#include <string>

#include "systemc/host/make_device.h"
#include "systemc/trace/selection.h"

namespace heddle {

struct Attachments;
struct GpuConfig;

// An empty path asks for no such file.
struct RecordingOptions {
  std::string vcd, fst, log, timeline, report;
  TraceSelection trace;

  bool any() const { return !(vcd + fst + log + timeline + report).empty(); }
};

// Writes the waveforms, log, timeline and report of one device's run. It does nothing if none is asked for.
class Recorder {
 public:
  // Throws InputError for options that cannot go together.
  explicit Recorder(const RecordingOptions& options);
  ~Recorder();

  // Adds the recorder's observers to what make_device takes. The recorder must outlive that device. Throws
  // InputError for a path that cannot be written, or if the options name something that this GPU lacks.
  void attach(const GpuConfig& config, Attachments& attachments);
  // For a forked child: lets go of the parent's files, and starts the same kinds of file at other paths.
  void restart(const RecordingOptions& options);
  // Puts every file as it stands in its place, marked as partial, so that it outlasts a crash. `why` is for
  // its reader, and `failed` says that the simulation has stopped. Throws InputError if a write fails.
  void checkpoint(const std::string& why, bool failed);
  // Completes every file, while the device still exists. `stopped_by` is the message that ended the run
  // early, if one did.
  void finish(const std::string& stopped_by = "");

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace heddle
