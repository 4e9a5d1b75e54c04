#pragma once

#include "systemc/kernel/clock.h"

namespace heddle {

struct SmParts;

// The SM's side of HostPrefetch.
class SmPrefetch {
 public:
  explicit SmPrefetch(const SmParts& parts) : parts_(parts) {}

  // Before the stretch's mail is delivered, and after it.
  void first_step() const;
  void further_steps(Cycle end);

 private:
  const SmParts& parts_;
  std::uint64_t requests_ = 0;  // that the SM had sent by the last stretch
};

}  // namespace heddle
