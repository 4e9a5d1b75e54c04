#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "systemc/kernel/clock.h"
#include "systemc/trace/wave_writer.h"

namespace heddle {

// Records every block of some clock groups, under the blocks' own SystemC names and at the simulation's own
// times. It is for a module in a user's platform, which has no launches to select from.
class ModuleWaveform {
 public:
  // Throws InputError if the path cannot be written.
  ModuleWaveform(const std::string& path, const std::vector<ClockGroup*>& groups);
  ~ModuleWaveform();

  // Completes the file. Returns the first failure to write it, if any.
  std::exception_ptr finish();

 private:
  class Group;
  void flush();

  std::unique_ptr<WaveWriter> writer_;
  std::uint64_t femtoseconds_per_step_;
  std::vector<std::unique_ptr<Group>> groups_;
  std::vector<WaveChange> changes_;
  std::exception_ptr failure_;  // kept until finish(), so that a full disk does not stop the clocks
};

}  // namespace heddle
