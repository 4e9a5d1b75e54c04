#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "isa/machine/fault.h"

namespace heddle {

class Sanitizer;
class ThreadTeam;

struct ReferenceCounts {
  std::uint64_t warp_instructions = 0;
  std::uint64_t thread_instructions = 0;  // active lanes, whether or not they pass the guard
  std::uint64_t global_load_requests = 0, global_load_sectors = 0;
  std::uint64_t global_store_requests = 0, global_store_sectors = 0;
  std::uint64_t shared_load_requests = 0, shared_store_requests = 0;
  std::uint64_t atomic_requests = 0;

  ReferenceCounts& operator+=(const ReferenceCounts& more);
  bool operator==(const ReferenceCounts&) const = default;
};

struct ReferenceOptions {
  Divergence divergence = Divergence::kIndependent;
  // How many blocks the GPU holds at once. The reference starts a further block only when those that run
  // seem to wait, so a large number costs nothing.
  std::uint64_t resident_blocks = 4096;
  // The reference has no cycles: it stops when one warp has executed this many instructions, which no GPU
  // could do in fewer cycles. 0 sets no limit.
  std::uint64_t max_cycles = 0;
  Sanitizer* sanitizer = nullptr;
  // Called about once every million warp instructions.
  std::function<void(std::uint64_t finished_blocks, const ReferenceCounts&)> progress;
  // Shares the blocks of a large launch, with the same result in every respect. The sanitizer does not use
  // it.
  ThreadTeam* team = nullptr;
  bool always_speculate = false;  // for tests: use the team again and again, even if that does not pay
};

// Runs a grid to its end, untimed. Local memory is the reference's own, so the launch needs neither a
// local_address nor a code_address. Throws KernelError, also for a loop that changes nothing.
ReferenceCounts run_reference(const Launch& launch, GlobalMemory& memory,
                              const ReferenceOptions& options = {});

// The same a slice at a time, so that other work can go on beside the grid, and change what it waits for.
// The options name no sanitizer.
class ReferenceRun {
 public:
  ReferenceRun(const Launch& launch, GlobalMemory& memory, ReferenceOptions options);
  ~ReferenceRun();

  // Runs about a million instructions, or far fewer if the grid seems to wait. Throws KernelError.
  void advance();
  bool finished() const;
  std::uint64_t finished_blocks() const;
  const ReferenceCounts& counts() const;
  // Those of the finished blocks that the team ran. This alone differs from run to run.
  std::uint64_t shared_blocks() const;

  // Whether, when last looked at, the grid only repeated itself and changed nothing.
  bool repeats() const;
  // Looks again, by running on. If it holds, only another's write to memory can end the grid.
  bool prove_repetition();
  KernelError endless_loop() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace heddle
