#pragma once

#include "heddle/async_messages.h"
#include "isa/support/bits.h"

namespace heddle {

inline ClusterPacket packet_to(const ClusterPlace& from, unsigned rank) {
  return {.to_sm = from.sms[rank % from.sms.size()],
          .cluster = from.number,
          .to_rank = static_cast<std::uint8_t>(rank % from.sms.size()),
          .from_rank = from.rank};
}

// Data travels in whole sectors.
inline std::uint8_t flits_of(const LsuRequest& access) {
  std::array<std::uint64_t, kWarpSize> sectors{};
  auto* end = sectors.begin();
  for (unsigned lane : SetBits(access.lanes)) {
    const std::uint64_t sector = access.addresses[lane] / kSectorBytes;
    if (std::find(sectors.begin(), end, sector) == end) *end++ = sector;
  }
  return std::max<std::uint8_t>(end - sectors.begin(), 1);
}

}  // namespace heddle
