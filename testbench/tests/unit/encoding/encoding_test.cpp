#include "isa/machine/encoding.h"

#include <gmock/gmock.h>
#include <stdexcept>

#include "isa/machine/disassemble.h"
#include "systemc/config/gpu_config.h"
#include "testbench/tests/unit/encoding/recorded_code.h"

namespace heddle::test {
namespace {

constexpr RegisterCounts kCounts{.registers = 10, .predicates = 3, .uniform_registers = 5};

Operand general(std::uint32_t index) { return {.kind = Operand::Kind::kRegister, .value = index}; }
Operand predicate(std::uint32_t index, bool negate = false) {
  return {.kind = Operand::Kind::kPredicate, .negate = negate, .value = kCounts.registers + index};
}
Operand uniform(std::uint32_t index) { return general(kCounts.registers + kCounts.predicates + index); }
Operand number(std::uint32_t value) { return {.kind = Operand::Kind::kImmediate, .value = value}; }
Operand bank_word(std::uint32_t offset) { return {.kind = Operand::Kind::kConstant, .value = offset}; }

Instruction with_operands(Instruction instruction, std::initializer_list<Operand> results,
                          std::initializer_list<Operand> sources) {
  instruction.results = results;
  instruction.sources = sources;
  return instruction;
}

Instruction multiply_add(Operand a, Operand b, Operand c) {
  return with_operands(make_instruction(Opcode::kImad), {general(0)}, {a, b, c});
}

// A word from the lowest bit and the value of each field, as docs/encoding.md gives them.
InstructionWord word_of(std::initializer_list<std::pair<unsigned, std::uint32_t>> fields) {
  InstructionWord word;
  for (const auto& [first, value] : fields) {
    if (first < 64) word.low |= std::uint64_t{value} << first;
    if (first > 32) word.high |= first < 64 ? value >> (64 - first) : std::uint64_t{value} << (first - 64);
  }
  return word;
}

void expect_word(const Instruction& instruction, InstructionWord word) {
  EXPECT_EQ(encode_instruction(instruction, kCounts), word);
  EXPECT_EQ(decode_instruction(word, kCounts), instruction);
}

TEST(Encoding, ArithmeticLiesWhereTheManualSays) {
  Instruction fma =
      with_operands(make_instruction(Opcode::kFfma, encode(FloatMode{Rounding::kUp, false, true})),
                    {general(7)}, {uniform(4), number(0x3fc0'0000), general(9)});
  fma.sources[2].negate = true;
  fma.guard = predicate(2, true);
  fma.control = 0x15'5555;
  expect_word(fma, word_of({{0, 35},
                            {8, 32 + 2},
                            {14, 7},
                            {23, 256 + 4},
                            {32, 320},
                            {41, 9},
                            {66, 1},
                            {71, 1},
                            {73, 3},
                            {75, 0x3fc0'0000},
                            {107, 0x15'5555}}));
}

TEST(Encoding, ALoadLiesWhereTheManualSays) {
  const Access access{.space = Space::kShared, .bytes = 8, .offset = -16};
  expect_word(with_operands(make_access(access), {general(5), general(2)}, {uniform(1)}),
              word_of({{0, 73}, {8, 31}, {14, 256 + 1}, {32, 5}, {41, 2}, {69, 3}, {72, 1}, {75, -16U}}));
}

TEST(Encoding, ALiteralAddressTakesThePlaceOfTheOffset) {
  expect_word(
      with_operands(make_access({.space = Space::kConstant}), {uniform(0)}, {number(0xf000'0000), number(0)}),
      word_of({{0, 73}, {8, 31}, {14, 320}, {23, 255}, {32, 256}, {69, 2}, {72, 4}, {75, 0xf000'0000}}));
}

TEST(Encoding, SmallIntegersAndConstantsLieWhereTheManualSays) {
  expect_word(multiply_add(bank_word(0xfffc), number(-64U), bank_word(8)),
              word_of({{0, 9}, {8, 31}, {23, 322}, {32, 384}, {41, 323}, {75, 0xfffc}, {91, 8}}));
}

TEST(Encoding, BlankMemoryIsIllegal) {
  constexpr RegisterCounts kMost{255, 16, 63};
  EXPECT_FALSE(decode_instruction({}, kMost));
  EXPECT_FALSE(decode_instruction({~std::uint64_t{0}, ~std::uint64_t{0}}, kMost));
}

TEST(Encoding, ReachesTheLastRegisterOfEachClass) {
  constexpr RegisterCounts kMost{255, 16, 63};
  Instruction last = multiply_add(general(254), general(255 + 16 + 62), number(0));
  last.guard = {.kind = Operand::Kind::kPredicate, .value = 255 + 15};
  EXPECT_EQ(decode_instruction(encode_instruction(last, kMost), kMost), last);
}

TEST(Encoding, NamesRegistersByClassAndRefusesThoseBeyondTheCounts) {
  Instruction instruction = multiply_add(general(9), uniform(4), number(0));
  instruction.guard = predicate(2);
  const InstructionWord word = encode_instruction(instruction, kCounts);
  const Instruction moved = decode_instruction(word, {20, 6, 5}).value();
  EXPECT_EQ(moved.guard.value, 22U);
  EXPECT_EQ(moved.sources[1].value, 30U);
  EXPECT_FALSE(decode_instruction(word, {9, 3, 5}));
  EXPECT_FALSE(decode_instruction(word, {10, 2, 5}));
  EXPECT_FALSE(decode_instruction(word, {10, 3, 4}));
}

TEST(Encoding, RefusesASourceWithoutRoomAndSaysWhich) {
  const std::pair<Instruction, unsigned> cases[] = {
      {multiply_add(number(1000), general(1), number(1001)), 2},
      {multiply_add(number(1000), bank_word(0), general(1)), 1},
      {multiply_add(bank_word(0), bank_word(4), bank_word(8)), 2},
      {with_operands(make_access({.space = Space::kShared, .offset = 4}), {general(0)}, {number(64)}), 0}};
  for (const auto& [instruction, source] : cases) {
    EXPECT_THROW(encode_instruction(instruction, kCounts), std::logic_error);
    EXPECT_EQ(source_without_room(instruction, kCounts), source);
  }
  EXPECT_EQ(source_without_room(multiply_add(number(1000), number(63), number(1000)), kCounts), std::nullopt);
}

TEST(Encoding, RefusesWhatItWouldOtherwiseChange) {
  const Instruction fine = multiply_add(general(1), general(2), general(3));
  std::vector<Instruction> wrong(5, fine);
  wrong[0].control = 1U << kControlBits;
  wrong[1].modifiers = 1;
  wrong[2].sources[0].negate = true;
  wrong[3].sources.pop_back();
  wrong[4].unit = Unit::kTensor;
  EXPECT_NO_THROW(encode_instruction(fine, kCounts));
  for (const Instruction& instruction : wrong)
    EXPECT_THROW(encode_instruction(instruction, kCounts), std::logic_error);
}

class RecordedCode : public testing::TestWithParam<std::string> {};

TEST_P(RecordedCode, SurvivesTheRoundTrip) {
  std::size_t instructions = 0;
  for_each_recorded_kernel(GetParam(), [&](const Kernel& kernel) {
    const RegisterCounts counts = register_counts(kernel);
    for (Instruction instruction : kernel.code) {
      instruction.origin = 0;
      instruction.control = ++instructions * 2654435761U % (1U << kControlBits);
      ASSERT_EQ(decode_instruction(encode_instruction(instruction, counts), counts), instruction)
          << kernel.ptx_file << ": " << disassemble(instruction, kernel);
    }
  });
  EXPECT_GT(instructions, 100'000U);
}

INSTANTIATE_TEST_SUITE_P(Presets, RecordedCode, testing::ValuesIn(preset_names()),
                         [](const auto& preset) { return preset.param; });

}  // namespace
}  // namespace heddle::test
