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
  std::uint32_t first_predicate = 0;  // its row
  std::uint32_t cluster_rank = 0;
};

// A warp of a launch, as the host knows it.
struct WarpIdentity {
  const Launch* launch = nullptr;
  Dim3 block_index;
  std::uint32_t warp_in_block = 0;
  std::uint32_t warp_slot = 0;
  std::uint32_t sm = 0;

  WarpPlace place() const {
    return {launch->block,
            block_index,
            warp_in_block,
            warp_slot,
            sm,
            launch->kernel->registers,
            launch->rank_of(block_index)};
  }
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

// Only a set of predicates needs the row of the first.
void write_results(const Instruction& instruction, const Row* results, LaneMask lanes, Row* registers,
                   std::uint32_t first_predicate = 0);

// Calls `visit` with each row that an operand stands for.
void for_each_row(const Operand& operand, std::uint32_t first_predicate, auto visit) {
  if (operand.is_row()) visit(operand.value);
  if (operand.kind != Operand::Kind::kPredicateSet) return;
  for (const unsigned number : SetBits(operand.value)) visit(first_predicate + number);
}

// Whether make_plain() has anything to do.
inline bool is_plain(const Access& access) {
  return access.addressing == Addressing::kPlain && access.copy_limit == CopyLimit::kBytes;
}
// Rewrites an access's sources into those of a plain one with the same offset.
void make_plain(const Instruction& instruction, std::uint64_t bank_address, Row* sources);

// A compare-and-swap that reports its success is never replayed. In each wavefront only the first lane of a
// bank tries, and the others fail.
LaneMask lanes_that_try(const Access& access, const Row* sources, LaneMask lanes);
// Turns the old values that those lanes have found into 1 or 0.
void report_success(const Access& access, const Row* sources, LaneMask lanes, Row* results);

// Each lane's address, with the offset, from a memory instruction's sources.
void form_addresses(const Access& access, const Row* sources, LaneAddresses& addresses);

}  // namespace heddle
