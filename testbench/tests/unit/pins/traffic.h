#pragma once

#include "testbench/tests/unit/pins/rig.h"

namespace heddle::test {

// Legal traffic for one module, with neighbours that answer it. It is over within kTrafficCycles.
struct Traffic {
  const char* name;
  std::function<std::unique_ptr<RigBase>()> make_rig;
  // For such a rig when it is new or has just been reset. The traffic follows from the rig's `random`.
  std::function<void(RigBase&)> load;

  friend std::ostream& operator<<(std::ostream& out, const Traffic& traffic) { return out << traffic.name; }
};

inline constexpr unsigned kTrafficCycles = 500;

// One for each module of <heddle/modules.h>.
std::vector<Traffic> traffic_for_every_module();

}  // namespace heddle::test
