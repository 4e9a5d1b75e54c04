#pragma once

#include "isa/machine/access.h"
#include "isa/machine/warp.h"
#include "systemc/config/lsu_config.h"

namespace heddle {

// The lanes that the banks serve at once.
struct Wavefront {
  LaneMask lanes = 0;
  bool conflict = false;  // it leaves lanes of its group waiting
};

// How many neighbouring lanes compete for the banks together.
unsigned group_lanes(const SharedMemoryConfig& config, const Row& addresses, LaneMask lanes, unsigned bytes,
                     bool plain_load);

// The next wavefront of the `pending` lanes. Each bank serves the word of its lowest lane, and unless the
// access is `exclusive`, as an atomic is, also the other lanes that want that word.
Wavefront arbitrate(const SharedMemoryConfig& config, const Row& addresses, LaneMask pending, unsigned group,
                    bool exclusive);

unsigned most_lanes_at_one_address(const LaneAddresses& addresses, LaneMask lanes);

// The wavefronts that an atomic adds because its lanes update one shared word in turn. No layout of the banks
// would save them, so they are not bank conflicts. Zero for any other access.
unsigned same_word_turns(const SharedMemoryConfig& config, const Access& access,
                         const LaneAddresses& addresses, LaneMask lanes);

// The lanes of a plain or atomic access whose addresses are in shared memory.
LaneMask lanes_in_shared(Space space, const LaneAddresses& addresses, LaneMask lanes);

}  // namespace heddle
