#include "testbench/tools/report/access_shape.h"

#include <algorithm>

#include "heddle/memory_messages.h"
#include "isa/support/bits.h"
#include "systemc/lsu/bank_arbiter.h"

namespace heddle {
namespace {

constexpr unsigned kBytesOfMatrixRow = 16;

bool moves_matrices(const Access& access) {
  return access.kind == AccessKind::kLoadMatrix || access.kind == AccessKind::kStoreMatrix;
}

// As the memory port makes it, but with no data and in the block's own addresses.
LsuRequest request_of(const InstructionEvent& event, const LaneAddresses& addresses) {
  const Access& access = event.instruction->access;
  LsuRequest request{.lanes = event.lanes, .addresses = addresses};
  request.set_access(access);
  if (access.kind == AccessKind::kCopyAsync) {
    std::copy_n(event.sources + access.address_words(), 2, request.data.begin());
    for (std::uint32_t& address : request.data[0]) address += access.shared_offset;
  }
  return request;
}

}  // namespace

unsigned bytes_per_address(const Instruction& instruction) {
  if (instruction.action != Action::kMemory) return 0;
  return moves_matrices(instruction.access) ? kBytesOfMatrixRow : instruction.access.bytes;
}

AccessShape::AccessShape(const InstructionEvent& event, const LaneAddresses& addresses,
                         const LsuConfig& config)
    : shared_(config.shared) {
  decode(request_of(event, addresses), decoded_);
  for (LaneMask pending = decoded_.line_lanes; pending != 0;) {
    const CoalescedLine line = coalesce(decoded_, pending, config.coalescing);
    lines_.push_back(line);
    cost_.lines += line.local ? decoded_.format.words() : 1;
    pending &= ~line.lanes;
  }
  const unsigned packed =
      divide_up(count_ones(decoded_.line_lanes) * bytes_per_address(*event.instruction), kSectorBytes);
  // Each of an atomic's lanes that share a word needs a request of its own, wherever the word lies.
  const unsigned turns = decoded_.is_atomic() ? most_lanes_at_one_address(addresses, decoded_.line_lanes) : 0;
  cost_.least_sectors = std::max(packed, turns);
  cost_.same_word_sectors = cost_.least_sectors - packed;
  cost_.same_word_turns = same_word_turns(shared_, decoded_.access, addresses, event.lanes);
}

AccessLayout AccessShape::layout() const {
  AccessLayout layout{.line_lanes = decoded_.line_lanes,
                      .local = decoded_.local_lanes != 0,
                      .line_addresses = decoded_.line_addresses};
  const Row& addresses = decoded_.shared_addresses;
  const auto serve = [&](LaneMask pending) {
    const unsigned group = group_lanes(shared_, addresses, pending, decoded_.format.bytes,
                                       decoded_.access.kind == AccessKind::kLoad);
    for (unsigned lane : SetBits(pending)) layout.shared_addresses[lane] = addresses[lane];
    for (bool same_group = false; pending != 0;) {
      const Wavefront wavefront = arbitrate(shared_, addresses, pending, group, decoded_.is_atomic());
      if (!same_group) layout.groups.emplace_back();
      layout.groups.back().push_back(wavefront.lanes);
      same_group = wavefront.conflict;
      pending &= ~wavefront.lanes;
    }
  };
  serve(decoded_.shared_lanes);
  // A copy writes each line to the banks as it arrives.
  if (decoded_.access.kind == AccessKind::kCopyAsync) {
    for (const CoalescedLine& line : lines_) serve(line.lanes);
  }
  return layout;
}

}  // namespace heddle
