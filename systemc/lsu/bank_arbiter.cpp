#include "systemc/lsu/bank_arbiter.h"

#include <algorithm>

#include "heddle/memory_messages.h"
#include "isa/support/bits.h"

namespace heddle {
namespace {

bool paired_with(const Row& addresses, LaneMask lanes, unsigned distance) {
  for (unsigned lane : SetBits(lanes)) {
    if ((lanes & bit(lane ^ distance)) != 0 && addresses[lane] != addresses[lane ^ distance]) return false;
  }
  return true;
}

}  // namespace

unsigned group_lanes(const SharedMemoryConfig& config, const Row& addresses, LaneMask lanes, unsigned bytes,
                     bool plain_load) {
  const unsigned most = config.half_warps ? kWarpSize / 2 : kWarpSize;
  if (bytes <= 4) return most;
  const bool paired = config.paired_loads && plain_load &&
                      (paired_with(addresses, lanes, 1) || paired_with(addresses, lanes, 2));
  return std::min(most, (paired ? 2 : 1) * kLineBytes / bytes);
}

HEDDLE_VECTORIZED Wavefront arbitrate(const SharedMemoryConfig& config, const Row& addresses,
                                      LaneMask pending, unsigned group, bool exclusive) {
  const unsigned leader = std::countr_zero(pending);
  const LaneMask candidates = pending & static_cast<LaneMask>(low_bits(group) << (leader & -group));

  // The common case: words that all lie within one row of banks cannot conflict.
  if (candidates == kAllLanes && config.multicast && !exclusive) {
    std::uint32_t lowest = addresses[0], highest = addresses[0];
    for (const std::uint32_t address : addresses) {
      lowest = std::min(lowest, address);
      highest = std::max(highest, address);
    }
    if (highest / 4 - lowest / 4 < config.banks) return {candidates, false};
  }

  std::array<std::uint32_t, kWarpSize> wanted;
  std::uint32_t taken = 0;
  LaneMask lanes = 0;
  for (unsigned lane : SetBits(candidates)) {
    const std::uint32_t word = addresses[lane] / 4, bank = word & (config.banks - 1);
    if ((taken >> bank & 1) == 0) {
      taken |= 1U << bank;
      wanted[bank] = word;
    } else if (word != wanted[bank] || exclusive || !(config.multicast || word == addresses[leader] / 4)) {
      continue;
    }
    lanes |= LaneMask{1} << lane;
  }
  return {lanes, lanes != candidates};
}

unsigned most_lanes_at_one_address(const LaneAddresses& addresses, LaneMask lanes) {
  unsigned most = 0;
  while (lanes != 0) {
    const std::uint64_t address = addresses[std::countr_zero(lanes)];
    LaneMask same = 0;
    for (unsigned lane : SetBits(lanes)) same |= LaneMask{addresses[lane] == address} << lane;
    most = std::max<unsigned>(most, count_ones(same));
    lanes &= ~same;
  }
  return most;
}

unsigned same_word_turns(const SharedMemoryConfig& config, const Access& access,
                         const LaneAddresses& addresses, LaneMask lanes) {
  if (access.kind != AccessKind::kAtomic && access.kind != AccessKind::kReduce) return 0;
  lanes = lanes_in_shared(access.space, addresses, lanes);
  const unsigned group = group_lanes(config, {}, lanes, access.bytes, false);
  unsigned turns = 0;
  for (unsigned first = 0; first < kWarpSize; first += group) {
    const LaneMask members = lanes & static_cast<LaneMask>(low_bits(group) << first);
    if (members != 0) turns += most_lanes_at_one_address(addresses, members) - 1;
  }
  return turns;
}

LaneMask lanes_in_shared(Space space, const LaneAddresses& addresses, LaneMask lanes) {
  if (space != Space::kGeneric) return space == Space::kShared ? lanes : 0;
  LaneMask shared = 0;
  for (unsigned lane : SetBits(lanes)) shared |= LaneMask{addresses[lane] >> 32 == kSharedWindow} << lane;
  return shared;
}

}  // namespace heddle
