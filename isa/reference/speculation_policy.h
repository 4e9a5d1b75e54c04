#pragma once

#include <chrono>
#include <cstdint>

#include "isa/reference/speculation.h"

namespace heddle::reference {

// Decides when a batch of Speculation is worth a try. That changes no result, so it may go by the host's
// clock.
//
// Batches have rests between them, in which blocks run on one thread and so set the pace to beat. The rests
// grow while batches fail early or are slower, as they are when no other core is free.
class SpeculationPolicy {
 public:
  SpeculationPolicy(const Launch& launch, GlobalMemory& memory, const ReferenceOptions& options)
      : speculation_(launch, memory, options), is_eager_(options.always_speculate) {}

  // `now` counts the launch's warp instructions.
  bool is_due(std::uint64_t now) const { return now >= due_; }
  // Every block before `first` has finished, and no other has started. See Speculation::run.
  Speculation::Batch run(std::uint64_t now, std::uint64_t first, std::uint64_t budget);

 private:
  using Clock = std::chrono::steady_clock;

  // In warp instructions. A launch starts with a rest, so a small one needs no threads.
  static constexpr std::uint64_t kShortestRest = 1 << 15, kLongestRest = 1 << 26;

  struct Mark {
    Clock::time_point time = Clock::now();
    std::uint64_t instructions = 0, blocks = 0;
  };
  // Notes the size of the blocks between the two marks, and returns the seconds for one instruction.
  double measure(const Mark& from, const Mark& to);

  Speculation speculation_;
  bool is_eager_;
  Mark rest_start_;
  double pace_to_beat_ = 0;
  std::uint64_t block_size_ = 1, rest_ = kShortestRest, due_ = kShortestRest, batches_ = 0;
};

}  // namespace heddle::reference
