#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "isa/machine/access.h"

namespace heddle {

inline constexpr unsigned kSectorBytes = 32;
inline constexpr unsigned kLineSectors = 4;
inline constexpr unsigned kLineBytes = kSectorBytes * kLineSectors;

using LineData = std::array<std::uint8_t, kLineBytes>;

// kFence travels only behind the L1, which makes it from a FenceToken.
enum class LineOp : std::uint8_t { kRead, kWrite, kAtomic, kReduce, kPrefetch, kFence };

inline std::string_view name_of(LineOp op) {
  static constexpr std::array<std::string_view, 6> kNames{"read",   "write",    "atomic",
                                                          "reduce", "prefetch", "fence"};
  return static_cast<unsigned>(op) < kNames.size() ? kNames[static_cast<unsigned>(op)] : "?";
}

// What an SM's units ask of memory: up to four sectors of one line. Requests from one unit that touch the
// same byte take effect in the order sent.
struct LineRequest {
  std::uint64_t address = 0;  // of the line
  std::uint16_t id = 0;       // comes back in the reply
  LineOp op = LineOp::kRead;
  std::uint8_t sectors = 0;  // a bit for each
  bool local = false;        // a thread's local memory, which the L1 may write back later
  CachePolicy cache = CachePolicy::kAllLevels;
  AtomicOp atomic_op = AtomicOp::kAdd;
  AtomicType atomic_type = AtomicType::kUnsigned;
  std::uint8_t atomic_bytes = 0;  // of each lane's operand; no two lanes of a request share a byte
  std::array<std::uint32_t, kLineSectors> byte_enables{};  // for writes and atomics, a word for each sector
  LineData data{};                                         // store data or atomic operands, where they belong
  LineData compare{};                                      // for compare-and-swap

  void fields(auto visit) const {
    visit("address", address), visit("id", id), visit("op", op), visit("sectors", sectors);
    visit("byte_enables", byte_enables), visit("data", data);
  }
};

// Reads and atomics get exactly one reply, in any order. Writes, reductions and prefetches get none.
struct LineReply {
  std::uint16_t id = 0;
  LineData data{};  // meaningful in the sectors asked for

  void fields(auto visit) const { visit("id", id), visit("data", data); }
};

// Asks the L1 to answer, with the same tag, once every earlier write of the SM has reached the L2; it then
// drops the global lines that it holds.
struct FenceToken {
  std::uint16_t tag = 0;

  void fields(auto visit) const { visit("tag", tag); }
};

}  // namespace heddle
