#pragma once

#include "isa/machine/fault.h"

namespace heddle {

// A KernelError that one thread caused, with the facts behind its message.
class ThreadFault : public KernelError {
 public:
  ThreadFault(const KernelError& error, const Fault& fault) : KernelError(error), fault_(fault) {}

  // It points at the launch, and is valid only as long as that is.
  const Fault& fault() const { return fault_; }

 private:
  Fault fault_;
};

}  // namespace heddle
