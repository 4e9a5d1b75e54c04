#include "systemc/lsu/coalescer.h"

#include <algorithm>
#include <optional>

#include "isa/support/bits.h"

namespace heddle {
namespace {

constexpr unsigned kHalfWarp = kWarpSize / 2;
constexpr std::uint8_t kLowSectors = 0b0011, kHighSectors = 0b1100, kAllSectors = 0b1111;

// Whether lane k of the half-warp touches word k of the leader's segment.
bool in_order(const LaneAddresses& addresses, LaneMask half, unsigned leader, unsigned bytes) {
  if (bytes < 4) return false;
  const std::uint64_t segment = addresses[leader] & ~std::uint64_t{kHalfWarp * bytes - 1};
  for (unsigned lane : SetBits(half)) {
    if (addresses[lane] != segment + lane % kHalfWarp * bytes) return false;
  }
  return true;
}

LaneMask first_in_each_word(const LaneAddresses& addresses, LaneMask lanes) {
  std::uint64_t taken = 0;
  for (unsigned lane : SetBits(lanes)) {
    const std::uint64_t word = bit(addresses[lane] % kLineBytes / 4);
    if ((taken & word) != 0) lanes &= ~(LaneMask{1} << lane);
    taken |= word;
  }
  return lanes;
}

// A copy that goes round the L1 writes each sector of a reply to one place in shared memory: that of the
// sector's first lane.
LaneMask to_one_place(const DecodedAccess& access, LaneMask lanes) {
  std::array<std::optional<std::uint32_t>, kLineSectors> places;
  for (unsigned lane : SetBits(lanes)) {
    auto& place = places[access.line_addresses[lane] % kLineBytes / kSectorBytes];
    const std::uint32_t wanted = access.shared_addresses[lane] / kSectorBytes;
    if (!place) place = wanted;
    if (place != wanted) lanes &= ~(LaneMask{1} << lane);
  }
  return lanes;
}

}  // namespace

HEDDLE_VECTORIZED CoalescedLine coalesce(const DecodedAccess& access, LaneMask pending, Coalescing rule) {
  const LaneAddresses& addresses = access.line_addresses;
  const unsigned leader = std::countr_zero(pending);
  const bool local = (access.local_lanes & bit(leader)) != 0;
  const LaneMask same_space = local ? access.local_lanes : ~access.local_lanes;
  const unsigned bytes = local ? access.format.local_word(0).bytes : access.format.bytes;

  LaneMask candidates = pending & same_space;
  std::uint64_t span = kLineBytes;
  std::uint8_t sectors = 0;
  if (rule != Coalescing::kSectors) {
    const LaneMask half = LaneMask{0xffff} << (leader & kHalfWarp);
    const LaneMask active = access.line_lanes & half;
    candidates &= half;
    if (rule == Coalescing::kSegments) {
      span = std::min(kSectorBytes * bytes, kLineBytes);
    } else if ((active & ~same_space) != 0 || !in_order(addresses, active, leader, bytes)) {
      candidates = LaneMask{1} << leader;
    } else {
      sectors = bytes > 4 ? kAllSectors : addresses[leader] % kLineBytes < 64 ? kLowSectors : kHighSectors;
    }
  }

  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    lanes |= LaneMask{((addresses[lane] ^ addresses[leader]) & -span) == 0} << lane;
  }
  lanes &= candidates;
  if (access.is_atomic()) lanes = first_in_each_word(addresses, lanes);
  if (access.access.kind == AccessKind::kCopyAsync && access.access.cache == CachePolicy::kBypassL1)
    lanes = to_one_place(access, lanes);
  const auto sector_of = [&](unsigned lane) {
    return static_cast<std::uint32_t>(addresses[lane]) / kSectorBytes % kLineSectors;
  };
  std::uint32_t touched = bit(sector_of(leader));
  if (!std::has_single_bit(lanes)) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) touched |= (lanes >> lane & 1) << sector_of(lane);
  }
  sectors |= touched;
  if (rule == Coalescing::kSegments && (sectors & kLowSectors) != 0 && (sectors & kHighSectors) != 0) {
    sectors = kAllSectors;
  }
  return {lanes, addresses[leader] / kLineBytes * kLineBytes, sectors, local};
}

bool may_gather(const DecodedAccess& access, const LsuConfig& config) {
  return config.gather && config.coalescing == Coalescing::kSectors &&
         access.access.kind == AccessKind::kLoad && access.access.cache != CachePolicy::kBypassL1 &&
         access.local_lanes == 0;
}

HEDDLE_VECTORIZED LaneMask gather_lines(const DecodedAccess& access, LaneMask pending,
                                        const CoalescedLine& first, LineRequest& request) {
  const LaneAddresses& addresses = access.line_addresses;
  const auto words_of = [&](LaneMask lanes) {
    std::uint32_t words = 0;
    for (unsigned lane : SetBits(lanes)) words |= 1U << (addresses[lane] % kLineBytes / 4);
    return words * static_cast<std::uint32_t>(low_bits(access.format.words()));
  };
  std::uint32_t taken = words_of(first.lanes);
  if (taken == ~0U) return 0;

  LaneMask joined = 0;
  unsigned busy_banks = 1U << tag_bank_of(first.line);
  for (unsigned index = 0, rest = pending & ~first.lanes; rest != 0 && index < kFurtherLines;) {
    const std::uint64_t line = addresses[std::countr_zero(rest)] / kLineBytes * kLineBytes;
    LaneMask lanes = 0;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      lanes |= LaneMask{(addresses[lane] ^ line) < kLineBytes} << lane;
    lanes &= rest;
    rest &= ~lanes;
    const unsigned bank = 1U << tag_bank_of(line);
    if ((busy_banks & bank) != 0) continue;
    busy_banks |= bank;
    if (const std::uint32_t words = words_of(lanes); (words & taken) == 0) {
      taken |= words;
      joined |= lanes;
      request.further_addresses[index] = line;
      request.further_words[index] = words;
      for (unsigned sector = 0; sector < kLineSectors; ++sector)
        request.further_sectors[index] |= ((words >> 8 * sector & 0xff) != 0) << sector;
    }
    ++index;
  }
  return joined;
}

}  // namespace heddle
