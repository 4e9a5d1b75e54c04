#pragma once

#include "isa/machine/launch.h"

namespace heddle {

// The machine code that an SM runs, in a preempted block's own warp slots, to copy the block's registers and
// shared memory to global memory, and later back. Both routines keep them in their local memory, which must
// be the same.
struct ContextRoutines {
  Launch save, restore;
};

// All but their addresses. `shared_bytes` is all that a block of `launch` has been given.
ContextRoutines make_context_routines(const Launch& launch, std::uint32_t shared_bytes);

}  // namespace heddle
