#pragma once

#include <cstdint>

namespace heddle {

// A generic address is shared or local if its upper word is one of these, and otherwise global. Both lie
// above any host pointer. Constants and kernel parameters have ordinary global addresses.
inline constexpr std::uint32_t kSharedWindow = 0x0100'0001;
inline constexpr std::uint32_t kLocalWindow = 0x0100'0002;

// In a cluster, the top byte of a shared address is a block's rank. A generic access goes to that block, and
// one of Space::kShared to its own.
inline constexpr unsigned kRankShift = 24, kMaxClusterBlocks = 16;
constexpr std::uint32_t rank_in(std::uint64_t address) {
  return static_cast<std::uint32_t>(address) >> kRankShift;
}
constexpr std::uint32_t offset_in_block(std::uint64_t address) { return address % (1U << kRankShift); }

// The encodings below are also those of the Verilog's ports.
enum class Space : std::uint8_t { kGlobal, kShared, kLocal, kGeneric, kConstant };

enum class AccessKind : std::uint8_t {
  kLoad,         // sources: address; results: the data words
  kStore,        // sources: address, data words
  kAtomic,       // sources: address, operand words, then for kCompareAndSwap the words to compare with
  kReduce,       // an atomic with no result
  kLoadMatrix,   // ldmatrix: each lane gives a row's address; one result word for each matrix
  kStoreMatrix,  // stmatrix: sources: address, one word for each matrix
  kCopyAsync,    // sources: global address, shared address, bytes to read (the rest are zeroed)
  kPrefetch,     // never faults
};

// Shared memory has integer atomics of 4 and 8 bytes only; the compiler builds the rest from
// compare-and-swap, as ptxas does.
enum class AtomicOp : std::uint8_t {
  kAdd,
  kMin,
  kMax,
  kIncrement,
  kDecrement,
  kAnd,
  kOr,
  kXor,
  kExchange,
  kCompareAndSwap,
};
// Only bulk reductions add floats without flushing subnormals.
enum class AtomicType : std::uint8_t { kUnsigned, kSigned, kF16, kBf16, kF32, kF64, kF32WithSubnormals };

enum class CachePolicy : std::uint8_t {
  kAllLevels,  // .ca and the default
  kReadOnly,   // .nc
  kStreaming,  // .cs, .lu, evict_first, no_allocate
  kBypassL1,   // .cg, .cv, .volatile, and .relaxed or .acquire beyond the block's scope
};

enum class Addressing : std::uint8_t {
  kPlain,
  kIndexed,  // shared or local: a uniform register, which is the last source, adds to the address
  kInBank,   // constant: the offset leads into a bank of the launch's, and the first source moves within it
};
inline constexpr std::uint32_t kBankBytes = 1 << 16;

// What the last source of a copy says.
enum class CopyLimit : std::uint8_t {
  kBytes,
  kPredicate,  // whether to read at all
  kZeroFill,   // the same, and the global address's low bits count the bytes not to read
};

struct Access {
  AccessKind kind = AccessKind::kLoad;
  Space space = Space::kGlobal;
  std::uint8_t bytes = 4;  // for each lane: 1, 2, 4, 8 or 16; for matrices, 4 times their number
  bool sign_extend = false;
  bool transpose = false;
  bool synchronizing = false;  // volatile, atomic or ordered: never merged, moved, or reported as a race
  AtomicOp atomic_op = AtomicOp::kAdd;
  AtomicType atomic_type = AtomicType::kUnsigned;
  CachePolicy cache = CachePolicy::kAllLevels;
  Addressing addressing = Addressing::kPlain;
  CopyLimit copy_limit = CopyLimit::kBytes;
  bool counts_lanes = false;       // an addition whose operand is 1
  bool reports_success = false;    // a compare-and-swap that gives 1 or 0, and not the old value
  std::int32_t offset = 0;         // added to the address
  std::int32_t shared_offset = 0;  // added to a copy's shared address

  // Shared and local addresses are one source word, the others two.
  unsigned address_words() const { return space == Space::kShared || space == Space::kLocal ? 1 : 2; }
  unsigned data_words() const { return (bytes + 3U) / 4; }
  bool operator==(const Access&) const = default;
};

}  // namespace heddle
