// The instruction table, the lane functions, atomics and the disassembler. The H100's own values are checked
// by the recordings and the sweep; these tests take theirs from the host and from the PTX manual.

#include <bit>
#include <cfenv>
#include <cmath>
#include <gtest/gtest.h>
#include <numbers>
#include <set>

#include "isa/machine/atomics.h"
#include "isa/machine/disassemble.h"
#include "isa/machine/float_environment.h"
#include "isa/machine/instruction_table.h"
#include "testbench/tests/unit/instructions/random_rows.h"

namespace heddle {
namespace {

using enum Opcode;
using Modifiers = std::vector<std::uint32_t>;

// The first result of an instruction whose lanes all hold the same words.
std::uint32_t compute(Opcode opcode, std::uint32_t modifiers, std::initializer_list<std::uint32_t> words) {
  Row sources[kMaxSources]{}, results[kMaxResults];
  for (unsigned index = 0; index < words.size(); ++index) sources[index].fill(words.begin()[index]);
  make_instruction(opcode, modifiers).function(sources, results, modifiers, kAllLanes);
  return results[0][0];
}

float approximate(SfuFunction function, float operand) {
  return std::bit_cast<float>(
      compute(kMufu, encode(SfuMode{function}), {std::bit_cast<std::uint32_t>(operand)}));
}

TEST(InstructionTable, EveryRowIsComplete) {
  std::set<std::string_view> mnemonics;
  for (const Form& form : instruction_table()) {
    EXPECT_TRUE(mnemonics.insert(form.mnemonic).second) << form.mnemonic;
    EXPECT_EQ(make_instruction(form.opcode).function != nullptr, form.action == Action::kCompute)
        << form.mnemonic;
    EXPECT_FALSE(form.is(Form::kPure) && form.is(Form::kCollective)) << form.mnemonic;
    EXPECT_FALSE(form.meaning.empty()) << form.mnemonic;
  }
}

TEST(InstructionTable, OnlyConstantLoadsGoToTheConstantCache) {
  EXPECT_EQ(make_access({.space = Space::kConstant}).unit, Unit::kConstant);
  EXPECT_EQ(make_access({.space = Space::kShared}).unit, Unit::kMemory);
  EXPECT_EQ(opcode_of(make_access({.kind = AccessKind::kPrefetch})), kPrefetch);
}

Modifiers conversions(std::initializer_list<Number> targets, std::initializer_list<Number> origins) {
  Modifiers all;
  for (const Number to : targets) {
    for (const Number from : origins) {
      for (const Rounding rounding :
           {Rounding::kNearestEven, Rounding::kZero, Rounding::kDown, Rounding::kUp})
        all.push_back(encode(ConvertMode{to, from, rounding}));
    }
  }
  return all;
}

// Modifiers that take each path through an opcode's lane function.
Modifiers modifiers_for(Opcode opcode) {
  using enum Number;
  switch (opcode) {
    case kLop3:
    case kPlop3:
      return {0xc0, 0x3c, 0xe8, 0x1b};
    case kShf:
    case kHfma2:
      return {0, 1, 2, 3, 4, 7, 9, 21, 23, 48, 64};
    case kShfl:
    case kPrmt:
      return {0, 1, 2, 3};
    case kVote:
      return {0, 1, 2};
    case kLea:
    case kLeaHi:
      return {0, 3, 31, 0x102};
    case kMufu:
      return {
          0, 1, 2, 3, 4, 5, 6, 7, encode(SfuMode{.type = kF64}), encode(SfuMode{SfuFunction::kEx2, kF16})};
    case kFmnmx:
      return {0, 0x100, 0x600, 0x900};
    case kIsetp:
    case kIsetpEx:
    case kFsetp:
    case kDsetp:
      return {encode(CompareMode{Compare::kLe, Combine::kAnd, kS32}),
              encode(CompareMode{Compare::kNeu, Combine::kXor, kU32, true})};
    case kFadd:
    case kFmul:
    case kFfma:
    case kDadd:
    case kDmul:
    case kDfma:
      return {0, 1, 2, 3, 0x100, 0x102, 0x10000};
    case kI2f:
    case kI2fp:
      return conversions({kF32, kF64, kF16}, {kS32, kU32, kS64});
    case kF2i:
      return conversions({kS32, kU32, kS64}, {kF32, kF64});
    case kF2f:
      return conversions({kF32, kF64}, {kF32, kF64});
    case kFrnd:
      return conversions({kF32}, {kF32});
    case kF2fp:
      return conversions({kF16, kBf16, kTf32}, {kF32});
    case kHwiden:
      return {encode(ConvertMode{kF32, kF16}), encode(ConvertMode{kF16, kE4m3})};
    default:
      return {0, 1, 0x100, 0x10101};
  }
}

TEST(LaneFunctions, ThePortableAndVectorizedCopiesGiveTheSameBits) {
  RandomOperands random;
  unsigned compared = 0;
  for (const Form& form : instruction_table()) {
    if (form.code == nullptr || form.code->fastest() == form.code->portable) continue;
    for (const std::uint32_t modifiers : modifiers_for(form.opcode)) {
      for (unsigned trial = 0; trial < 50; ++trial, ++compared) {
        Row sources[kMaxSources], portable[kMaxResults]{};
        for (Row& row : sources) row = random.row();
        const auto active = static_cast<LaneMask>(random.value(32));
        form.code->portable(sources, portable, modifiers, active);
        const auto copies = form.code->usable();
        for (unsigned copy = 1; copy < copies.size(); ++copy) {
          Row vectorized[kMaxResults]{};
          copies[copy](sources, vectorized, modifiers, active);
          ASSERT_TRUE(std::ranges::equal(portable, vectorized))
              << mnemonic(make_instruction(form.opcode, modifiers)) << ", copy " << copy;
        }
      }
    }
  }
  if (compared == 0) GTEST_SKIP() << "this processor or build has only the portable functions";
}

TEST(LaneFunctions, TheEnvironmentHidesTheCallersRoundingAndGivesItBack) {
  std::fesetround(FE_UPWARD);
  {
    const FloatEnvironment environment;
    EXPECT_EQ(compute(kFadd, 0, {0x3f80'0000, 0x3080'0000}), 0x3f80'0000U);  // 1 + 2^-30
  }
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
}

// The bounds are the PTX manual's.
TEST(LaneFunctions, ApproximationsStayWithinTheirDocumentedErrors) {
  for (float x = 0x1p-20F; x < 0x1p20F; x *= 1.003F) {
    const double exact = x;
    EXPECT_NEAR(approximate(SfuFunction::kRcp, x) * exact, 1, 0x1p-23) << x;
    EXPECT_NEAR(approximate(SfuFunction::kRsq, x) * std::sqrt(exact), 1, std::exp2(-22.9)) << x;
    EXPECT_NEAR(approximate(SfuFunction::kSqrt, x) / std::sqrt(exact), 1, 0x1p-23) << x;
    EXPECT_NEAR(approximate(SfuFunction::kLg2, x), std::log2(exact),
                0x1p-22 * std::max(1.0, std::fabs(std::log2(exact))))
        << x;
    EXPECT_NEAR(approximate(SfuFunction::kTanh, x) / std::tanh(exact), 1, 0x1p-11) << x;
    if (x > 100) continue;
    EXPECT_NEAR(approximate(SfuFunction::kEx2, -x) / std::exp2(-exact), 1, 0x1p-22) << x;
    EXPECT_NEAR(approximate(SfuFunction::kSin, x), std::sin(2 * std::numbers::pi * exact), std::exp2(-20.5))
        << x;
    EXPECT_NEAR(approximate(SfuFunction::kCos, x), std::cos(2 * std::numbers::pi * exact), std::exp2(-20.5))
        << x;
  }
}

TEST(Atomics, CountersWrapAtTheirOperand) {
  const auto apply = [](AtomicOp op, std::uint64_t old) {
    return apply_atomic(op, AtomicType::kUnsigned, 4, old, 5, 0);
  };
  EXPECT_EQ(apply(AtomicOp::kIncrement, 4), 5U);
  EXPECT_EQ(apply(AtomicOp::kIncrement, 5), 0U);
  EXPECT_EQ(apply(AtomicOp::kDecrement, 5), 4U);
  EXPECT_EQ(apply(AtomicOp::kDecrement, 0), 5U);
  EXPECT_EQ(apply(AtomicOp::kDecrement, 6), 5U);
}

TEST(Atomics, OnlyTheElementsOwnBytesCount) {
  EXPECT_EQ(apply_atomic(AtomicOp::kMin, AtomicType::kSigned, 4, 0xffff'ffff, 1, 0), 0xffff'ffffU);
  EXPECT_EQ(apply_atomic(AtomicOp::kMin, AtomicType::kSigned, 8, 0xffff'ffff, 1, 0), 1U);
  EXPECT_EQ(apply_atomic(AtomicOp::kAdd, AtomicType::kUnsigned, 4, 0xffff'ffff, 2, 0), 1U);
  EXPECT_EQ(apply_atomic(AtomicOp::kCompareAndSwap, AtomicType::kUnsigned, 2, 7, 9, 0x1'0007), 9U);
}

TEST(Atomics, SumsOfFloatsFlushSubnormalsAndSumsOfHalvesDoNot) {
  EXPECT_EQ(apply_atomic(AtomicOp::kAdd, AtomicType::kF32, 4, 1, 1, 0), 0U);
  EXPECT_EQ(apply_atomic(AtomicOp::kAdd, AtomicType::kF16, 2, 1, 1, 0), 2U);
}

TEST(Disassembler, NamesGuardsModifiersAndEachKindOfOperand) {
  const Kernel kernel{.registers = 8, .predicates = 2, .uniform_registers = 2};
  const auto row = [](std::uint32_t number) {
    return Operand{.kind = Operand::Kind::kRegister, .value = number};
  };
  Instruction fma = make_instruction(kFfma, encode(FloatMode{.flush = true}));
  fma.guard = {.kind = Operand::Kind::kPredicate, .negate = true, .value = 9};
  fma.results = {row(4)};
  fma.sources = {{.kind = Operand::Kind::kRegister, .absolute = true, .negate = true, .value = 2},
                 {.kind = Operand::Kind::kConstant, .value = 0x210},
                 {.kind = Operand::Kind::kImmediate, .value = 0x3f00'0000}};
  EXPECT_EQ(disassemble(fma, kernel), "@!P1 FFMA.FTZ R4, -|R2|, c[0x210], 0.5");

  Instruction load = make_access({.bytes = 8, .cache = CachePolicy::kReadOnly, .offset = -16});
  load.results = {row(0), row(1)};
  load.sources = {row(10), row(11)};
  EXPECT_EQ(disassemble(load, kernel), "LDG.NC.64 R0, R1, [UR0:UR1-0x10]");
}

}  // namespace
}  // namespace heddle
