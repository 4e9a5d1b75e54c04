#pragma once

#include "systemc/kernel/clock.h"

namespace heddle {

struct SmParts;

// The SM's side of HostPrefetch.
struct SmPrefetch {
  static void before_stretch(const SmParts& parts, Cycle end);
};

}  // namespace heddle
