#pragma once

#include <cstdint>

#include "isa/machine/launch.h"

namespace heddle {

// What a warp's special registers hold.
struct WarpPlace {
  Dim3 block, block_index;
  std::uint32_t warp_in_block = 0;
  std::uint32_t warp_slot = 0;
  std::uint32_t sm = 0;
};

// A warp of a launch, as the host knows it.
struct WarpIdentity {
  const Launch* launch = nullptr;
  Dim3 block_index;
  std::uint32_t warp_in_block = 0;
  std::uint32_t warp_slot = 0;
  std::uint32_t sm = 0;

  WarpPlace place() const { return {launch->block, block_index, warp_in_block, warp_slot, sm}; }
};

struct Moment {
  std::uint64_t cycle = 0;
  std::uint32_t picoseconds_per_cycle = 1000;
};

// The lanes in which a predicate row is true.
LaneMask true_lanes(const Row& predicate);

// Those of the `active` lanes that pass the instruction's guard.
inline LaneMask guarded_lanes(const Instruction& instruction, const Row* registers, LaneMask active) {
  const Operand& guard = instruction.guard;
  if (guard.kind == Operand::Kind::kNone) return active;
  const LaneMask lanes = true_lanes(registers[guard.value]);
  return active & (guard.negate ? ~lanes : lanes);
}

// Fills one row of `sources` for each source operand. A constant's offset counts from `constants`.
void read_sources(const Instruction& instruction, const Row* registers, const WarpPlace& warp,
                  const std::uint32_t* constants, Moment moment, Row* sources);

void merge_lanes(const Row& from, LaneMask lanes, Row& to);

void write_results(const Instruction& instruction, const Row* results, LaneMask lanes, Row* registers);

// Each lane's address, with the offset, from a memory instruction's sources.
void form_addresses(const Access& access, const Row* sources, LaneAddresses& addresses);

}  // namespace heddle
