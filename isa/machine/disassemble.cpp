#include "isa/machine/disassemble.h"

#include <bit>
#include <fmt/core.h>

#include "isa/machine/instruction_table.h"

namespace heddle {
namespace {

constexpr const char* kSpecialNames[] = {"TID.X",   "TID.Y",   "TID.Z",  "CTAID.X", "CTAID.Y", "CTAID.Z",
                                         "LANEID",  "WARPID",  "SMID",   "EQMASK",  "LTMASK",  "LEMASK",
                                         "GTMASK",  "GEMASK",  "ZERO",   "SWINHI",  "CLOCKLO", "CLOCKHI",
                                         "TIMERLO", "TIMERHI", "VIRTID", "CGACTAID"};
constexpr const char* kReadings[] = {"",    ".H1_H0", ".H0_H0", ".H1_H1", ".B0",     ".B1",
                                     ".B2", ".B3",    ".NOT",   ".MINUS", ".MINUS2", ".SIGN"};
constexpr const char* kSpaceLetters[] = {"G", "S", "L", "", "C"};
constexpr const char* kAtomicOps[] = {".ADD", ".MIN", ".MAX", ".INC",  ".DEC",
                                      ".AND", ".OR",  ".XOR", ".EXCH", ".CAS"};
constexpr const char* kAtomicTypes[] = {"", ".S", ".F16", ".BF16", ".F32", ".F64"};
constexpr const char* kCachePolicies[] = {"", ".NC", ".EF", ".STRONG"};

template <class Enum, std::size_t Count>
const char* name_in(const char* const (&names)[Count], Enum value) {
  return static_cast<std::size_t>(value) < Count ? names[static_cast<std::size_t>(value)] : "?";
}

std::string access_suffix(const Access& access) {
  if (access.kind == AccessKind::kLoadMatrix || access.kind == AccessKind::kStoreMatrix) {
    return fmt::format("{}.{}", access.transpose ? ".T" : "", access.data_words());
  }
  std::string text = access.kind <= AccessKind::kReduce ? name_in(kSpaceLetters, access.space) : "";
  if (access.kind == AccessKind::kAtomic || access.kind == AccessKind::kReduce) {
    text.append(name_in(kAtomicOps, access.atomic_op)).append(name_in(kAtomicTypes, access.atomic_type));
  } else {
    text += name_in(kCachePolicies, access.cache);
  }
  if (access.reports_success) text += "T";
  if (access.copy_limit == CopyLimit::kZeroFill) text += ".ZFILL";
  if (access.bytes != 4)
    text += fmt::format(".{}{}", access.bytes > 4 ? "" : access.sign_extend ? "S" : "U", 8 * access.bytes);
  return text;
}

std::string row_name(std::uint32_t row, const Kernel& kernel, bool is_predicate) {
  const std::uint32_t first_uniform = kernel.registers + kernel.predicates;
  if (row >= first_uniform && row < kernel.rows())
    return is_predicate ? fmt::format("UP{}", kernel.rows() - 1 - row)
                        : fmt::format("UR{}", row - first_uniform);
  if (is_predicate) return fmt::format("P{}", row >= kernel.registers ? row - kernel.registers : row);
  return fmt::format("R{}", row);
}

std::string operand_text(const Operand& operand, const Kernel& kernel, bool is_float = false) {
  std::string text;
  switch (operand.kind) {
    case Operand::Kind::kNone:
      return "_";
    case Operand::Kind::kPredicate:
      return row_name(operand.value, kernel, true).insert(0, operand.negate ? "!" : "");
    case Operand::Kind::kPredicateSet:
      return fmt::format("PR.{:#x}", operand.value);
    case Operand::Kind::kRegister:
      text = row_name(operand.value, kernel, false);
      break;
    case Operand::Kind::kImmediate:
      text = is_float ? fmt::format("{}", std::bit_cast<float>(operand.value))
                      : fmt::format("{:#x}", operand.value);
      break;
    case Operand::Kind::kConstant:
      text = fmt::format("c[{:#x}]", operand.value);
      break;
    case Operand::Kind::kSpecial:
      text = fmt::format("SR_{}", name_in(kSpecialNames, operand.value));
      break;
  }
  return fmt::format("{0}{1}{2}{1}{3}", operand.negate ? "-" : "", operand.absolute ? "|" : "", text,
                     name_in(kReadings, operand.reading));
}

// "[R2:R3+0x10]", from the `words` sources at `next`, which it passes.
std::string address_text(const Operand*& next, const Operand* end, unsigned words, std::int64_t offset,
                         const Kernel& kernel) {
  std::string text = "[";
  for (unsigned word = 0; word < words && next != end; ++word)
    text.append(word == 0 ? "" : ":").append(operand_text(*next++, kernel));
  if (offset != 0) text += fmt::format("{:+#x}", offset);
  return text + "]";
}

}  // namespace

std::string mnemonic(const Instruction& instruction) {
  const Form& form = *instruction.form;
  std::string text = instruction.unit == Unit::kUniform ? "U" : "";
  const bool moves = form.opcode == Opcode::kMov || form.opcode == Opcode::kMovPair;
  const bool reads_constant =
      !instruction.sources.empty() && instruction.sources[0].kind == Operand::Kind::kConstant;
  if (moves && reads_constant && instruction.unit != Unit::kMove)
    return text + (form.opcode == Opcode::kMov ? "LDC" : "LDC.64");
  text += form.mnemonic;
  if (instruction.action == Action::kMemory) text += access_suffix(instruction.access);
  if (instruction.action == Action::kStoreAsync) text += access_suffix(instruction.access);
  if (form.suffix != nullptr) text += form.suffix(instruction.modifiers);
  return text;
}

std::string disassemble(const Instruction& instruction, const Kernel& kernel) {
  std::string text;
  if (instruction.guard.kind != Operand::Kind::kNone)
    text = fmt::format("@{} ", operand_text(instruction.guard, kernel));
  text += mnemonic(instruction);
  const char* separator = " ";
  const auto add = [&](const std::string& operand) {
    text.append(separator).append(operand);
    separator = ", ";
  };

  for (const Operand& result : instruction.results) add(operand_text(result, kernel));
  const Operand *next = instruction.sources.begin(), *end = instruction.sources.end();
  if (opcode_of(instruction) == Opcode::kGmma) add(fmt::format("R{}", instruction.target));
  if (instruction.action == Action::kMemory || instruction.action == Action::kMbarrier ||
      instruction.action == Action::kStoreAsync) {
    const Access& access = instruction.access;
    std::string address = address_text(next, end, access.address_words(), access.offset, kernel);
    if (access.addressing == Addressing::kIndexed && next != end)
      address.insert(1, operand_text(*--end, kernel) + "+");
    add(access.addressing == Addressing::kInBank ? "c" + address : address);
    if (access.kind == AccessKind::kCopyAsync) add(address_text(next, end, 1, access.shared_offset, kernel));
  }
  const Opcode opcode = opcode_of(instruction);
  for (; next != end; ++next) {
    const bool is_predicate = opcode == Opcode::kFsetp && next + 1 == end;
    add(operand_text(*next, kernel, opcode >= Opcode::kFadd && opcode <= Opcode::kFsqrt && !is_predicate));
  }
  if (has_target(instruction)) add(std::to_string(static_cast<std::int32_t>(instruction.target)));
  return text;
}

}  // namespace heddle
