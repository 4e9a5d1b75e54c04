#pragma once

#include <functional>

#include "isa/machine/fault.h"
#include "systemc/host/driver/streams.h"

namespace heddle {

// A program of several threads and contexts that drives a System, as a CUDA program does.
class Host {
 public:
  virtual ~Host() = default;

  // Runs the system until `finished`, and lets the program's other threads use it meanwhile.
  virtual void wait(const std::function<bool()>& finished) = 0;
  // Whether all the program's threads are in wait(), so that none can change memory or queue work.
  virtual bool only_waits() const = 0;
  // A handler could still write memory that a kernel reads.
  virtual bool handles_signals() const = 0;
  // A kernel has failed. Its context's work is dropped until Streams::revive, and other contexts go on.
  virtual void faulted(ContextId context, const KernelError& error) = 0;
};

// The threads of this process.
unsigned count_threads();

}  // namespace heddle
