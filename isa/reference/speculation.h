#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "isa/reference/draft.h"
#include "isa/reference/interpreter.h"

namespace heddle::reference {

// Runs blocks on several threads, with the result of running each to its end before the next.
//
// A thread runs a chunk of consecutive blocks against a Draft. Chunks are committed in the order of their
// blocks, each only if memory still holds what it read. The first that is not ends the batch and leaves no
// trace, so that the caller can run its blocks in the ordinary way. That is also the fate of a block that
// faults, waits, or does anything else than run straight to its end.
class Speculation {
 public:
  struct Batch {
    std::uint64_t blocks = 0;
    ReferenceCounts counts;
    bool failed = false;  // it was cut short, and another try would probably be too
  };

  // Whether the kernel's code and its clusters allow it at all.
  static bool suits(const Launch& launch);

  // `options.team` is not null.
  Speculation(const Launch& launch, GlobalMemory& memory, const ReferenceOptions& options);
  ~Speculation();

  // Runs some blocks from `first` on, perhaps none, each as if in slot 0. All of them start before `budget`
  // warp instructions have run. `block_size` is a guess at the warp instructions of one.
  Batch run(std::uint64_t first, std::uint64_t budget, std::uint64_t block_size);

 private:
  struct Chunk;
  class Runner;
  class Queue;

  // Returns whether there was a new one.
  bool follow_discoveries(const Queue& queue);

  Launch launch_;
  GlobalMemory& memory_;
  const ReferenceOptions& options_;
  Draft::Allocations written_;  // so far, by this launch
  std::vector<std::unique_ptr<Runner>> runners_;
};

}  // namespace heddle::reference
