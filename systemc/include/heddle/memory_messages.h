#pragma once

// The bundles of an SM's memory path: to the load/store unit (LSU), and from it through the caches.

#include <array>
#include <bit>
#include <cstdint>

#include "heddle/bundle.h"
#include "isa/machine/access.h"
#include "isa/machine/warp.h"

namespace heddle {

template <>
inline constexpr auto kValueNames<Space> =
    std::to_array<std::string_view>({"global", "shared", "local", "generic", "constant"});
template <>
inline constexpr auto kValueNames<AccessKind> = std::to_array<std::string_view>(
    {"load", "store", "atomic", "reduce", "load_matrix", "store_matrix", "copy_async", "prefetch"});
template <>
inline constexpr auto kValueNames<AtomicOp> = std::to_array<std::string_view>(
    {"add", "min", "max", "increment", "decrement", "and", "or", "xor", "exchange", "compare_and_swap"});
template <>
inline constexpr auto kValueNames<AtomicType> = std::to_array<std::string_view>(
    {"unsigned", "signed", "f16", "bf16", "f32", "f64", "f32_with_subnormals"});
template <>
inline constexpr auto kValueNames<CachePolicy> =
    std::to_array<std::string_view>({"all_levels", "read_only", "streaming", "bypass_l1"});

inline constexpr unsigned kSectorBytes = 32;
inline constexpr unsigned kLineSectors = 4;
inline constexpr unsigned kLineBytes = kSectorBytes * kLineSectors;

using LineData = std::array<std::uint8_t, kLineBytes>;

// An L1 has this many banks of tags, and each looks up one line in a cycle. The hash is the H100's.
inline constexpr unsigned kTagBanks = 4, kFurtherLines = kTagBanks - 1;
constexpr unsigned tag_bank_of(std::uint64_t address) {
  return (std::popcount(address & 0x1bd'5a80) & 1) | (std::popcount(address & 0x36a'ed00) & 1) << 1;
}

// kFence travels only behind the L1, which makes it from a FenceToken.
enum class LineOp : std::uint8_t { kRead, kWrite, kAtomic, kReduce, kPrefetch, kFence };
template <>
inline constexpr auto kValueNames<LineOp> =
    std::to_array<std::string_view>({"read", "write", "atomic", "reduce", "prefetch", "fence"});

// What an SM's units ask of memory: up to four sectors of one line. Requests from one unit that touch the
// same byte take effect in the order sent. A write has no reply, so behind the L1 its `id` and `mshr` count
// the steps and the idle cycles of the L1's tag stage since the last write.
struct LineRequest {
  std::uint64_t address = 0;  // of the line
  std::uint16_t id = 0;       // comes back in the reply
  std::uint16_t mshr = 0;     // likewise; a cache names its miss here, and keeps the id that it was given
  LineOp op = LineOp::kRead;
  std::uint8_t sectors = 0;  // a bit for each
  bool local = false;        // a thread's local memory, which the L1 may write back later
  CachePolicy cache = CachePolicy::kAllLevels;
  AtomicOp atomic_op = AtomicOp::kAdd;
  AtomicType atomic_type = AtomicType::kUnsigned;
  std::uint8_t atomic_bytes = 0;  // of each lane's operand; no two lanes of a request share a byte
  bool more = false;              // the same access goes on in the next request
  // A read from the LSU can gather its reply from further lines. An entry with no sectors is unused. No two
  // lines share a bank of tags. The reply has the marked words from each, and the rest from the first line.
  std::array<std::uint8_t, kFurtherLines> further_sectors{};
  std::array<std::uint32_t, kFurtherLines> further_words{};
  std::array<std::uint64_t, kFurtherLines> further_addresses{};
  std::array<std::uint32_t, kLineSectors> byte_enables{};  // for writes and atomics, a word for each sector
  LineData data{};                                         // store data or atomic operands, where they belong
  LineData compare{};                                      // for compare-and-swap

  static constexpr void fields(auto& self, auto visit) {
    visit("address", self.address), visit("id", self.id), visit("mshr", self.mshr), visit("op", self.op);
    visit("sectors", self.sectors, kLineSectors), visit("local", self.local), visit("cache", self.cache);
    visit("atomic_op", self.atomic_op), visit("atomic_type", self.atomic_type);
    visit("atomic_bytes", self.atomic_bytes, 5), visit("byte_enables", self.byte_enables);
    visit("data", self.data), visit("compare", self.compare), visit("more", self.more);
    visit("further_sectors", self.further_sectors, kLineSectors);
    visit("further_words", self.further_words), visit("further_addresses", self.further_addresses);
  }
  bool gathers() const { return (further_sectors[0] | further_sectors[1] | further_sectors[2]) != 0; }
};

// Reads and atomics get exactly one reply, in any order. Writes, reductions and prefetches get none.
struct LineReply {
  std::uint16_t id = 0, mshr = 0;
  LineData data{};  // meaningful in the sectors asked for

  static constexpr void fields(auto& self, auto visit) {
    visit("id", self.id), visit("mshr", self.mshr), visit("data", self.data);
  }
};

// Asks the L1 to answer, with the same tag, once every earlier write of the SM has reached the L2. It then
// drops the global lines that it holds.
struct FenceToken {
  std::uint16_t tag = 0;
  bool only_drops = false;  // it waits for no write

  static constexpr void fields(auto& self, auto visit) {
    visit("tag", self.tag), visit("only_drops", self.only_drops);
  }
};

// Before a launch, the driver has a cache drop every line that it holds. It takes effect before the other
// inputs of its cycle. Misses that are in flight go on.
struct CacheUpkeep {
  std::uint32_t bytes = 0;  // that an L1 may use from now on, beside shared memory

  static constexpr void fields(auto& self, auto visit) { visit("bytes", self.bytes); }
};

inline constexpr unsigned kLsuTags = 256;
inline constexpr unsigned kLsuRows = 4;
using LsuRows = std::array<Row, kLsuRows>;

// One warp's memory instruction, in any space but kConstant. It may have no lanes.
struct LsuRequest {
  std::uint8_t tag = 0;  // free again once its `done` has been seen
  AccessKind kind = AccessKind::kLoad;
  Space space = Space::kGlobal;
  std::uint8_t bytes = 4;  // for each lane: 1, 2, 4, 8 or 16; for matrices, 4 times their number
  bool sign_extend = false, transpose = false;
  AtomicOp atomic_op = AtomicOp::kAdd;
  AtomicType atomic_type = AtomicType::kUnsigned;
  CachePolicy cache = CachePolicy::kAllLevels;
  LaneMask lanes = 0;
  std::uint32_t shared_base = 0;  // a multiple of 16 that is added to shared addresses
  // A multiple of 128. Byte a of lane l's local memory is at local_base + a / 4 * 128 + l * 4 + a % 4.
  std::uint64_t local_base = 0;
  LaneAddresses addresses{};
  // The access's data words, then for compare-and-swap as many words to compare with. For kCopyAsync, row 0
  // has the shared addresses and row 1 the bytes to read.
  LsuRows data{};

  Access access() const {
    return {kind, space, bytes, sign_extend, transpose, false, atomic_op, atomic_type, cache};
  }
  void set_access(const Access& access) {
    kind = access.kind, space = access.space, bytes = access.bytes;
    sign_extend = access.sign_extend, transpose = access.transpose;
    atomic_op = access.atomic_op, atomic_type = access.atomic_type, cache = access.cache;
  }

  static constexpr void fields(auto& self, auto visit) {
    visit("tag", self.tag), visit("kind", self.kind), visit("space", self.space, 2);
    visit("bytes", self.bytes, 5), visit("sign_extend", self.sign_extend), visit("transpose", self.transpose);
    visit("atomic_op", self.atomic_op), visit("atomic_type", self.atomic_type), visit("cache", self.cache);
    visit("lanes", self.lanes), visit("shared_base", self.shared_base, 18);
    visit("local_base", self.local_base), visit("addresses", self.addresses), visit("data", self.data);
  }
};

// Some of an access's loaded values, aligned and extended to 32 bits, or just its end.
struct LsuResult {
  std::uint8_t tag = 0;
  bool done = false;      // set in exactly one result of each access, its last
  std::uint8_t rows = 0;  // a bit for each row of `data` that counts; a wide local load comes row by row
  LaneMask lanes = 0;     // the lanes that count
  LsuRows data{};

  static constexpr void fields(auto& self, auto visit) {
    visit("tag", self.tag), visit("done", self.done), visit("rows", self.rows, kLsuRows);
    visit("lanes", self.lanes), visit("data", self.data);
  }
};

// What an access cost. One event comes when the access has been issued, no later than its `done`. A copy
// has one more for each line that it writes to shared memory.
struct LsuEvent {
  static constexpr std::uint8_t kGlobal = 1, kShared = 2, kLocal = 4;

  std::uint8_t tag = 0;
  AccessKind kind = AccessKind::kLoad;
  std::uint8_t spaces = 0;  // those in which this counts as a request
  std::uint8_t global_sectors = 0, local_sectors = 0;
  std::uint8_t wavefronts = 0;
  std::uint8_t conflicts = 0;  // the wavefronts that bank conflicts added
  LaneMask misaligned = 0;     // with any such lane the whole access is dropped
  bool from_reply = false;     // one of a copy's further events
  std::uint8_t requests = 0;   // that it sent to the L1

  unsigned sectors() const { return global_sectors + local_sectors; }

  static constexpr void fields(auto& self, auto visit) {
    visit("tag", self.tag), visit("kind", self.kind), visit("spaces", self.spaces, 3);
    visit("global_sectors", self.global_sectors), visit("local_sectors", self.local_sectors);
    visit("wavefronts", self.wavefronts, 6), visit("conflicts", self.conflicts, 6);
    visit("misaligned", self.misaligned), visit("from_reply", self.from_reply),
        visit("requests", self.requests);
  }
};

}  // namespace heddle
