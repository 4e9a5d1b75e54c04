#include "testbench/tests/fuzz/word_program.h"

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>
#include <vector>

#include "isa/machine/disassemble.h"
#include "isa/machine/texture.h"
#include "isa/reference/interpreter.h"

namespace heddle::test {
namespace {

constexpr std::uint32_t kThreads = 48, kBytesPerThread = 16, kBufferBytes = 4096;
constexpr std::uint32_t kScramble = 0x9e37'79b9;
constexpr std::uint64_t kMaxInstructions = 500;
constexpr unsigned kFinalExits = 3;  // lanes that join another path's collective skip two instructions

// Each even register starts as `base` plus the thread's index times `stride`, and each odd one as the high
// word of `base`. If `mixed`, each then changes in its own way.
struct Filling {
  std::uint64_t base = 0;
  std::uint32_t stride = kBytesPerThread;
  bool mixed = false;
};

Operand register_row(std::uint32_t row) { return {.kind = Operand::Kind::kRegister, .value = row}; }
Operand literal(std::uint64_t value) {
  return {.kind = Operand::Kind::kImmediate, .value = static_cast<std::uint32_t>(value)};
}

std::vector<Instruction> fill_registers(Filling filling) {
  std::vector<Instruction> code;
  const auto append = [&](Opcode opcode, std::uint32_t modifiers, std::initializer_list<Operand> results,
                          std::initializer_list<Operand> sources) {
    Instruction& instruction = code.emplace_back(make_instruction(opcode, modifiers));
    instruction.results = results;
    instruction.sources = sources;
  };
  const auto [registers, predicates, uniform_registers] = kWordProgramCounts;
  const Operand thread = register_row(0);
  append(Opcode::kS2r, 0, {thread}, {{.kind = Operand::Kind::kSpecial}});
  for (std::uint32_t row = registers + predicates + uniform_registers; row-- > 0;) {
    if (row - registers < predicates) {
      append(Opcode::kLop3, kTruthA & kTruthB, {{}, {.kind = Operand::Kind::kPredicate, .value = row}},
             {thread, literal(5 * (row - registers) + 1), literal(0)});
      continue;
    }
    const std::uint32_t salt = filling.mixed ? kScramble * (row + 1) : 0;
    append(Opcode::kImad, 0, {register_row(row)},
           {thread, literal((row % 2 == 0 ? filling.stride : 0) + salt),
            literal((row % 2 == 0 ? filling.base : filling.base >> 32) + salt)});
  }
  return code;
}

std::uint64_t add_texture(GlobalMemory& memory, std::uint64_t texels) {
  const TextureDescriptor texture{.width = 4,
                                  .height = 4,
                                  .depth = 12,
                                  .address = texels,
                                  .row_pitch = 64,
                                  .channels = 2,
                                  .linear = true};
  const std::uint64_t handle =
      memory.allocate({.name = "texture", .bytes = sizeof texture, .internal = true}).address;
  memory.write(handle, std::as_bytes(std::span(&texture, 1)));
  return handle;
}

std::vector<Instruction> legal_instructions(std::span<const InstructionWord> words, const Kernel& kernel) {
  std::vector<Instruction> instructions;
  for (const InstructionWord word : words) {
    const std::optional<Instruction> instruction = decode_instruction(word, kWordProgramCounts);
    if (!instruction) continue;
    const std::string text = disassemble(*instruction, kernel);
    if (text.find('?') != std::string::npos) throw std::logic_error("a modifier has no name: " + text);
    if (decode_instruction(encode_instruction(*instruction, kWordProgramCounts), kWordProgramCounts) !=
        instruction)
      throw std::logic_error("encoding changed " + text);
    instructions.push_back(*instruction);
  }
  return instructions;
}

// Whether a constant lies in the bank is for fetch to find out, so the bank covers all that the code names.
std::uint32_t constant_words(std::span<const Instruction> code) {
  std::uint32_t words = kBankBytes / 4;
  for (const Instruction& instruction : code) {
    for (const Operand& source : instruction.sources) {
      if (source.kind == Operand::Kind::kConstant) words = std::max(words, source.value / 4 + 1);
    }
  }
  return words;
}

}  // namespace

unsigned run_word_program(std::span<const InstructionWord> words) {
  const auto kernel =
      std::make_shared<Kernel>(Kernel{.name = "words",
                                      .origins = {{}},
                                      .registers = kWordProgramCounts.registers,
                                      .predicates = kWordProgramCounts.predicates,
                                      .uniform_registers = kWordProgramCounts.uniform_registers,
                                      .shared_bytes = kBufferBytes,
                                      .local_bytes = kThreads * kBytesPerThread});
  const std::vector<Instruction> body = legal_instructions(words, *kernel);
  if (body.empty()) return 0;
  GlobalMemory memory;
  const std::uint64_t buffer = memory.allocate({.name = "buffer", .bytes = kBufferBytes}).address;
  const Launch launch{.kernel = kernel,
                      .block = {kThreads},
                      .constant_bank = std::vector<std::uint32_t>(constant_words(body), kScramble)};
  const std::array<Filling, 6> fillings = {{{.base = buffer},
                                            {.base = std::uint64_t{kSharedWindow} << 32},
                                            {.base = std::uint64_t{kLocalWindow} << 32},
                                            {.base = add_texture(memory, buffer), .stride = 0},
                                            {.stride = 1},
                                            {.mixed = true}}};
  unsigned finished = 0;
  for (const Filling filling : fillings) {
    std::vector<Instruction>& code = kernel->code;
    code = fill_registers(filling);
    const std::size_t start = code.size();
    code.insert(code.end(), body.begin(), body.end());
    // Whether a target lies in the code is for fetch to find out, and the reference does not fetch.
    for (std::size_t pc = start; pc < code.size(); ++pc) {
      if (code[pc].action == Action::kWarpgroup) continue;  // its target is a register
      code[pc].target = start + code[pc].target % (body.size() + 1);
    }
    code.insert(code.end(), kFinalExits, make_instruction(Opcode::kExit));
    for (const Divergence divergence : {Divergence::kLockstep, Divergence::kIndependent}) {
      try {
        run_reference(launch, memory, {.divergence = divergence, .max_cycles = kMaxInstructions});
        ++finished;
      } catch (const KernelError&) {
        continue;
      }
    }
  }
  return finished;
}

}  // namespace heddle::test
