#pragma once

#include <vector>

#include "isa/support/inline_vector.h"
#include "systemc/config/lsu_config.h"
#include "systemc/lsu/coalescer.h"
#include "systemc/sm/observer.h"

namespace heddle {

// The bytes at each lane's address. Zero if the instruction is no access.
unsigned bytes_per_address(const Instruction& instruction);

// What a warp's addresses alone say about the cost of an access.
struct AccessCost {
  unsigned lines = 0;              // requests that the LSU sends on, one in a cycle
  unsigned least_sectors = 0;      // what it would take if its words lay side by side
  unsigned same_word_sectors = 0;  // of those, what an atomic adds because its lanes update one word in turn
  unsigned same_word_turns = 0;    // likewise in shared memory: see bank_arbiter.h
};

// What the pictures of an access need.
struct AccessLayout {
  LaneMask line_lanes = 0;  // those that go to global or local memory
  bool local = false;
  LaneAddresses line_addresses{};
  Row shared_addresses{};
  std::vector<std::vector<LaneMask>> groups;  // the wavefronts of each set of lanes that compete for banks
};

// An access, taken apart by the LSU's own rules so that the report cannot disagree with them.
class AccessShape {
 public:
  AccessShape(const InstructionEvent& event, const LaneAddresses& addresses, const LsuConfig& config);

  const DecodedAccess& decoded() const { return decoded_; }
  const auto& lines() const { return lines_; }
  const AccessCost& cost() const { return cost_; }
  AccessLayout layout() const;

 private:
  const SharedMemoryConfig& shared_;
  DecodedAccess decoded_;
  InlineVector<CoalescedLine, kWarpSize> lines_;
  AccessCost cost_;
};

}  // namespace heddle
