#include "isa/machine/instruction_table.h"

#include "isa/machine/lanes/lanes.h"
#include "isa/machine/suffixes.h"

namespace heddle {
namespace {

using enum Opcode;
constexpr Action kCompute = Action::kCompute;
constexpr std::uint8_t kPure = Form::kPure, kSwaps = Form::kCommutative, kCollective = Form::kCollective,
                       kSigns = Form::kFloatSources, kUniform = Form::kUniform;

// Opcode, mnemonic, action, unit, passes, lane function, modifiers as text, properties, meaning.
constexpr Form kTable[kOpcodeCount] = {
    {kMov, "MOV", kCompute, Unit::kMove, 1, &lanes::kMov, nullptr, kPure | kUniform, "Copies a word"},
    {kMovPair, "MOV.64", kCompute, Unit::kMove, 1, &lanes::kMovPair, nullptr, kPure | kUniform,
     "Copies two words"},
    {kS2r, "S2R", kCompute, Unit::kSystem, 1, &lanes::kMov, nullptr, kPure, "Reads a special register"},
    {kIadd3, "IADD3", kCompute, Unit::kInteger, 1, &lanes::kIadd3, suffix::add, kPure | kSwaps | kUniform,
     "Adds three words"},
    {kIaddCarry, "IADD.CC", kCompute, Unit::kInteger, 1, &lanes::kIaddCarry, suffix::add,
     kPure | kSwaps | kUniform, "Adds two words, and gives the carry"},
    {kIaddX, "IADD.X", kCompute, Unit::kInteger, 1, &lanes::kIaddX, suffix::add, kPure | kSwaps | kUniform,
     "Adds two words and a carry"},
    {kLea, "LEA", kCompute, Unit::kInteger, 1, &lanes::kLea, suffix::lea, kPure | kUniform,
     "Shifts and adds, and gives the carry"},
    {kLeaHi, "LEA.HI", kCompute, Unit::kInteger, 1, &lanes::kLeaHi, suffix::lea, kPure | kUniform,
     "Shifts and adds: the high word"},
    {kImad, "IMAD", kCompute, Unit::kMultiply, 1, &lanes::kImad, nullptr, kPure | kSwaps | kUniform,
     "Multiplies and adds: the low word"},
    {kImadWide, "IMAD.WIDE", kCompute, Unit::kMultiply, 2, &lanes::kImadWide, suffix::integer,
     kPure | kSwaps | kUniform, "Multiplies and adds to 64 bits"},
    {kImadHi, "IMAD.HI", kCompute, Unit::kMultiply, 2, &lanes::kImadHi, suffix::integer, kPure | kSwaps,
     "Multiplies and adds: the high word"},
    {kImad24, "IMAD24", kCompute, Unit::kMultiply, 1, &lanes::kImad24, suffix::integer, kPure | kSwaps,
     "Multiplies 24 bits by 24, and adds"},
    {kXmad, "XMAD", kCompute, Unit::kMultiply, 1, &lanes::kXmad, suffix::xmad, kPure,
     "Multiplies 16 bits by 16, and adds"},
    {kIdp, "IDP", kCompute, Unit::kMultiply, 1, &lanes::kIdp, suffix::dot, kPure,
     "Dot product of bytes or halves"},
    {kIabs, "IABS", kCompute, Unit::kInteger, 1, &lanes::kIabs, nullptr, kPure, "Absolute value"},
    {kImnmx, "IMNMX", kCompute, Unit::kInteger, 1, &lanes::kImnmx, suffix::min_max_integer, kPure | kSwaps,
     "Minimum or maximum"},
    {kVideo, "VIDEO", kCompute, Unit::kInteger, 1, &lanes::kVideo, suffix::video, kPure,
     "Saturating arithmetic on bytes, halves or words"},
    {kLop3, "LOP3", kCompute, Unit::kInteger, 1, &lanes::kLop3, suffix::truth_table, kPure | kUniform,
     "Any bitwise function of three words"},
    {kPlop3, "PLOP3", kCompute, Unit::kInteger, 1, &lanes::kPlop3, suffix::truth_table, kPure,
     "Any function of three predicates"},
    {kShl, "SHL", kCompute, Unit::kInteger, 1, &lanes::kShl, nullptr, kPure | kUniform, "Shifts left"},
    {kShr, "SHR", kCompute, Unit::kInteger, 1, &lanes::kShr, suffix::integer, kPure | kUniform,
     "Shifts right"},
    {kShf, "SHF", kCompute, Unit::kInteger, 1, &lanes::kShf, suffix::funnel, kPure | kUniform,
     "Shifts 64 bits, and gives one word"},
    {kPrmt, "PRMT", kCompute, Unit::kInteger, 1, &lanes::kPrmt, suffix::permute, kPure | kUniform,
     "Picks four bytes of eight"},
    {kSgxt, "SGXT", kCompute, Unit::kInteger, 1, &lanes::kSgxt, suffix::integer, kPure | kUniform,
     "Extends the low bits"},
    {kBmsk, "BMSK", kCompute, Unit::kInteger, 1, &lanes::kBmsk, suffix::integer, kPure | kUniform,
     "Makes a run of ones"},
    {kPopc, "POPC", kCompute, Unit::kSpecial, 1, &lanes::kPopc, nullptr, kPure | kUniform, "Counts ones"},
    {kFlo, "FLO", kCompute, Unit::kSpecial, 1, &lanes::kFlo, suffix::integer, kPure | kUniform,
     "Finds the leading one"},
    {kBrev, "BREV", kCompute, Unit::kSpecial, 1, &lanes::kBrev, nullptr, kPure | kUniform,
     "Reverses the bits"},
    {kFns, "FNS", kCompute, Unit::kSpecial, 8, &lanes::kFns, nullptr, kPure, "Finds the n-th one"},
    {kSel, "SEL", kCompute, Unit::kInteger, 1, &lanes::kSel, nullptr, kPure, "Chooses a word by a predicate"},
    {kIsetp, "ISETP", kCompute, Unit::kInteger, 1, &lanes::kIsetp, suffix::compare, kPure,
     "Compares integers"},
    {kIsetpEx, "ISETP.EX", kCompute, Unit::kInteger, 1, &lanes::kIsetpEx, suffix::compare, kPure,
     "Compares the high words of 64-bit integers"},
    {kFadd, "FADD", kCompute, Unit::kFloat32, 1, &lanes::kFadd, suffix::rounded, kPure | kSwaps | kSigns,
     "FP32 sum"},
    {kFmul, "FMUL", kCompute, Unit::kFloat32, 1, &lanes::kFmul, suffix::rounded, kPure | kSwaps | kSigns,
     "FP32 product"},
    {kFfma, "FFMA", kCompute, Unit::kFloat32, 1, &lanes::kFfma, suffix::rounded, kPure | kSwaps | kSigns,
     "FP32 fused multiply-add"},
    {kFmnmx, "FMNMX", kCompute, Unit::kInteger, 1, &lanes::kFmnmx, suffix::min_max, kPure | kSigns,
     "FP32 minimum or maximum"},
    {kFsetp, "FSETP", kCompute, Unit::kInteger, 1, &lanes::kFsetp, suffix::compare, kPure | kSigns,
     "Compares FP32"},
    {kFchk, "FCHK", kCompute, Unit::kSpecial, 1, &lanes::kFchk, nullptr, kPure | kSigns,
     "Tells whether a division needs its slow path"},
    {kFdiv, "FDIV", kCompute, Unit::kSpecial, 6, &lanes::kFdiv, suffix::rounded, kPure | kSigns,
     "FP32 quotient: stands for the slow path"},
    {kFsqrt, "FSQRT", kCompute, Unit::kSpecial, 2, &lanes::kFsqrt, suffix::rounded, kPure | kSigns,
     "FP32 square root: stands for the slow path"},
    {kRro, "RRO", kCompute, Unit::kFloat32, 1, &lanes::kMov, nullptr, kPure,
     "Prepares an operand for the SFU"},
    {kMufu, "MUFU", kCompute, Unit::kSpecial, 1, &lanes::kMufu, suffix::sfu, kPure | kSigns,
     "Approximates a function"},
    {kHadd2, "HADD2", kCompute, Unit::kFloat16, 1, &lanes::kHadd2, suffix::half, kPure | kSwaps,
     "Two FP16 or BF16 sums"},
    {kHmul2, "HMUL2", kCompute, Unit::kFloat16, 1, &lanes::kHmul2, suffix::half, kPure | kSwaps,
     "Two FP16 or BF16 products"},
    {kHfma2, "HFMA2", kCompute, Unit::kFloat16, 1, &lanes::kHfma2, suffix::half, kPure | kSwaps,
     "Two FP16 or BF16 fused multiply-adds"},
    {kHmnmx2, "HMNMX2", kCompute, Unit::kInteger, 1, &lanes::kHmnmx2, suffix::min_max, kPure,
     "Two FP16 or BF16 minima or maxima"},
    {kHsetp2, "HSETP2", kCompute, Unit::kFloat16, 1, &lanes::kHsetp2, suffix::compare, kPure,
     "Compares two pairs of FP16 or BF16"},
    {kDadd, "DADD", kCompute, Unit::kFloat64, 1, &lanes::kDadd, suffix::rounded, kPure | kSigns, "FP64 sum"},
    {kDmul, "DMUL", kCompute, Unit::kFloat64, 1, &lanes::kDmul, suffix::rounded, kPure | kSigns,
     "FP64 product"},
    {kDfma, "DFMA", kCompute, Unit::kFloat64, 1, &lanes::kDfma, suffix::rounded, kPure | kSigns,
     "FP64 fused multiply-add"},
    {kDmnmx, "DMNMX", kCompute, Unit::kFloat64, 4, &lanes::kDmnmx, suffix::min_max, kPure | kSigns,
     "FP64 minimum or maximum"},
    {kDsetp, "DSETP", kCompute, Unit::kFloat64, 1, &lanes::kDsetp, suffix::compare, kPure | kSigns,
     "Compares FP64"},
    {kDdiv, "DDIV", kCompute, Unit::kFloat64, 32, &lanes::kDdiv, suffix::rounded, kPure | kSigns,
     "FP64 quotient: stands for the slow path"},
    {kDsqrt, "DSQRT", kCompute, Unit::kFloat64, 12, &lanes::kDsqrt, suffix::rounded, kPure | kSigns,
     "FP64 square root: stands for the slow path"},
    {kI2f, "I2F", kCompute, Unit::kSpecial, 1, &lanes::kI2f, suffix::convert, kPure, "Integer to float"},
    {kI2fp, "I2FP", kCompute, Unit::kInteger, 1, &lanes::kI2f, suffix::convert, kPure,
     "32-bit integer to FP32"},
    {kF2i, "F2I", kCompute, Unit::kSpecial, 1, &lanes::kF2i, suffix::convert, kPure, "Float to integer"},
    {kF2f, "F2F", kCompute, Unit::kSpecial, 1, &lanes::kF2f, suffix::convert, kPure, "Float to float"},
    {kFrnd, "FRND", kCompute, Unit::kSpecial, 1, &lanes::kFrnd, suffix::convert, kPure,
     "Rounds a float to a whole number"},
    {kF2fp, "F2FP", kCompute, Unit::kInteger, 1, &lanes::kF2fp, suffix::convert, kPure,
     "Narrows two floats and packs them"},
    {kHwiden, "HWIDEN", kCompute, Unit::kFloat16, 1, &lanes::kHwiden, suffix::convert, kPure,
     "Widens one FP16 or two FP8"},
    {kI2i, "I2I", kCompute, Unit::kInteger, 1, &lanes::kI2i, suffix::convert, kPure, "Saturates an integer"},
    {kI2ip, "I2IP", kCompute, Unit::kInteger, 1, &lanes::kI2ip, suffix::convert, kPure,
     "Saturates two integers and packs them"},
    {kShfl, "SHFL", kCompute, Unit::kShuffle, 1, &lanes::kShfl, suffix::shuffle, kCollective,
     "Reads another lane's word"},
    {kVote, "VOTE", kCompute, Unit::kInteger, 1, &lanes::kVote, suffix::vote, kCollective,
     "Gathers a predicate from the lanes"},
    {kMatchAny, "MATCH.ANY", kCompute, Unit::kShuffle, 2, &lanes::kMatchAny, nullptr, kCollective,
     "Finds the lanes with the same value"},
    {kMatchAll, "MATCH.ALL", kCompute, Unit::kShuffle, 2, &lanes::kMatchAll, nullptr, kCollective,
     "Tells whether all lanes have the same value"},
    {kRedux, "REDUX", kCompute, Unit::kShuffle, 2, &lanes::kRedux, suffix::reduce, kCollective,
     "Reduces a word across the lanes"},
    {kMovm, "MOVM", kCompute, Unit::kShuffle, 1, &lanes::kMovm, nullptr, kCollective,
     "Transposes an 8x8 matrix of halves"},
    {kHmma, "HMMA", kCompute, Unit::kTensor, 1, &lanes::kHmma, suffix::matrix, kCollective,
     "Matrix multiply-add of FP16, BF16 or TF32"},
    {kImma, "IMMA", kCompute, Unit::kTensor, 1, &lanes::kImma, suffix::matrix, kCollective,
     "Matrix multiply-add of integers"},
    {kDmma, "DMMA", kCompute, Unit::kTensor, 3, &lanes::kDmma, suffix::matrix, kCollective,
     "Matrix multiply-add of FP64"},
    {kLoad, "LD", Action::kMemory, Unit::kMemory, 1, nullptr, nullptr, 0, "Loads"},
    {kStore, "ST", Action::kMemory, Unit::kMemory, 1, nullptr, nullptr, 0, "Stores"},
    {kAtomic, "ATOM", Action::kMemory, Unit::kMemory, 1, nullptr, nullptr, 0,
     "Changes memory atomically, and gives the old value"},
    {kReduce, "RED", Action::kMemory, Unit::kMemory, 1, nullptr, nullptr, 0, "Changes memory atomically"},
    {kLoadMatrix, "LDSM", Action::kMemory, Unit::kMemory, 1, nullptr, nullptr, 0,
     "Loads 8x8 matrices from shared memory"},
    {kStoreMatrix, "STSM", Action::kMemory, Unit::kMemory, 1, nullptr, nullptr, 0,
     "Stores 8x8 matrices to shared memory"},
    {kCopyAsync, "LDGSTS", Action::kMemory, Unit::kMemory, 1, nullptr, nullptr, 0,
     "Copies from global to shared memory"},
    {kPrefetch, "PREFETCH", Action::kMemory, Unit::kMemory, 1, nullptr, nullptr, 0,
     "Brings a line into the caches"},
    {kTexture, "TEX", Action::kTexture, Unit::kTexture, 1, nullptr, nullptr, 0, "Samples a texture"},
    {kBranch, "BRA", Action::kBranch, Unit::kControl, 1, nullptr, nullptr, 0, "Jumps"},
    {kBranchIndirect, "BRX", Action::kBranchIndirect, Unit::kControl, 1, nullptr, nullptr, 0,
     "Jumps to each lane's own target"},
    {kCall, "CALL", Action::kCall, Unit::kControl, 1, nullptr, nullptr, 0, "Calls a function"},
    {kReturn, "RET", Action::kReturn, Unit::kControl, 1, nullptr, nullptr, 0, "Returns from a function"},
    {kExit, "EXIT", Action::kExit, Unit::kControl, 1, nullptr, nullptr, 0, "Ends the lanes"},
    {kPush, "PUSH", Action::kPush, Unit::kControl, 1, nullptr, nullptr, 0,
     "Marks where diverging lanes will meet again"},
    {kPop, "POP", Action::kPop, Unit::kControl, 1, nullptr, nullptr, 0,
     "Waits for the lanes of the matching PUSH"},
    {kYield, "YIELD", Action::kYield, Unit::kControl, 1, nullptr, nullptr, 0,
     "Lets another path of the warp take a turn"},
    {kWarpSync, "WARPSYNC", Action::kWarpSync, Unit::kControl, 1, nullptr, nullptr, 0,
     "Waits for the named lanes"},
    {kBarrier, "BAR", Action::kBarrier, Unit::kControl, 1, nullptr, suffix::barrier, 0,
     "Arrives or waits at a barrier of the block"},
    {kCollectiveSync, "WARPSYNC.COLLECTIVE", Action::kCollectiveSync, Unit::kControl, 1, nullptr, nullptr, 0,
     "Waits for the named lanes, and runs the next instruction for them all, wherever they wait"},
    {kCollectiveEnd, "ENDCOLLECTIVE", Action::kCollectiveEnd, Unit::kControl, 1, nullptr, nullptr, 0,
     "Returns those lanes to their own paths"},
    {kBarrierResult, "B2R", Action::kBarrierResult, Unit::kSystem, 1, nullptr, nullptr, 0,
     "Reads the result of a reducing barrier"},
    {kFence, "MEMBAR", Action::kFence, Unit::kControl, 1, nullptr, suffix::fence, 0,
     "Waits until earlier accesses are visible"},
    {kCommitCopies, "LDGDEPBAR", Action::kCommitCopies, Unit::kControl, 1, nullptr, nullptr, 0,
     "Closes a group of asynchronous copies"},
    {kWaitCopies, "DEPBAR", Action::kWaitCopies, Unit::kControl, 1, nullptr, suffix::number, 0,
     "Waits for groups of asynchronous copies"},
    {kSleep, "NANOSLEEP", Action::kSleep, Unit::kControl, 1, nullptr, nullptr, 0, "Suspends the warp"},
    {kTrap, "TRAP", Action::kTrap, Unit::kControl, 1, nullptr, suffix::trap, 0,
     "Stops the kernel with a fault"},
};

constexpr bool in_opcode_order() {
  for (unsigned row = 0; row < kOpcodeCount; ++row) {
    if (kTable[row].opcode != static_cast<Opcode>(row)) return false;
  }
  return true;
}
static_assert(in_opcode_order());

bool host_has_avx2() {
#ifdef __x86_64__
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
#else
  return false;
#endif
}

}  // namespace

LaneFunction LaneCode::fastest() const {
  static const bool avx2 = host_has_avx2();
  return avx2 && vectorized != nullptr ? vectorized : portable;
}

std::span<const Form> instruction_table() { return kTable; }

Instruction make_instruction(Opcode opcode, std::uint32_t modifiers) {
  const Form& form = kTable[static_cast<unsigned>(opcode)];
  return {.form = &form,
          .function = form.code != nullptr ? form.code->fastest() : nullptr,
          .action = form.action,
          .unit = form.unit,
          .passes = form.passes,
          .modifiers = modifiers};
}

Instruction make_access(const Access& access) {
  Instruction instruction = make_instruction(
      static_cast<Opcode>(static_cast<unsigned>(kLoad) + static_cast<unsigned>(access.kind)));
  instruction.access = access;
  if (access.space == Space::kConstant) instruction.unit = Unit::kConstant;
  return instruction;
}

}  // namespace heddle
