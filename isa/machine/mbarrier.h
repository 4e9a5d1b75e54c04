#pragma once

#include <string>

#include "isa/machine/access.h"
#include "isa/support/bits.h"

namespace heddle {

// What one thread, or a copy that has landed, does to an mbarrier.
struct MbarrierChange {
  std::uint32_t arrivals = 0;
  std::int32_t bytes = 0;  // more to come, or with a minus those that have come
  bool drops = false;      // later phases expect as many arrivals fewer
};

// An mbarrier's 64 bits, as NVIDIA's code expects them. From bit 1 up: minus the arrivals of a whole phase
// (20 bits), the bytes still to come (21), a spare bit, minus the arrivals still to come (20), and the
// parity.
struct MbarrierState {
  static constexpr unsigned kCountBits = 20, kExpectedShift = 1, kBytesShift = 21, kPendingShift = 43;

  std::uint64_t bits = 0;

  std::uint32_t expected() const { return -(bits >> kExpectedShift) & low_bits(kCountBits); }
  std::uint32_t pending() const { return -(bits >> kPendingShift) & low_bits(kCountBits); }
  std::int32_t bytes() const { return static_cast<std::int32_t>(bits >> kBytesShift << 11) >> 11; }
  bool parity() const { return bits >> 63 != 0; }
  // Whether the phase whose parity is this word's top bit is over.
  bool has_passed(std::uint32_t word) const { return parity() != (word >> 31 != 0); }

  static MbarrierState of(std::uint32_t expected, std::uint32_t pending, std::int32_t bytes, bool parity) {
    return {(-expected & low_bits(kCountBits)) << kExpectedShift |
            (bytes & low_bits(kCountBits + 1)) << kBytesShift |
            (-pending & low_bits(kCountBits)) << kPendingShift | std::uint64_t{parity} << 63};
  }

  MbarrierState after(const MbarrierChange& change) const {
    const std::uint32_t whole = expected() - (change.drops ? change.arrivals : 0);
    const MbarrierState next = of(whole, pending() - change.arrivals, bytes() + change.bytes, parity());
    const bool changes = change.arrivals != 0 || change.bytes != 0;
    return changes && next.pending() == 0 && next.bytes() == 0 ? of(whole, whole, 0, !parity()) : next;
  }
};

// Of kMbarrierUpdate, whose address may name another block of the cluster if it has no result.
struct MbarrierMode {
  enum class Arrivals : std::uint8_t { kNone, kOne, kOperand };
  enum class Bytes : std::uint8_t { kNone, kExpectOperand, kCompleteOperand, kExpectOne, kCompleteOne };

  Arrivals arrivals = Arrivals::kNone;
  Bytes bytes = Bytes::kNone;
  bool drops = false;
  bool after_copies = false;  // it takes effect when the warp's earlier kCopyAsync have landed

  MbarrierChange change(std::uint32_t operand) const {
    const auto count = static_cast<std::int32_t>(operand & low_bits(MbarrierState::kCountBits));
    const std::int32_t byte_counts[] = {0, count, -count, 1, -1};
    return {arrivals == Arrivals::kOperand ? count : static_cast<std::uint32_t>(arrivals),
            byte_counts[static_cast<unsigned>(bytes)], drops};
  }
};

// "the mbarrier at shared address 0x400, in a phase of parity 1 that lacks 2 of 3 arrivals and 1024 bytes"
std::string mbarrier_text(std::uint32_t address, MbarrierState state);

}  // namespace heddle
