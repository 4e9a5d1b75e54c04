#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "heddle/types.h"
#include "systemc/host/io/output_file.h"

namespace heddle {

struct GpuConfig;

// How a run stands.
struct RunOutcome {
  std::string stopped_by;            // why it is not whole; empty if it is
  std::vector<std::string> refused;  // calls and kernels
  std::map<std::string, std::uint64_t> system_counters;
};

// --stats. Launches go to the disk as they end, so memory does not grow with their number. A device or a pipe
// gets the text in one piece at the end.
class StatisticsFile {
 public:
  StatisticsFile(const std::string& path, const GpuConfig& config, const std::vector<std::string>& settings);

  void add(const LaunchStats& launch);
  // These throw InputError.
  void checkpoint(const RunOutcome& outcome);
  void finish(const RunOutcome& outcome);

 private:
  OutputFile file_;
  std::uint64_t sm_clock_hz_;
  std::string unwritten_;
  bool has_launches_ = false;
};

}  // namespace heddle
