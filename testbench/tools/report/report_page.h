#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "systemc/host/io/output_file.h"
#include "testbench/tools/report/profiler.h"

namespace heddle {

// --report: one HTML page with its style, scripts and data inside. It shares a fixed budget of bytes among
// the launches, and keeps room for the first launch of each kernel.
class ReportPage {
 public:
  ReportPage(const std::string& path, const TraceGate& gate, const GpuConfig& config);

  Profiler& profiler() { return profiler_; }
  // Puts a page with the launches that have ended in the file's place. `stopped_by` says why it is partial.
  void checkpoint(const std::string& stopped_by);
  // `stopped_by` is the message that ended the run early, or empty.
  void finish(Cycle now, const std::string& stopped_by);

 private:
  std::optional<std::size_t> allowance(const Launch& launch);
  void add(const LaunchProfile& launch);
  std::string ending(const std::string& stopped_by) const;
  std::size_t bytes() const { return kernels_.size() + launch_bytes_; }

  OutputFile file_;
  // The page is its start, the launches, and an ending with the kernels and the scripts.
  std::string unwritten_, kernels_, after_data_;
  std::size_t launch_bytes_ = 0;
  bool published_ = false;
  std::map<std::shared_ptr<const Kernel>, std::size_t> kernel_indices_;
  std::size_t kept_ = 0, left_out_ = 0;
  std::map<std::uint64_t, std::size_t> promised_;  // the bytes that each running launch may take
  Profiler profiler_;
};

}  // namespace heddle
