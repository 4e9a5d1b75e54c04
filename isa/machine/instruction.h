#pragma once

#include <cstdint>

#include "isa/machine/access.h"
#include "isa/machine/warp.h"
#include "isa/support/inline_vector.h"

namespace heddle {

// Where an instruction executes. Latencies and widths belong to the GPU description.
enum class Unit : std::uint8_t {
  kInteger,   // add, logic, shift, compare, select, minimum, the quick conversions
  kMultiply,  // integer multiply-add
  kFloat32,
  kFloat16,
  kMove,     // goes to whichever of the integer and multiply lanes is free
  kUniform,  // one value for the whole warp, off the SIMD lanes
  kFloat64,
  kSpecial,  // the SFU: approximations, population count, the slow conversions
  kTensor,
  kShuffle,   // exchanges between lanes
  kSystem,    // reads of special registers
  kConstant,  // loads through the constant cache
  kMemory,
  kTexture,
  kControl,
};
inline constexpr unsigned kUnitCount = static_cast<unsigned>(Unit::kControl) + 1;

enum class Action : std::uint8_t {
  kCompute,         // results = function(sources)
  kMemory,          // see `access`; Space::kConstant goes to Unit::kConstant
  kTexture,         // sources: handle (two words), coordinates; `modifiers` holds the geometry and types
  kBranch,          // lanes that pass the guard go to `target`
  kBranchIndirect,  // source: each lane's target
  kCall,            // source: each lane's target. The compiler keeps return addresses in registers.
  kReturn,          // source: each lane's return address
  kExit,
  kPush,      // the active lanes will reconverge at `target`, which is a kPop
  kPop,       // waits for the lanes of the matching push; does nothing if there is none
  kYield,     // stands in loops that poll memory: another path of the warp may take a turn
  kWarpSync,  // source: the lanes to wait for
  kBarrier,   // sources: barrier number, threads (0 for all), predicate; `modifiers` is a BarrierMode
  // A kWarpSync that stands before a shuffle, vote, match or reduction. The lanes that wait at another one
  // run this path's instruction too, so all such places must name the same registers.
  kCollectiveSync,
  kCollectiveEnd,  // follows that instruction: the lanes from other places go back to them
  // A kPop for NVIDIA's convergence barriers, which need not nest: the lanes stay in all others.
  kConverge,
  kBreak,          // the reconvergence point at `target` no longer waits for these lanes
  kBarrierResult,  // results: what the warp's last reducing barrier gave, and whether that is not zero
  kFence,          // `modifiers` is a FenceScope
  kCommitCopies,
  kWaitCopies,  // until at most `modifiers` committed groups are pending
  kSleep,       // source: nanoseconds
  kTrap,        // `modifiers` is a TrapCause
  // The comments on Opcode give the operands of the rest. They all go through the memory queue, but for the
  // last.
  kMbarrier,
  kBulkCopy,
  kStoreAsync,
  kClusterArrive,
  kClusterWait,
  kTriggerGrids,
  kAwaitGrids,
  kWarpgroup,
};

enum class BarrierMode : std::uint32_t { kSync, kArrive, kCount, kAll, kAny };
// Which lanes a kBranchIf takes. Its sources are two predicates, which a lane must both pass, and a lane
// mask.
enum class BranchMode : std::uint32_t {
  kEach,       // those that pass
  kAll,        // all, if all pass
  kAny,        // all, if any passes
  kConverged,  // all, if all pass and they are just the mask's living lanes
  kDiverged,   // all, if that is not so
};
// The modifiers of a call, a return or an indirect branch, if its source counts bytes from `target`.
inline constexpr std::uint32_t kTargetInBytes = 1;
// The modifiers of either warp sync, if lanes with different masks must not go on together.
inline constexpr std::uint32_t kExclusive = 1;
// kAcquire only drops the L1's lines and the cached tensor maps, and does not wait for writes to reach the
// L2.
enum class FenceScope : std::uint32_t { kBlock, kDevice, kSystem, kAcquire };
// The sources of kAssertion are the addresses of its condition, file and function, then its line. That of
// kBadFree is the pointer.
enum class TrapCause : std::uint32_t { kTrap, kAssertion, kStackOverflow, kBadCall, kBadFree };

// Values that differ between threads, blocks or moments. Those that are fixed for a launch are constants.
enum class SpecialRegister : std::uint32_t {
  kThreadX,
  kThreadY,
  kThreadZ,
  kBlockX,
  kBlockY,
  kBlockZ,
  kLane,
  kWarpSlot,
  kSm,
  kLanesEqual,
  kLanesLess,
  kLanesLessEqual,
  kLanesGreater,
  kLanesGreaterEqual,
  kAlwaysZero,
  kSharedWindowHigh,
  kClockLow,
  kClockHigh,
  kNanosecondsLow,
  kNanosecondsHigh,
  kVirtualId,  // the warp's slot, from bit 8 up
  kClusterRank,
};

constexpr bool is_clock(SpecialRegister special) {
  return special >= SpecialRegister::kClockLow && special <= SpecialRegister::kNanosecondsHigh;
}

// How a source is taken from its word, on the way to the unit.
enum class Reading : std::uint8_t {
  kWord,
  // Two 16-bit floats, each with a sign of its own: as they are, the low one twice, or the high one twice.
  kHalves,
  kLowHalves,
  kHighHalves,
  kLowByte,
  kFromByte1,  // shifted down, as are the next two
  kFromByte2,
  kFromByte3,
  kInverted,
  kMinus,        // the two's complement
  kMinusHalves,  // that of each half
  kSignBit,      // as a predicate
  kLaneBit,      // each lane's own bit, as a predicate
};

// One 32-bit word that an instruction reads or writes.
struct Operand {
  enum class Kind : std::uint8_t {
    kNone,
    kRegister,   // `value` is a row of the warp's registers (a virtual register inside the compiler)
    kPredicate,  // likewise
    kImmediate,
    kConstant,  // `value` is a byte offset, a multiple of 4, into the launch's constant bank
    kSpecial,   // `value` is a SpecialRegister
    // `value` has a bit for each of P0 to P6 that takes part, and the word has the same bit for it.
    kPredicateSet,
  };
  Kind kind = Kind::kNone;
  bool absolute = false;             // clears bit 31 of a source
  bool negate = false;               // then flips bit 31, or inverts a predicate
  Reading reading = Reading::kWord;  // comes before both
  std::uint32_t value = 0;

  bool is_row() const { return kind == Kind::kRegister || kind == Kind::kPredicate; }
  bool operator==(const Operand&) const = default;
};

inline constexpr unsigned kPredicatesInSet = 7;
inline constexpr unsigned kMaxSources = 13;
inline constexpr unsigned kMaxResults = 4;

// Reads and writes consecutive rows, which never overlap. Idle lanes hold stale values, must not make the
// function trap, and may get any result.
using LaneFunction = void (*)(const Row* sources, Row* results, std::uint32_t modifiers, LaneMask active);

struct Form;  // a row of the instruction table

struct Instruction {
  const Form* form = nullptr;
  LaneFunction function = nullptr;
  Action action = Action::kCompute;
  Unit unit = Unit::kInteger;
  std::uint8_t passes = 1;  // trips through the unit: two for a wide multiply, more for a large matrix
  std::uint32_t modifiers = 0;
  std::uint32_t target = 0;                    // an index into the kernel's code, or GMMA's first register
  Operand guard;                               // none, or a predicate
  InlineVector<Operand, kMaxResults> results;  // rows; a result of kind kNone is dropped
  InlineVector<Operand, kMaxSources> sources;
  Access access;
  std::uint32_t origin = 0;   // an index into the kernel's origins
  std::uint32_t control = 0;  // scheduling hints, which the encoding carries and does not interpret

  bool operator==(const Instruction&) const = default;
};

inline bool has_target(const Instruction& instruction) {
  using enum Action;
  const Action action = instruction.action;
  if (action >= kBranchIndirect && action <= kReturn) return instruction.modifiers == kTargetInBytes;
  return action == kBranch || action == kPush || action == kBreak;
}

// Bytes of instruction memory that one instruction takes.
inline constexpr unsigned kInstructionBytes = 16;

}  // namespace heddle
