#include "isa/reference/ordering.h"

#include <algorithm>

namespace heddle::reference {

void Ordering::join(Clock& into, const Clock& other) {
  for (unsigned warp = 0; warp < kMostWarps; ++warp) into[warp] = std::max(into[warp], other[warp]);
}

void Ordering::start(const ThreadBlock& block) {
  block_ = static_cast<std::uint32_t>(block.cluster().index());
  clocks_ = {};
  barriers_ = {};
  places_.clear();
  for (unsigned warp = 0; warp < kMostWarps; ++warp) tick(warp);
}

Stamp Ordering::stamp(const Touch& touch, unsigned lane) const {
  const unsigned warp = touch.warp.identity.warp_in_block;
  const bool synchronizing = touch.instruction.access.synchronizing || touch.kind == Touch::Kind::kUpdate;
  return {clocks_[warp][warp], block_, touch.warp.pc, warp, lane, synchronizing ? 1U : 0U};
}

void Ordering::arrive(const WarpState& warp) {
  join(barriers_[warp.arrival.barrier], clocks_[warp.identity.warp_in_block]);
  tick(warp.identity.warp_in_block);
}

void Ordering::open(ThreadBlock::Opening opening) {
  for (const unsigned warp : SetBits(opening.released)) join(clocks_[warp], barriers_[opening.barrier]);
  barriers_[opening.barrier] = {};
}

void Ordering::release(unsigned warp, std::uint64_t place) { join(places_[place], clocks_[warp]); }

void Ordering::acquire(unsigned warp, std::uint64_t place) {
  if (const auto found = places_.find(place); found != places_.end()) join(clocks_[warp], found->second);
}

unsigned granule_bytes(const Kernel& kernel) {
  unsigned bytes = 4;
  for (const Instruction& instruction : kernel.code) {
    if (instruction.action == Action::kMemory)
      bytes = std::clamp<unsigned>(instruction.access.bytes, 1, bytes);
  }
  return bytes;
}

}  // namespace heddle::reference
