#include "isa/reference/garbage.h"

#include <algorithm>

namespace heddle::reference {

void Garbage::block_started(const ThreadBlock& block) {
  if (block.slot() >= blocks_.size()) blocks_.resize(block.slot() + 1);
  blocks_[block.slot()].shared.clear();
  blocks_[block.slot()].local.clear();
}

void Garbage::touching(const Touch& touch) {
  if (touch.space == Space::kGlobal) return;
  const bool is_local = touch.space == Space::kLocal;
  const std::size_t stride = is_local ? local_stride(*touch.warp.identity.launch->kernel) : 0;
  WrittenBytes& written = is_local ? blocks_[touch.block.slot()].local : blocks_[touch.owner.slot()].shared;
  for (const unsigned lane : SetBits(touch.lanes)) {
    const std::uint64_t address = touch.address(lane);
    const std::uint64_t place = (touch.warp.identity.warp_in_block * kWarpSize + lane) * stride + address;
    if (touch.kind != Touch::Kind::kWrite) {
      std::byte* bytes = (is_local ? touch.warp.local : touch.owner.shared()) + lane * stride + address;
      for (const unsigned byte : SetBits(written.missing(place, touch.bytes))) {
        bytes[byte] = pc_.value_or(touch.warp.pc) == touch.warp.pc ? fill_ : std::byte{};
        note(touch, lane, address + byte);
      }
    }
    if (touch.kind != Touch::Kind::kRead) written.add(place, touch.bytes);
  }
}

void Garbage::note(const Touch& touch, unsigned lane, std::uint64_t address) {
  if (std::any_of(reads_.begin(), reads_.end(), [&](const Read& read) { return read.pc == touch.warp.pc; }))
    return;
  reads_.push_back({touch.warp.identity, touch.thread(lane), touch.warp.pc, touch.space, address});
}

}  // namespace heddle::reference
