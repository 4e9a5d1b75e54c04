// Users corrupt code in memory. Whatever a word becomes, it is refused, or it runs to a result or a fault.

#include <gmock/gmock.h>
#include <map>
#include <random>
#include <vector>

#include "isa/machine/path_table.h"
#include "testbench/tests/fuzz/word_program.h"
#include "testbench/tests/unit/encoding/recorded_code.h"

namespace heddle::test {
namespace {

constexpr unsigned kWordBits = 8 * kInstructionBytes;

Operand row(std::uint32_t index) { return {.kind = Operand::Kind::kRegister, .value = index}; }

InstructionWord flipped(InstructionWord word, unsigned position) {
  (position < 64 ? word.low : word.high) ^= std::uint64_t{1} << position % 64;
  return word;
}

std::optional<Instruction> decoded(InstructionWord word) {
  return decode_instruction(word, kWordProgramCounts);
}

// The first use of each opcode, on the newest and the oldest GPU.
std::vector<InstructionWord> find_real_words() {
  std::map<Opcode, InstructionWord> first_uses;
  for (const char* preset : {"h100", "g80"}) {
    for_each_recorded_kernel(preset, [&](const Kernel& kernel) {
      for (const Instruction& instruction : kernel.code) {
        if (first_uses.contains(opcode_of(instruction))) continue;
        const InstructionWord word = encode_instruction(instruction, register_counts(kernel));
        if (decoded(word)) first_uses[opcode_of(instruction)] = word;
      }
    });
  }
  // No recorded PTX has an indexed branch or a texture.
  Instruction indexed = make_instruction(Opcode::kBranchIndirect),
              sample = make_instruction(Opcode::kTexture);
  indexed.sources = {row(0)};
  sample.sources = {row(0), row(1), row(2)};
  sample.results = {row(3), row(4), row(5), row(6)};
  for (const Instruction& instruction : {indexed, sample})
    first_uses[opcode_of(instruction)] = encode_instruction(instruction, kWordProgramCounts);
  // Nor has it the opcodes of NVIDIA's code, or all of Hopper's. Any legal word serves for them.
  std::mt19937_64 random(4);
  for (auto opcode = static_cast<unsigned>(kFirstSassOpcode); opcode < kOpcodeCount; ++opcode) {
    if (first_uses.contains(static_cast<Opcode>(opcode))) continue;
    constexpr std::uint64_t kNoGuard = 31 << 8;
    InstructionWord word{kNoGuard | (opcode + 1), 0};
    while (!decoded(word)) {
      word = {kNoGuard | (opcode + 1), 0};
      for (unsigned flips = random() % 6; flips > 0; --flips) word = flipped(word, 14 + random() % 61);
    }
    first_uses[static_cast<Opcode>(opcode)] = word;
  }
  std::vector<InstructionWord> words;
  words.reserve(first_uses.size());
  for (const auto& [opcode, word] : first_uses) words.push_back(word);
  return words;
}

const std::vector<InstructionWord>& real_words() {
  static const std::vector<InstructionWord> kWords = find_real_words();
  return kWords;
}

// Nearly every random word is illegal, so this tries random flips and keeps those that leave it legal.
InstructionWord wander(InstructionWord word, unsigned flips, std::mt19937& random) {
  constexpr unsigned kOpcodeBits = 8;
  while (flips-- > 0) {
    const InstructionWord next =
        flipped(word, kOpcodeBits + random() % (kWordBits - kOpcodeBits - kControlBits));
    if (decoded(next)) word = next;
  }
  return word;
}

TEST(Corruption, OneFlippedBitGivesAnIllegalWordOrAnotherInstructionThatRuns) {
  const std::vector<InstructionWord>& words = real_words();
  ASSERT_EQ(words.size(), kOpcodeCount);
  unsigned finished = 0;
  for (const InstructionWord word : words) {
    for (unsigned position = 0; position < kWordBits; ++position) {
      const InstructionWord changed = flipped(word, position);
      const std::optional<Instruction> instruction = decoded(changed);
      // DFMA has several ways to say where its three pairs of registers lie.
      if (instruction && opcode_of(*instruction) != Opcode::kDfma) {
        EXPECT_NE(instruction, decoded(word)) << instruction->form->mnemonic << ", bit " << position;
      }
      if (position < kWordBits - kControlBits) finished += run_word_program({&changed, 1});
    }
  }
  EXPECT_GT(finished, 30'000U);
}

TEST(Corruption, RandomWordsAreRefusedOrRun) {
  std::mt19937_64 random(1);
  unsigned legal = 0;
  for (unsigned round = 0; round < 200'000; ++round) {
    // Sparse ones, since a word with many ones is all but never legal.
    InstructionWord word{random(), random()};
    for (unsigned thinning = 0; thinning < round % 6; ++thinning)
      word = {word.low & random(), word.high & random()};
    word.low |= random() % 256;
    if (decoded(word) && ++legal <= 2000) run_word_program({&word, 1});
  }
  EXPECT_GT(legal, 2000U);
}

TEST(Corruption, HeavilyChangedWordsRun) {
  std::mt19937 random(2);
  unsigned finished = 0;
  for (InstructionWord word : real_words()) {
    for (unsigned round = 0; round < 30; ++round) {
      word = wander(word, 60, random);
      finished += run_word_program({&word, 1});
    }
  }
  EXPECT_GT(finished, 20'000U);
}

TEST(Corruption, AGenericFloatAtomicFaultsInSharedMemory) {
  const auto runs_that_finish = [](AtomicType type) {
    Instruction add = make_access({.kind = AccessKind::kReduce,
                                   .space = Space::kGeneric,
                                   .synchronizing = true,
                                   .atomic_type = type,
                                   .cache = CachePolicy::kBypassL1});
    add.sources = {row(0), row(1), row(2)};
    const InstructionWord word = encode_instruction(add, kWordProgramCounts);
    return run_word_program({&word, 1});
  };
  // In each way of diverging: with global addresses, and for the integer also with shared ones.
  EXPECT_EQ(runs_that_finish(AtomicType::kUnsigned), 4U);
  EXPECT_EQ(runs_that_finish(AtomicType::kF32), 2U);
}

TEST(Corruption, ControlInstructionsRunInAnyOrder) {
  std::vector<InstructionWord> controls = real_words();
  std::erase_if(controls, [](InstructionWord word) {
    const Action action = decoded(word)->action;
    return !redirects(action) && action != Action::kPush;
  });
  std::mt19937 random(3);
  unsigned finished = 0;
  for (unsigned round = 0; round < 400; ++round) {
    std::vector<InstructionWord> program(2 + random() % 12);
    for (InstructionWord& word : program)
      word = wander(controls[random() % controls.size()], random() % 200, random);
    finished += run_word_program(program);
  }
  EXPECT_GT(finished, 400U);
}

}  // namespace
}  // namespace heddle::test
