#include "isa/machine/instruction_table.h"

#include "isa/machine/lanes/lanes.h"
#include "isa/machine/modifier_fields.h"
#include "isa/machine/suffixes.h"

namespace heddle {
namespace {

using enum Opcode;
constexpr Action kCompute = Action::kCompute;
constexpr std::uint8_t kPure = Form::kPure, kSwaps = Form::kCommutative, kCollective = Form::kCollective,
                       kSigns = Form::kFloatSources, kUniform = Form::kUniform,
                       kSassUniform = Form::kUniformInSass;

constexpr Encoding alu(std::string_view signature, ModifierFields* modifiers = nullptr,
                       std::optional<Unit> other_unit = {}) {
  return {Format::kAlu, signature, modifiers, other_unit};
}
constexpr Encoding memory(std::string_view signature, ModifierFields* modifiers) {
  return {Format::kMemory, signature, modifiers};
}
constexpr Encoding vector(std::string_view signature, ModifierFields* modifiers) {
  return {Format::kVector, signature, modifiers};
}
constexpr Encoding packed(std::string_view signature, ModifierFields* modifiers = nullptr) {
  return {Format::kPacked, signature, modifiers};
}

// Opcode, mnemonic, action, unit, passes, lane function, modifiers as text, properties, meaning, encoding.
constexpr Form kTable[kOpcodeCount] = {
    {kMov, "MOV", kCompute, Unit::kMove, 1, &lanes::kMov, nullptr, kPure | kUniform, "Copies a word",
     alu("r=f", nullptr, Unit::kConstant)},
    {kMovPair, "MOV.64", kCompute, Unit::kMove, 1, &lanes::kMovPair, nullptr, kPure | kUniform,
     "Copies two words", alu("rr=rr", nullptr, Unit::kConstant)},
    {kS2r, "S2R", kCompute, Unit::kSystem, 1, &lanes::kMov, nullptr, kPure, "Reads a special register",
     alu("r=s")},
    {kIadd3, "IADD3", kCompute, Unit::kInteger, 1, &lanes::kIadd3, suffix::add, kPure | kSwaps | kUniform,
     "Adds three words", alu("r=rrr", fields::add, Unit::kMove)},
    {kIaddCarry, "IADD.CC", kCompute, Unit::kInteger, 1, &lanes::kIaddCarry, suffix::add,
     kPure | kSwaps | kUniform, "Adds two words, and gives the carry", alu("rp=rr", fields::add)},
    {kIaddX, "IADD.X", kCompute, Unit::kInteger, 1, &lanes::kIaddX, suffix::add, kPure | kSwaps | kUniform,
     "Adds two words and a carry", alu("rp=rrp", fields::add, Unit::kMove)},
    {kLea, "LEA", kCompute, Unit::kInteger, 1, &lanes::kLea, suffix::lea, kPure | kUniform,
     "Shifts and adds, and gives the carry", alu("rp=rr", fields::lea, Unit::kMove)},
    {kLeaHi, "LEA.HI", kCompute, Unit::kInteger, 1, &lanes::kLeaHi, suffix::lea, kPure | kUniform,
     "Shifts and adds: the high word", alu("r=rrrp", fields::lea)},
    {kImad, "IMAD", kCompute, Unit::kMultiply, 1, &lanes::kImad, nullptr, kPure | kSwaps | kUniform,
     "Multiplies and adds: the low word", alu("r=rri")},
    {kImadWide, "IMAD.WIDE", kCompute, Unit::kMultiply, 2, &lanes::kImadWide, suffix::integer,
     kPure | kSwaps | kUniform, "Multiplies and adds to 64 bits", alu("rr=rrrr", fields::sign)},
    {kImadHi, "IMAD.HI", kCompute, Unit::kMultiply, 2, &lanes::kImadHi, suffix::integer, kPure | kSwaps,
     "Multiplies and adds: the high word", alu("r=rrrr", fields::sign)},
    {kImad24, "IMAD24", kCompute, Unit::kMultiply, 1, &lanes::kImad24, suffix::integer, kPure | kSwaps,
     "Multiplies 24 bits by 24, and adds", alu("r=rrr", fields::integer)},
    {kXmad, "XMAD", kCompute, Unit::kMultiply, 1, &lanes::kXmad, suffix::xmad, kPure,
     "Multiplies 16 bits by 16, and adds", alu("r=rrr", fields::xmad)},
    {kIdp, "IDP", kCompute, Unit::kMultiply, 1, &lanes::kIdp, suffix::dot, kPure,
     "Dot product of bytes or halves", alu("r=rrr", fields::dot)},
    {kIabs, "IABS", kCompute, Unit::kInteger, 1, &lanes::kIabs, nullptr, kPure, "Absolute value", alu("r=r")},
    {kImnmx, "IMNMX", kCompute, Unit::kInteger, 1, &lanes::kImnmx, suffix::min_max_integer, kPure | kSwaps,
     "Minimum or maximum", alu("r=rr", fields::integer)},
    {kVideo, "VIDEO", kCompute, Unit::kInteger, 1, &lanes::kVideo, suffix::video, kPure,
     "Saturating arithmetic on bytes, halves or words", alu("r=rrr", fields::video)},
    {kLop3, "LOP3", kCompute, Unit::kInteger, 1, &lanes::kLop3, suffix::truth_table, kPure | kUniform,
     "Any bitwise function of three words", alu("rp=rrr", fields::truth_table)},
    {kPlop3, "PLOP3", kCompute, Unit::kInteger, 1, &lanes::kPlop3, suffix::truth_table, kPure | kSassUniform,
     "Any function of three predicates", alu("p=ppp", fields::truth_table)},
    {kShl, "SHL", kCompute, Unit::kInteger, 1, &lanes::kShl, nullptr, kPure | kUniform, "Shifts left",
     alu("r=rr", nullptr, Unit::kMove)},
    {kShr, "SHR", kCompute, Unit::kInteger, 1, &lanes::kShr, suffix::integer, kPure | kUniform,
     "Shifts right", alu("r=rr", fields::sign)},
    {kShf, "SHF", kCompute, Unit::kInteger, 1, &lanes::kShf, suffix::funnel, kPure | kUniform,
     "Shifts 64 bits, and gives one word", alu("r=rrr", fields::funnel)},
    {kPrmt, "PRMT", kCompute, Unit::kInteger, 1, &lanes::kPrmt, suffix::permute, kPure | kUniform,
     "Picks four bytes of eight", alu("r=rrr", fields::permute)},
    {kSgxt, "SGXT", kCompute, Unit::kInteger, 1, &lanes::kSgxt, suffix::integer, kPure | kUniform,
     "Extends the low bits", alu("r=hr", fields::integer)},
    {kBmsk, "BMSK", kCompute, Unit::kInteger, 1, &lanes::kBmsk, suffix::integer, kPure | kUniform,
     "Makes a run of ones", alu("r=rr", fields::integer)},
    {kPopc, "POPC", kCompute, Unit::kSpecial, 1, &lanes::kPopc, nullptr, kPure | kUniform, "Counts ones",
     alu("r=i")},
    {kFlo, "FLO", kCompute, Unit::kSpecial, 1, &lanes::kFlo, suffix::integer, kPure | kUniform,
     "Finds the leading one", alu("r=i", fields::integer)},
    {kBrev, "BREV", kCompute, Unit::kSpecial, 1, &lanes::kBrev, nullptr, kPure | kUniform,
     "Reverses the bits", alu("r=r")},
    {kFns, "FNS", kCompute, Unit::kSpecial, 8, &lanes::kFns, nullptr, kPure, "Finds the n-th one",
     alu("r=rrr")},
    {kSel, "SEL", kCompute, Unit::kInteger, 1, &lanes::kSel, nullptr, kPure | kSassUniform,
     "Chooses a word by a predicate", alu("r=ffp", fields::select)},
    {kIsetp, "ISETP", kCompute, Unit::kInteger, 1, &lanes::kIsetp, suffix::compare, kPure | kSassUniform,
     "Compares integers", alu("p=rrp", fields::compare_integers)},
    {kIsetpEx, "ISETP.EX", kCompute, Unit::kInteger, 1, &lanes::kIsetpEx, suffix::compare,
     kPure | kSassUniform, "Compares the high words of 64-bit integers",
     alu("p=rrpp", fields::compare_integers)},
    {kFadd, "FADD", kCompute, Unit::kFloat32, 1, &lanes::kFadd, suffix::rounded, kPure | kSwaps | kSigns,
     "FP32 sum", alu("r=ff", fields::rounded)},
    {kFmul, "FMUL", kCompute, Unit::kFloat32, 1, &lanes::kFmul, suffix::rounded, kPure | kSwaps | kSigns,
     "FP32 product", alu("r=ff", fields::rounded)},
    {kFfma, "FFMA", kCompute, Unit::kFloat32, 1, &lanes::kFfma, suffix::rounded, kPure | kSwaps | kSigns,
     "FP32 fused multiply-add", alu("r=fff", fields::rounded)},
    {kFmnmx, "FMNMX", kCompute, Unit::kInteger, 1, &lanes::kFmnmx, suffix::min_max, kPure | kSigns,
     "FP32 minimum or maximum", alu("r=ff", fields::min_max_floats)},
    {kFsetp, "FSETP", kCompute, Unit::kInteger, 1, &lanes::kFsetp, suffix::compare, kPure | kSigns,
     "Compares FP32", alu("p=ffp", fields::compare_floats)},
    {kFchk, "FCHK", kCompute, Unit::kSpecial, 1, &lanes::kFchk, nullptr, kPure | kSigns,
     "Tells whether a division needs its slow path", alu("p=ff")},
    {kFdiv, "FDIV", kCompute, Unit::kSpecial, 6, &lanes::kFdiv, suffix::rounded, kPure | kSigns,
     "FP32 quotient: stands for the slow path", alu("r=ff", fields::rounded)},
    {kFsqrt, "FSQRT", kCompute, Unit::kSpecial, 2, &lanes::kFsqrt, suffix::rounded, kPure | kSigns,
     "FP32 square root: stands for the slow path", alu("r=f", fields::rounded)},
    {kRro, "RRO", kCompute, Unit::kFloat32, 1, &lanes::kMov, nullptr, kPure,
     "Prepares an operand for the SFU", alu("r=r")},
    {kMufu, "MUFU", kCompute, Unit::kSpecial, 1, &lanes::kMufu, suffix::sfu, kPure | kSigns,
     "Approximates a function", alu("r=h", fields::sfu)},
    {kHadd2, "HADD2", kCompute, Unit::kFloat16, 1, &lanes::kHadd2, suffix::half, kPure | kSwaps,
     "Two FP16 or BF16 sums", alu("r=hh", fields::half)},
    {kHmul2, "HMUL2", kCompute, Unit::kFloat16, 1, &lanes::kHmul2, suffix::half, kPure | kSwaps,
     "Two FP16 or BF16 products", alu("r=hh", fields::half)},
    {kHfma2, "HFMA2", kCompute, Unit::kFloat16, 1, &lanes::kHfma2, suffix::half, kPure | kSwaps,
     "Two FP16 or BF16 fused multiply-adds", alu("r=hhh", fields::half)},
    {kHmnmx2, "HMNMX2", kCompute, Unit::kInteger, 1, &lanes::kHmnmx2, suffix::min_max, kPure,
     "Two FP16 or BF16 minima or maxima", alu("r=hh", fields::min_max_halves)},
    {kHsetp2, "HSETP2", kCompute, Unit::kFloat16, 1, &lanes::kHsetp2, suffix::compare, kPure,
     "Compares two pairs of FP16 or BF16", packed("pp=hhp", fields::compare_halves)},
    {kDadd, "DADD", kCompute, Unit::kFloat64, 1, &lanes::kDadd, suffix::rounded, kPure | kSigns, "FP64 sum",
     alu("rr=rfrf", fields::rounded_doubles)},
    {kDmul, "DMUL", kCompute, Unit::kFloat64, 1, &lanes::kDmul, suffix::rounded, kPure | kSigns,
     "FP64 product", alu("rr=rfrf", fields::rounded_doubles)},
    {kDfma, "DFMA", kCompute, Unit::kFloat64, 1, &lanes::kDfma, suffix::rounded, kPure | kSigns,
     "FP64 fused multiply-add", vector("rr=rfrfrf", fields::rounded_doubles)},
    {kDmnmx, "DMNMX", kCompute, Unit::kFloat64, 4, &lanes::kDmnmx, suffix::min_max, kPure | kSigns,
     "FP64 minimum or maximum", alu("rr=rfrf", fields::min_max_doubles)},
    {kDsetp, "DSETP", kCompute, Unit::kFloat64, 1, &lanes::kDsetp, suffix::compare, kPure | kSigns,
     "Compares FP64", alu("p=rfrfp", fields::compare_doubles)},
    {kDdiv, "DDIV", kCompute, Unit::kFloat64, 32, &lanes::kDdiv, suffix::rounded, kPure | kSigns,
     "FP64 quotient: stands for the slow path", alu("rr=rfrf", fields::rounded_doubles)},
    {kDsqrt, "DSQRT", kCompute, Unit::kFloat64, 12, &lanes::kDsqrt, suffix::rounded, kPure | kSigns,
     "FP64 square root: stands for the slow path", alu("rr=rf", fields::rounded_doubles)},
    {kI2f, "I2F", kCompute, Unit::kSpecial, 1, &lanes::kI2f, suffix::convert, kPure, "Integer to float",
     alu("rr=hr", fields::convert, Unit::kInteger)},
    {kI2fp, "I2FP", kCompute, Unit::kInteger, 1, &lanes::kI2f, suffix::convert, kPure,
     "32-bit integer to FP32", alu("r=r", fields::convert)},
    {kF2i, "F2I", kCompute, Unit::kSpecial, 1, &lanes::kF2i, suffix::convert, kPure, "Float to integer",
     alu("rr=hf", fields::convert, Unit::kInteger)},
    {kF2f, "F2F", kCompute, Unit::kSpecial, 1, &lanes::kF2f, suffix::convert, kPure, "Float to float",
     alu("rr=hf", fields::convert, Unit::kInteger)},
    {kFrnd, "FRND", kCompute, Unit::kSpecial, 1, &lanes::kFrnd, suffix::convert, kPure,
     "Rounds a float to a whole number", alu("rr=hf", fields::convert, Unit::kInteger)},
    {kF2fp, "F2FP", kCompute, Unit::kInteger, 1, &lanes::kF2fp, suffix::convert, kPure,
     "Narrows two floats and packs them", alu("r=ff", fields::convert)},
    {kHwiden, "HWIDEN", kCompute, Unit::kFloat16, 1, &lanes::kHwiden, suffix::convert, kPure,
     "Widens one FP16 or two FP8", alu("r=h", fields::convert)},
    {kI2i, "I2I", kCompute, Unit::kInteger, 1, &lanes::kI2i, suffix::convert, kPure, "Saturates an integer",
     alu("rr=rr", fields::convert)},
    {kI2ip, "I2IP", kCompute, Unit::kInteger, 1, &lanes::kI2ip, suffix::convert, kPure,
     "Saturates two integers and packs them", alu("r=rrr", fields::convert)},
    {kShfl, "SHFL", kCompute, Unit::kShuffle, 1, &lanes::kShfl, suffix::shuffle, kCollective,
     "Reads another lane's word", alu("rp=rrr", fields::shuffle)},
    {kVote, "VOTE", kCompute, Unit::kInteger, 1, &lanes::kVote, suffix::vote, kCollective | kSassUniform,
     "Gathers a predicate from the lanes", alu("rp=pr", fields::vote)},
    {kMatchAny, "MATCH.ANY", kCompute, Unit::kShuffle, 2, &lanes::kMatchAny, nullptr, kCollective,
     "Finds the lanes with the same value", alu("r=rrr")},
    {kMatchAll, "MATCH.ALL", kCompute, Unit::kShuffle, 2, &lanes::kMatchAll, nullptr, kCollective,
     "Tells whether all lanes have the same value", alu("rp=rrr")},
    {kRedux, "REDUX", kCompute, Unit::kShuffle, 2, &lanes::kRedux, suffix::reduce, kCollective,
     "Reduces a word across the lanes", alu("r=rr", fields::reduce)},
    {kMovm, "MOVM", kCompute, Unit::kShuffle, 1, &lanes::kMovm, nullptr, kCollective,
     "Transposes an 8x8 matrix of halves", alu("r=r")},
    {kHmma, "HMMA", kCompute, Unit::kTensor, 1, &lanes::kHmma, suffix::matrix, kCollective,
     "Matrix multiply-add of FP16, BF16 or TF32", vector("rrrr=rrrrrrrrrrrrr", fields::float_matrix)},
    {kImma, "IMMA", kCompute, Unit::kTensor, 1, &lanes::kImma, suffix::matrix, kCollective,
     "Matrix multiply-add of integers", vector("rrrr=rrrrrrrrrrrrr", fields::integer_matrix)},
    {kDmma, "DMMA", kCompute, Unit::kTensor, 3, &lanes::kDmma, suffix::matrix, kCollective,
     "Matrix multiply-add of FP64", vector("rrrr=rrrrrrrr", fields::double_matrix)},
    {kLoad, "LD", Action::kMemory, Unit::kMemory, 1, nullptr, nullptr, 0, "Loads",
     memory("rrrr=rr", fields::load_store)},
    {kStore, "ST", Action::kMemory, Unit::kMemory, 1, nullptr, nullptr, 0, "Stores",
     memory("=rrrrrr", fields::load_store)},
    {kAtomic, "ATOM", Action::kMemory, Unit::kMemory, 1, nullptr, nullptr, 0,
     "Changes memory atomically, and gives the old value", vector("rrrr=rrrrrr", fields::atomic)},
    {kReduce, "RED", Action::kMemory, Unit::kMemory, 1, nullptr, nullptr, 0, "Changes memory atomically",
     vector("=rrrrrr", fields::atomic)},
    {kLoadMatrix, "LDSM", Action::kMemory, Unit::kMemory, 1, nullptr, nullptr, 0,
     "Loads 8x8 matrices from shared memory", memory("rrrr=r", fields::move_matrices)},
    {kStoreMatrix, "STSM", Action::kMemory, Unit::kMemory, 1, nullptr, nullptr, 0,
     "Stores 8x8 matrices to shared memory", memory("=rrrrr", fields::move_matrices)},
    {kCopyAsync, "LDGSTS", Action::kMemory, Unit::kMemory, 1, nullptr, nullptr, 0,
     "Copies from global to shared memory", memory("=rrrr", fields::copy)},
    {kPrefetch, "PREFETCH", Action::kMemory, Unit::kMemory, 1, nullptr, nullptr, 0,
     "Brings a line into the caches", memory("=rr", fields::prefetch)},
    {kTexture, "TEX", Action::kTexture, Unit::kTexture, 1, nullptr, nullptr, 0, "Samples a texture",
     memory("rrrr=rrrrrr", fields::texture)},
    {kBranch, "BRA", Action::kBranch, Unit::kControl, 1, nullptr, nullptr, 0, "Jumps", alu("=")},
    {kBranchIndirect, "BRX", Action::kBranchIndirect, Unit::kControl, 1, nullptr, nullptr, 0,
     "Jumps to each lane's own target", alu("=r", fields::jump)},
    {kCall, "CALL", Action::kCall, Unit::kControl, 1, nullptr, nullptr, 0, "Calls a function",
     alu("=r", fields::jump)},
    {kReturn, "RET", Action::kReturn, Unit::kControl, 1, nullptr, nullptr, 0, "Returns from a function",
     alu("=r", fields::jump)},
    {kExit, "EXIT", Action::kExit, Unit::kControl, 1, nullptr, nullptr, 0, "Ends the lanes", alu("=")},
    {kPush, "PUSH", Action::kPush, Unit::kControl, 1, nullptr, nullptr, 0,
     "Marks where diverging lanes will reconverge", alu("=")},
    {kPop, "POP", Action::kPop, Unit::kControl, 1, nullptr, nullptr, 0,
     "Waits for the lanes of the matching PUSH", alu("=")},
    {kYield, "YIELD", Action::kYield, Unit::kControl, 1, nullptr, nullptr, 0,
     "Lets another path of the warp take a turn", alu("=")},
    {kWarpSync, "WARPSYNC", Action::kWarpSync, Unit::kControl, 1, nullptr, nullptr, 0,
     "Waits for the named lanes", alu("=r", fields::warp_sync)},
    {kBarrier, "BAR", Action::kBarrier, Unit::kControl, 1, nullptr, suffix::barrier, 0,
     "Arrives or waits at a barrier of the block", alu("=hhp", fields::barrier)},
    {kCollectiveSync, "WARPSYNC.COLLECTIVE", Action::kCollectiveSync, Unit::kControl, 1, nullptr, nullptr, 0,
     "Waits for the named lanes, and runs the next instruction for them all, wherever they wait",
     alu("=r", fields::warp_sync)},
    {kCollectiveEnd, "ENDCOLLECTIVE", Action::kCollectiveEnd, Unit::kControl, 1, nullptr, nullptr, 0,
     "Returns those lanes to their own paths", alu("=")},
    {kBarrierResult, "B2R", Action::kBarrierResult, Unit::kSystem, 1, nullptr, nullptr, 0,
     "Reads the result of a reducing barrier", alu("rp=")},
    {kFence, "MEMBAR", Action::kFence, Unit::kControl, 1, nullptr, suffix::fence, 0,
     "Waits until earlier accesses are visible", alu("=", fields::fence)},
    {kCommitCopies, "LDGDEPBAR", Action::kCommitCopies, Unit::kControl, 1, nullptr, nullptr, 0,
     "Closes a group of asynchronous copies", alu("=")},
    {kWaitCopies, "DEPBAR", Action::kWaitCopies, Unit::kControl, 1, nullptr, suffix::number, 0,
     "Waits for groups of asynchronous copies", alu("=", fields::wait_copies)},
    {kSleep, "NANOSLEEP", Action::kSleep, Unit::kControl, 1, nullptr, nullptr, 0, "Suspends the warp",
     alu("=r")},
    {kTrap, "TRAP", Action::kTrap, Unit::kControl, 1, nullptr, suffix::trap, 0,
     "Stops the kernel with a fault", vector("=rrrrrrr", fields::trap)},
    {kS2rPair, "S2R.64", kCompute, Unit::kSystem, 1, &lanes::kMovPair, nullptr, kPure,
     "Reads two special registers at once", alu("rr=ss")},
    {kIadd3Carry, "IADD3.CC", kCompute, Unit::kInteger, 1, &lanes::kIadd3Carry, suffix::add,
     kPure | kSassUniform, "Adds three words, and gives two carries", packed("rpp=rrr", fields::add)},
    {kIadd3X, "IADD3.X", kCompute, Unit::kInteger, 1, &lanes::kIadd3X, suffix::add, kPure | kSassUniform,
     "Adds three words and two carries", packed("rpp=rrrpp", fields::add)},
    {kIadd64, "IADD.64", kCompute, Unit::kInteger, 1, &lanes::kIadd64, nullptr, kPure | kSassUniform,
     "Adds 64-bit integers", alu("rr=rrrr")},
    {kLeaCarry, "LEA.X", kCompute, Unit::kInteger, 1, &lanes::kLeaCarry, suffix::lea_carry,
     kPure | kSassUniform, "Shifts and adds or subtracts, with carries",
     packed("rp=rrrp", fields::lea_carry)},
    {kImadX, "IMAD.X", kCompute, Unit::kMultiply, 1, &lanes::kImadX, nullptr, kPure | kSassUniform,
     "Multiplies, and adds a word and a carry", alu("r=rrip")},
    {kImadWideX, "IMAD.WIDE.X", kCompute, Unit::kMultiply, 2, &lanes::kImadWideX, suffix::multiply_carry,
     kPure | kSassUniform, "Multiplies and adds to 64 bits, with carries",
     packed("rup=rrrup", fields::multiply_carry)},
    {kImadHiX, "IMAD.HI.X", kCompute, Unit::kMultiply, 2, &lanes::kImadHiX, suffix::multiply_carry,
     kPure | kSassUniform, "Multiplies and adds, with carries: the high word",
     packed("rp=rrrup", fields::multiply_carry)},
    {kVimnmx, "VIMNMX", kCompute, Unit::kInteger, 1, &lanes::kVimnmx, suffix::contest, kPure,
     "Minimum or maximum of words, halves or a sum", packed("rpp=iirp", fields::contest)},
    {kLop3Or, "LOP3.OR", kCompute, Unit::kInteger, 1, &lanes::kLop3Or, suffix::truth_table,
     kPure | kSassUniform, "Any bitwise function, whose test joins a predicate",
     packed("rp=rrrp", fields::truth_table)},
    {kPlop3Pair, "PLOP3.PAIR", kCompute, Unit::kInteger, 1, &lanes::kPlop3Pair, suffix::truth_tables,
     kPure | kSassUniform, "Two functions of three predicates or signs",
     packed("pp=qqq", fields::truth_tables)},
    {kP2r, "P2R", kCompute, Unit::kInteger, 1, &lanes::kP2r, suffix::predicate_byte, kPure,
     "Packs predicates into a byte of a word", packed("r=Pr", fields::predicate_byte)},
    {kR2p, "R2P", kCompute, Unit::kInteger, 1, &lanes::kMov, nullptr, kPure,
     "Unpacks predicates from a byte of a word", packed("P=h")},
    {kFmulScaled, "FMUL.SCALE", kCompute, Unit::kFloat32, 1, &lanes::kFmulScaled, suffix::rounded,
     kPure | kSigns, "FP32 product, times a small power of two", alu("r=ff", fields::scaled)},
    {kFmnmxChosen, "FMNMX.P", kCompute, Unit::kInteger, 1, &lanes::kFmnmxChosen, suffix::min_max,
     kPure | kSigns, "FP32 minimum or maximum, as a predicate says", alu("r=ffp", fields::min_max_floats)},
    {kFset, "FSET", kCompute, Unit::kInteger, 1, &lanes::kFset, suffix::compare, kPure | kSigns,
     "Compares FP32, and gives a word", alu("r=ffp", fields::compare_floats)},
    {kHmnmx2Chosen, "HMNMX2.P", kCompute, Unit::kInteger, 1, &lanes::kHmnmx2Chosen, suffix::min_max, kPure,
     "Two FP16 or BF16 minima or maxima, as a predicate says", alu("r=hhp", fields::min_max_halves)},
    {kHset2, "HSET2", kCompute, Unit::kFloat16, 1, &lanes::kHset2, suffix::compare, kPure,
     "Compares two pairs of FP16 or BF16, and gives two halves", alu("r=hhp", fields::compare_halves)},
    {kDsetpMinMax, "DSETP.MNMX", kCompute, Unit::kFloat64, 1, &lanes::kDsetpMinMax, suffix::min_max,
     kPure | kSigns, "Tells which FP64 is the minimum or maximum", alu("pp=rfrf", fields::min_max_doubles)},
    {kF2fpMerge, "F2FP.MERGE", kCompute, Unit::kInteger, 1, &lanes::kF2fpMerge, suffix::convert, kPure,
     "Narrows floats to half a word, below another half", alu("r=ffr", fields::convert)},
    {kR2ur, "R2UR", kCompute, Unit::kInteger, 1, &lanes::kR2ur, suffix::number, kCollective,
     "Copies one lane's word to a uniform register", alu("rp=rrpp", fields::accumulate)},
    {kElect, "ELECT", kCompute, Unit::kInteger, 1, &lanes::kElect, nullptr, kCollective, "Picks one lane",
     alu("rp=")},
    {kBranchIf, "BRA.IF", Action::kBranch, Unit::kControl, 1, nullptr, suffix::branch, 0,
     "Jumps by a vote, or by whether the warp has diverged", alu("=ppr", fields::branch)},
    {kConverge, "BSYNC", Action::kConverge, Unit::kControl, 1, nullptr, nullptr, 0,
     "Waits for the lanes of the matching PUSH, and stays in any other", alu("=")},
    {kBreak, "BREAK", Action::kBreak, Unit::kControl, 1, nullptr, nullptr, 0,
     "Takes lanes out of a reconvergence point", alu("=ppr")},

    {kBmma, "BMMA", kCompute, Unit::kTensor, 1, &lanes::kBmma, suffix::bit_matrix, kCollective,
     "Matrix multiply-add of single bits", vector("rrrr=rrrrrrrrrr", fields::bit_matrix)},
    {kMbarrierInit, "SYNCS.INIT", Action::kMbarrier, Unit::kMemory, 1, nullptr, nullptr, 0,
     "Sets up an mbarrier", memory("=rrr", fields::mbarrier)},
    {kMbarrierInvalidate, "SYNCS.INVAL", Action::kMbarrier, Unit::kMemory, 1, nullptr, nullptr, 0,
     "Ends the use of an mbarrier", memory("=r", fields::mbarrier)},
    {kMbarrierUpdate, "SYNCS.UPDATE", Action::kMbarrier, Unit::kMemory, 1, nullptr, suffix::mbarrier, 0,
     "Arrives at an mbarrier, or changes its count of bytes", memory("rr=rr", fields::mbarrier)},
    {kMbarrierTest, "SYNCS.TEST", Action::kMbarrier, Unit::kMemory, 1, nullptr, suffix::suspends, 0,
     "Tells whether an mbarrier's phase is over", memory("p=rr", fields::mbarrier)},
    {kBulkCopy, "BLKCP", Action::kBulkCopy, Unit::kMemory, 1, nullptr, suffix::bulk, 0,
     "Copies, reduces or prefetches a run of bytes", vector("=rrrrr", fields::bulk)},
    {kTensorCopy, "TMACP", Action::kBulkCopy, Unit::kMemory, 1, nullptr, suffix::bulk, 0,
     "Copies, reduces or prefetches a box of a tensor", vector("=rrrrrrrrrr", fields::bulk)},
    {kStoreAsync, "STAS", Action::kStoreAsync, Unit::kMemory, 1, nullptr, nullptr, 0,
     "Stores or reduces in a block of the cluster, and tells its mbarrier",
     memory("=rrrrrr", fields::store_async)},
    {kClusterArrive, "CGABAR.ARRIVE", Action::kClusterArrive, Unit::kControl, 1, nullptr, nullptr, 0,
     "Arrives at the cluster's barrier", alu("=")},
    {kClusterWait, "CGABAR.WAIT", Action::kClusterWait, Unit::kControl, 1, nullptr, nullptr, 0,
     "Waits at the cluster's barrier", alu("=")},
    {kTriggerGrids, "PREEXIT", Action::kTriggerGrids, Unit::kControl, 1, nullptr, nullptr, 0,
     "Lets dependent grids start", alu("=")},
    {kAwaitGrids, "ACQBULK", Action::kAwaitGrids, Unit::kControl, 1, nullptr, nullptr, 0,
     "Waits for the grids on which this one depends", alu("=")},
    {kGmma, "GMMA", Action::kWarpgroup, Unit::kControl, 1, nullptr, suffix::warpgroup, 0,
     "Starts a matrix multiply-add of four warps", packed("=rrprrrrr", fields::warpgroup)},
    {kGmmaCommit, "GMMA.COMMIT", Action::kWarpgroup, Unit::kControl, 1, nullptr, nullptr, 0,
     "Closes a group of those", alu("=")},
    {kGmmaWait, "GMMA.WAIT", Action::kWarpgroup, Unit::kControl, 1, nullptr, suffix::number, 0,
     "Waits for groups of those", alu("=", fields::wait_copies)},
    {kSetRegisters, "SETMAXREG", Action::kWarpgroup, Unit::kControl, 1, nullptr, suffix::number, 0,
     "Gives registers to the block's pool, or takes some", alu("p=", fields::set_registers)},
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

bool host_has_avx512() {
#ifdef __x86_64__
  return host_has_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
         __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
         __builtin_cpu_supports("avx512cd");
#else
  return false;
#endif
}

}  // namespace

InlineVector<LaneFunction, 3> LaneCode::usable() const {
  static const bool has_avx2 = host_has_avx2(), has_avx512 = host_has_avx512();
  InlineVector<LaneFunction, 3> copies;
  copies.push_back(portable);
  if (has_avx2 && avx2 != nullptr) copies.push_back(avx2);
  if (has_avx512 && avx512 != nullptr) copies.push_back(avx512);
  return copies;
}

LaneFunction LaneCode::fastest() const {
  const auto copies = usable();
  return copies[copies.size() - 1];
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
