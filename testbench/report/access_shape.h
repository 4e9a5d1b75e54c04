#pragma once

#include "isa/machine/instruction.h"
#include "systemc/config/lsu_config.h"

namespace heddle {

// The bytes at each lane's address. Zero if the instruction is no access.
unsigned bytes_per_address(const Instruction& instruction);

// What a warp's addresses alone say about an access.
struct AccessShape {
  LaneMask lanes = 0;  // those that give an address
  bool atomic = false;
  unsigned group = 0;            // the neighbouring lanes that the banks serve together
  unsigned same_word_turns = 0;  // see bank_arbiter.h
  unsigned least_sectors = 0;    // what it would take if its words lay side by side
};

AccessShape shape_of(const Instruction& instruction, const LaneAddresses& addresses, LaneMask lanes,
                     const SharedMemoryConfig& shared);

}  // namespace heddle
