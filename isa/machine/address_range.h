#pragma once

#include <cstddef>
#include <cstdint>

#include "isa/machine/global_memory.h"
#include "isa/machine/launch.h"

namespace heddle {

// Addresses in a row that a kernel may touch: an allocation, a variable, a block's shared memory or a
// thread's local memory.
struct AddressRange {
  Space space = Space::kGlobal;  // never kGeneric
  std::uint64_t base = 0, bytes = 0;
  std::byte* data = nullptr;  // of an allocation
  bool read_only = false;
};

// Where a generic address leads. Any other space is returned as it is.
constexpr Space resolve(Space space, std::uint64_t address) {
  if (space != Space::kGeneric) return space;
  if (address >> 32 == kSharedWindow) return Space::kShared;
  return address >> 32 == kLocalWindow ? Space::kLocal : Space::kGlobal;
}

// The range in which `address` would have to lie. It is empty if there is no such allocation.
inline AddressRange range_at(Space space, std::uint64_t address, const Launch& launch,
                             const GlobalMemory& memory) {
  const Space resolved = resolve(space, address);
  const std::uint64_t window = address >> 32 << 32;
  if (resolved == Space::kShared) {
    const std::uint32_t rank = rank_in(address);
    const bool names_block = rank != 0 && rank < launch.cluster_blocks();
    return {resolved, window | (names_block ? rank << kRankShift : 0), launch.shared_window_bytes()};
  }
  if (resolved == Space::kLocal) return {resolved, window, launch.kernel->local_bytes};
  const GlobalMemory::Allocation* allocation = memory.find_object(address);
  if (allocation == nullptr || (allocation->internal && space != Space::kConstant) ||
      (allocation->devices & bit(launch.device)) == 0) {
    return {resolved};
  }
  return {resolved, allocation->address, allocation->bytes, allocation->data, allocation->read_only};
}

// An atomic on one or two bytes is built from accesses to their word, which may reach past the range's end.
inline AddressRange range_for(const Access& access, std::uint64_t address, const Launch& launch,
                              const GlobalMemory& memory) {
  AddressRange range = range_at(access.space, address, launch, memory);
  if (access.synchronizing && access.kind != AccessKind::kStore) range.bytes = round_up(range.bytes, 4);
  return range;
}

// A GPU checks a block's shared memory in units of this size.
inline constexpr std::uint32_t kSharedGranule = 128;

// The lanes whose `bytes` bytes, a power of two, are aligned and within the range.
LaneMask lanes_within(const AddressRange& range, const LaneAddresses& addresses, unsigned bytes);

inline bool moves_matrices(const Access& access) {
  return access.kind == AccessKind::kLoadMatrix || access.kind == AccessKind::kStoreMatrix;
}
// A matrix access takes a row of 16 bytes from each of eight lanes for each matrix.
inline unsigned bytes_at_address(const Access& access) { return moves_matrices(access) ? 16 : access.bytes; }
inline LaneMask lanes_with_address(const Access& access, LaneMask lanes) {
  return moves_matrices(access) ? lanes & low_bits(8 * access.data_words()) : lanes;
}

}  // namespace heddle
