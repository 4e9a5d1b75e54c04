#include "testbench/report/access_shape.h"

#include <algorithm>

#include "isa/common/bits.h"
#include "systemc/common/line_access.h"
#include "systemc/lsu/bank_arbiter.h"

namespace heddle {
namespace {

constexpr unsigned kRowsOfMatrix = 8, kBytesOfMatrixRow = 16;

bool moves_matrices(const Access& access) {
  return access.kind == AccessKind::kLoadMatrix || access.kind == AccessKind::kStoreMatrix;
}

}  // namespace

unsigned bytes_per_address(const Instruction& instruction) {
  if (instruction.action != Action::kMemory) return 0;
  return moves_matrices(instruction.access) ? kBytesOfMatrixRow : instruction.access.bytes;
}

AccessShape shape_of(const Instruction& instruction, const LaneAddresses& addresses, LaneMask lanes,
                     const SharedMemoryConfig& shared) {
  const Access& access = instruction.access;
  const unsigned bytes = bytes_per_address(instruction);
  if (moves_matrices(access)) lanes &= static_cast<LaneMask>(low_bits(kRowsOfMatrix * access.data_words()));
  const LaneMask in_banks = lanes_in_shared(access.space, addresses, lanes), in_lines = lanes & ~in_banks;
  Row offsets{};
  for (unsigned lane : SetBits(in_banks)) offsets[lane] = static_cast<std::uint32_t>(addresses[lane]);

  AccessShape shape{.lanes = lanes,
                    .atomic = access.kind == AccessKind::kAtomic || access.kind == AccessKind::kReduce,
                    .group = group_lanes(shared, offsets, in_banks, bytes, access.kind == AccessKind::kLoad),
                    .same_word_turns = same_word_turns(shared, access, addresses, lanes)};
  shape.least_sectors = divide_up(count_ones(in_lines) * bytes, kSectorBytes);
  // Each of an atomic's lanes that share a word needs a request of its own, wherever the word lies.
  if (shape.atomic)
    shape.least_sectors = std::max(shape.least_sectors, most_lanes_at_one_address(addresses, in_lines));
  return shape;
}

}  // namespace heddle
