#pragma once

#include <gmock/gmock.h>
#include <string>
#include <vector>

#include "heddle/cosim.h"

namespace heddle::test {

inline const std::vector<std::string> kOneSm = {"chip.sms=1"}, kTwoSms = {"chip.sms=2"};

struct Outcome {
  std::vector<std::uint32_t> values;
  std::vector<std::uint64_t> cycles;  // of each launch
  std::uint64_t instructions = 0;

  bool operator==(const Outcome&) const = default;
};

// Runs everything.cu twice. With `preempts`, the second launch is stopped and resumed on the way.
Outcome run_everything(Device& device, bool preempts = false);
Outcome run_everything(TestbenchOptions options, bool preempts = false);

// Runs asynchronous.ptx twice, on one cluster.
Outcome run_asynchronous(Device& device);
Outcome run_asynchronous(TestbenchOptions options);

// Makes Heddle's own pin-level module for a block. Empty for a block outside the SM.
ModuleMaker own_module(std::string_view block);

// What the call throws.
std::string error_of(const std::function<void()>& call, Failure failure);

// Failures leave their waveforms in the current folder.
class InScratchFolder {
 public:
  InScratchFolder();
  ~InScratchFolder();

 private:
  std::string folder_;
};

}  // namespace heddle::test
