#pragma once

#include <cstdint>

#include "systemc/memory/sm_memory.h"
#include "systemc/sm/sm.h"

namespace heddle {

// Before a launch: divides the SM's storage between shared memory and the L1, and drops what its caches hold
// of earlier launches. With `cold`, that includes the TLB.
inline void prepare_sm(Sm& sm, std::uint32_t shared_bytes, bool cold) {
  sm.empty_caches();
  SmMemory& memory = sm.memory();
  memory.set_shared_bytes(shared_bytes);
  if (cold) return memory.invalidate_all();
  memory.invalidate_data();
  memory.invalidate_constants();
}

}  // namespace heddle
