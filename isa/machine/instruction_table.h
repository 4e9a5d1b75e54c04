#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "isa/machine/instruction.h"
#include "isa/machine/modifiers.h"

namespace heddle {

// Each comment gives results = sources, in order. Letters are words, p and q are predicates, and a capital
// is a 64-bit pair, low word first. An instruction lists all its sources: an unused one is an immediate.
// It may leave out trailing results. modifiers.h has the structs that the comments name.
enum class Opcode : std::uint8_t {
  kMov,      // d = a
  kMovPair,  // D = A
  kS2r,      // d = a special register

  kIadd3,      // d = a + b + c                               AddMode
  kIaddCarry,  // d, p = a + b                                AddMode
  kIaddX,      // d, p = a + b + q; a negated word is ~word   AddMode
  kLea,        // d, p = (a << shift) + b                     LeaMode
  kLeaHi,      // d = high word of (A << shift) + b + q       LeaMode
  kImad,       // d = a * b + c
  kImadWide,   // D = a * b + C                               IntegerMode
  kImadHi,     // d = high word of a * b + C                  IntegerMode
  kImad24,     // d = a * b + c, on 24 bits of a and b        IntegerMode
  kXmad,       // d = half of a * half of b + c               XmadMode
  kIdp,        // d = dot product of a and b, + c             DotMode
  kIabs,       // d = |a|
  kImnmx,      // d = min or max of a, b                      IntegerMode
  kVideo,      // d = a, b, c                                 VideoMode
  kLop3,       // d, p = a, b, c through a truth table of kTruthA, kTruthB and kTruthC; p is d != 0
  kPlop3,      // p = three predicates through a truth table
  kShl,        // d = a << b; 0 from 32 up
  kShr,        // d = a >> b, with b clamped to 32            IntegerMode
  kShf,        // d = a word of A shifted by b                FunnelMode
  kPrmt,       // d = the bytes of A that b selects           PermuteMode
  kSgxt,       // d = the low b bits of a, extended           IntegerMode
  kBmsk,       // d = b ones from bit a                       IntegerMode
  kPopc,       // d = a
  kFlo,        // d = position of a's leading one             IntegerMode
  kBrev,       // d = a
  kFns,        // d = position of a's c-th one from bit b
  kSel,        // d = a, b, p: a if p, else b
  kIsetp,      // p = (a compare b) combine q                 CompareMode
  kIsetpEx,    // p = a, b, q, r: the high words' turn; r is the low words' unsigned comparison

  kFadd,   // d = a + b                                       FloatMode
  kFmul,   // d = a * b                                       FloatMode
  kFfma,   // d = a * b + c                                   FloatMode
  kFmnmx,  // d = a, b                                        MinMaxMode
  kFsetp,  // p = (a compare b) combine q                     CompareMode
  kFchk,   // p = a, b: the quick sequence for a / b would be wrong
  kFdiv,   // d = a / b: the slow path of a division          FloatMode
  kFsqrt,  // d = a: the slow path of a square root           FloatMode
  kRro,    // d = a: range reduction before the SFU, on chips that have it as an instruction
  kMufu,   // d = a                                           SfuMode

  kHadd2,   // d = a + b, on two halves each                  HalfMode
  kHmul2,   // d = a * b                                      HalfMode
  kHfma2,   // d = a * b + c                                  HalfMode
  kHmnmx2,  // d = a, b                                       MinMaxMode
  kHsetp2,  // p, p = (a compare b) combine q                 CompareMode

  kDadd,   // D = A + B                                       FloatMode
  kDmul,   // D = A * B                                       FloatMode
  kDfma,   // D = A * B + C                                   FloatMode
  kDmnmx,  // D = A, B                                        MinMaxMode
  kDsetp,  // p = (A compare B) combine q                     CompareMode
  kDdiv,   // D = A / B: the slow path                        FloatMode
  kDsqrt,  // D = A: the slow path                            FloatMode

  // Each takes a ConvertMode, and a 64-bit side is a pair.
  kI2f,
  kI2fp,  // the quick form, from 32 bits to FP32
  kF2i,
  kF2f,
  kFrnd,    // to a whole number
  kF2fp,    // d = a, b: two narrow floats side by side, b lowest
  kHwiden,  // d = a: FP16 to FP32, or two FP8 to two FP16
  kI2i,     // saturating
  kI2ip,    // d = a, b, c: two saturated integers, b lowest, below c

  kShfl,      // d, p = a, lane, bounds                       ShuffleMode
  kVote,      // d, p = q, member mask: the ballot, the vote  VoteMode
  kMatchAny,  // d = A, member mask
  kMatchAll,  // d, p = A, member mask
  kRedux,     // d = a, member mask                           ReduceMode
  kMovm,      // d = a: transposes an 8x8 matrix of halves
  kHmma,      // D fragment = A, B and C fragments            MatrixMode
  kImma,
  kDmma,

  // Action::kMemory, in the order of AccessKind: see make_access.
  kLoad,
  kStore,
  kAtomic,
  kReduce,
  kLoadMatrix,
  kStoreMatrix,
  kCopyAsync,
  kPrefetch,

  // One for each of the other Actions, which say what their operands are.
  kTexture,
  kBranch,
  kBranchIndirect,
  kCall,
  kReturn,
  kExit,
  kPush,
  kPop,
  kYield,
  kWarpSync,
  kBarrier,
  kCollectiveSync,
  kCollectiveEnd,
  kBarrierResult,
  kFence,
  kCommitCopies,
  kWaitCopies,
  kSleep,
  kTrap,

  // The next occur only in NVIDIA's code. A sum's first carry says that it reached 2^32, and its second 2^33.
  kS2rPair,       // D = two special registers
  kIadd3Carry,    // d, p, p = a + b + c                            AddMode
  kIadd3X,        // d, p, p = a + b + c + q + q, as kIaddX         AddMode
  kIadd64,        // D = A + B
  kLeaCarry,      // d, p = a word of (A << shift), + b + q         LeaCarryMode
  kImadX,         // d = a * b + c + q
  kImadWideX,     // D, p = a * b + C + q                           MultiplyCarryMode
  kImadHiX,       // d, p = the high word of that                   MultiplyCarryMode
  kVimnmx,        // d, p, p = a, b, c, q: the minimum if q. The predicates say that a's halves won.
  kLop3Or,        // d, p = a, b, c, q: as kLop3, and p is also true if q is
  kPlop3Pair,     // p, p = three predicates or signs               TruthTables
  kP2r,           // d = a set of predicates, a: they replace bits  PredicateByteMode
  kR2p,           // a set of predicates = a
  kFmulScaled,    // d = a * b * 2^scale                            FloatMode
  kFmnmxChosen,   // d = a, b, q: the minimum if q                  MinMaxMode
  kFset,          // d = (a compare b) combine q                    CompareMode
  kHmnmx2Chosen,  // d = a, b, q                                    MinMaxMode
  kHset2,         // d = (a compare b) combine q, for each half     CompareMode
  kDsetpMinMax,   // p, p = A, B: A is the one to take; both are NaN   MinMaxMode
  kF2fpMerge,     // d = a, b, c: the low half of kF2fp, below c's. From FP16, b holds both sources.
  // d, p = a, d, q, p: d is a of the first lane with q, if there is one. In those lanes p says that their own
  // a differs, or, if the modifiers are 1, that it was true already.
  kR2ur,
  kElect,     // d, p = the first active lane, and whether this is it
  kBranchIf,  // BranchMode
  kConverge,
  kBreak,  // with the sources of kBranchIf, for each lane

  // Hopper's, for either compiler.
  kBmma,  // as kImma of U4, but it counts the bits that are set in both A and B

  // The first source is a shared address, to which `access.offset` adds. With Addressing::kIndexed, so does a
  // further, last source. See mbarrier.h.
  kMbarrierInit,        // = address, the state's two words
  kMbarrierInvalidate,  // = address
  kMbarrierUpdate,      // D = address, a: the state before         MbarrierMode
  kMbarrierTest,        // p = address, a: the phase whose parity is a's top bit is over. It suspends if
                        // the modifiers are 1.

  // See bulk_copy.h.
  kBulkCopy,    // = far address (two words), shared address, mbarrier, size and mask     BulkMode
  kTensorCopy,  // = tensor map (two words), shared address, mbarrier, extras, coordinates  BulkMode
  // = address, mbarrier, data words. `access` is a shared kStore or kReduce, whose offset adds to the address
  // alone. Both addresses name one block of the cluster. The mbarrier is told that the bytes have come.
  kStoreAsync,

  kClusterArrive,  // a whole warp arrives at its cluster's barrier
  kClusterWait,
  kTriggerGrids,  // this block lets the grids that depend on its own start
  kAwaitGrids,    // waits until those on which it depends have ended

  // See warpgroup.h.
  kGmma,        // = B's descriptor, q, metadata, A: the product is added if q      WarpgroupMode
  kGmmaCommit,  // closes a group of products
  kGmmaWait,    // until at most `modifiers` groups are pending
  // p = : the warp asks for `modifiers` registers a thread. p is false if the block's pool has too few.
  kSetRegisters,
};
inline constexpr Opcode kFirstSassOpcode = Opcode::kS2rPair;
inline constexpr Opcode kFirstHopperOpcode = Opcode::kBmma;
inline constexpr unsigned kOpcodeCount = static_cast<unsigned>(Opcode::kSetRegisters) + 1;

// An opcode's lane function, and perhaps copies for processors with wider vectors that give the same bits.
struct LaneCode {
  LaneFunction portable = nullptr, avx2 = nullptr, avx512 = nullptr;

  // Those that exist and that this processor can run, the slowest first.
  InlineVector<LaneFunction, 3> usable() const;
  LaneFunction fastest() const;
};

// Where the operand fields of an instruction word lie.
enum class Format : std::uint8_t {
  kAlu,     // six that can name any operand
  kMemory,  // four that can name uniform registers too, and up to six for general registers
  kVector,  // up to ten for general registers
  kPacked,  // one after another, each as narrow as its kind allows
};

class WordCoder;
// Moves the modifiers of `given` through the word, into `held`.
using ModifierFields = void(WordCoder& word, const Instruction& given, Instruction& held);

struct Encoding {
  Format format = Format::kAlu;
  // Results, '=', sources, with a letter for each: r is a word, f a float's sign word, p a predicate and s a
  // special register. The modifiers may leave out the last of either kind. For NVIDIA's code, h is a float
  // or a part of a word, i an integer that may be inverted or negated, q a predicate or a sign, u the word
  // that follows the one before, and P a set of predicates.
  std::string_view signature = "=";
  ModifierFields* modifiers = nullptr;
  std::optional<Unit> other_unit;  // where the compiler may send it instead

  constexpr std::string_view results() const { return signature.substr(0, signature.find('=')); }
  constexpr std::string_view sources() const { return signature.substr(signature.find('=') + 1); }
};

// One row of the instruction table.
struct Form {
  enum Property : std::uint8_t {
    // A lane's results follow from that lane's sources alone (kS2r of a clock aside), so the instruction
    // may be folded, merged, moved or dropped.
    kPure = 1,
    kCommutative = 2,  // the first two sources may swap, if the modifiers are 0 or a FloatMode
    kCollective = 4,   // reads other lanes, or which lanes are active
    // A source that is a float's sign word may be negated or absolute. (A predicate may always be negated.)
    kFloatSources = 8,
    kUniform = 16,        // the uniform datapath has it too
    kUniformInSass = 32,  // likewise, but only NVIDIA's compiler uses it there
  };

  Opcode opcode{};
  std::string_view mnemonic;
  Action action = Action::kCompute;
  Unit unit = Unit::kInteger;
  std::uint8_t passes = 1;
  const LaneCode* code = nullptr;
  std::string (*suffix)(std::uint32_t modifiers) = nullptr;  // the modifiers as text, such as ".GE.AND"
  std::uint8_t properties = 0;
  std::string_view meaning;
  Encoding encoding;

  bool is(Property property) const { return (properties & property) != 0; }
};

// In the order of Opcode.
std::span<const Form> instruction_table();

// An instruction with everything but its operands, target and origin.
Instruction make_instruction(Opcode opcode, std::uint32_t modifiers = 0);
Instruction make_access(const Access& access);

inline Opcode opcode_of(const Instruction& instruction) { return instruction.form->opcode; }

}  // namespace heddle
