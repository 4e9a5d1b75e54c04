#include "isa/machine/operand_coder.h"

namespace heddle {
namespace {

using Kind = Operand::Kind;

constexpr unsigned kNarrowFieldBits = 8;
constexpr std::uint32_t kSmallIntegerBias = 64, kMaxBanks = 17;

// Each half of the wide field is a byte offset, whose lowest two bits are zero.
constexpr BitField constant_field(unsigned half) { return {kWideField.first + 16 * half + 2, 14}; }

Operand integer_operand(std::uint32_t value) { return {.kind = Kind::kImmediate, .value = value}; }

}  // namespace

bool OperandCoder::is_narrow(Operand source) const {
  return source.kind == Kind::kRegister ? source.value < counts_.registers
                                        : source.kind == Kind::kImmediate && source.value == 0;
}

std::uint32_t OperandCoder::register_code(Operand operand, BitField field) const {
  using namespace operand_code;
  if (operand.kind != Kind::kRegister) return kZero;
  if (operand.value < counts_.registers) return std::min(operand.value, kZero);
  const std::uint32_t index = operand.value - counts_.registers - counts_.predicates;
  return field.bits > kNarrowFieldBits && index < kUniformRegisters ? kFirstUniform + index : kZero;
}

std::uint32_t OperandCoder::source_code(Operand operand, BitField field) const {
  using namespace operand_code;
  if (field.bits == kNarrowFieldBits) return register_code(operand, field);
  if (operand.kind == Kind::kImmediate && operand.value != 0) {
    const std::uint32_t biased = operand.value + kSmallIntegerBias;
    if (biased < 2 * kSmallIntegerBias) return kMinus64 + biased;
    if (wide_ == Wide::kFree || wide_ == Wide::kLiteral) return kLiteral;
  } else if (operand.kind == Kind::kConstant && operand.value >= kBankBytes) {
    if (wide_ == Wide::kFree || wide_ == Wide::kFar) return kFarConstant + (wide_ == Wide::kFar);
  } else if (operand.kind == Kind::kConstant) {
    if (wide_ == Wide::kFree) return kFirstConstant;
    if (wide_ == Wide::kConstants) return kFirstConstant + (operand.value != first_constant_);
  }
  return register_code(operand, field);
}

Operand OperandCoder::register_named(std::uint32_t code) {
  using namespace operand_code;
  if (code < kZero) {
    word_.require(code < counts_.registers);
    return {.kind = Kind::kRegister, .value = code};
  }
  const std::uint32_t index = code - kFirstUniform;
  word_.require(index < std::min(counts_.uniform_registers, kUniformRegisters));
  return {.kind = Kind::kRegister, .value = counts_.registers + counts_.predicates + index};
}

void OperandCoder::use_wide_field(Wide use) {
  word_.require(wide_ == Wide::kFree || wide_ == use);
  wide_ = use;
}

Operand OperandCoder::constant(unsigned half, Operand given) {
  const std::uint32_t offset = 4 * word_.shared_field(constant_field(half), given.value / 4);
  if (half == 0) first_constant_ = offset;
  return {.kind = Kind::kConstant, .value = offset};
}

Operand OperandCoder::source(BitField field, Operand given) {
  using namespace operand_code;
  const std::uint32_t code = word_.field(field, source_code(given, field));
  if (code == kZero) return integer_operand(0);
  if (code >= kMinus64) return integer_operand(code - kMinus64 - kSmallIntegerBias);
  if (code == kLiteral) {
    use_wide_field(Wide::kLiteral);
    return integer_operand(word_.shared_field(kWideField, given.value));
  }
  if (code - kFarConstant < kMaxConstantWords) {
    word_.require(wide_ == (code == kFarConstant ? Wide::kFree : Wide::kFar));
    wide_ = Wide::kFar;
    const std::uint32_t first = word_.shared_field(kWideField, given.value);
    word_.require(first % 4 == 0 && first - kBankBytes < kMaxBanks * kBankBytes);
    return {.kind = Kind::kConstant, .value = first + 4 * (code - kFarConstant)};
  }
  if (code - kFirstConstant >= kMaxConstantWords) return register_named(code);
  word_.require(code == kFirstConstant || wide_ == Wide::kConstants);
  use_wide_field(Wide::kConstants);
  return constant(code - kFirstConstant, given);
}

Operand OperandCoder::result(BitField field, Operand given) {
  const std::uint32_t code = word_.field(field, register_code(given, field));
  return code == operand_code::kZero ? Operand{} : register_named(code);
}

Operand OperandCoder::predicate_source(BitField field, Operand given) {
  using namespace predicate_code;
  const bool is_row = given.kind == Kind::kPredicate;
  const bool inverts = is_row ? given.negate : given.kind == Kind::kImmediate && given.value == 0;
  const std::uint32_t number = given.value - counts_.registers;
  const std::uint32_t wanted =
      is_row ? std::min(number < counts_.predicates ? number : kPredicates + last_row() - given.value, kTrue)
             : kTrue;
  const std::uint32_t code =
      word_.field({field.first, std::min(field.bits, kBits)}, wanted | (inverts ? kInverted : 0));
  const std::uint32_t index = code % kInverted;
  if (index == kTrue) return integer_operand(code == kTrue);
  if (index >= kPredicates) {
    word_.require(index - kPredicates < std::min(counts_.uniform_registers, kUniformPredicates));
    return {.kind = Kind::kPredicate, .negate = code != index, .value = last_row() - (index - kPredicates)};
  }
  word_.require(index < counts_.predicates);
  return {.kind = Kind::kPredicate, .negate = code != index, .value = counts_.registers + index};
}

Operand OperandCoder::guard(BitField field, Operand given) {
  const Operand held = predicate_source(field, given);
  if (held.is_row()) return held;
  word_.require(held.value == 1);
  return {};
}

Operand OperandCoder::predicate_result(BitField field, Operand given) {
  const Operand held = guard(field, given);
  word_.require(!held.negate);
  return held;
}

Operand OperandCoder::special(BitField field, Operand given) {
  const std::uint32_t number = word_.field(field, given.value);
  word_.require(number <= static_cast<std::uint32_t>(SpecialRegister::kClusterRank));
  return {.kind = Kind::kSpecial, .value = number};
}

Operand OperandCoder::predicate_set(BitField field, Operand given) {
  const std::uint32_t members = word_.field({field.first, kPredicatesInSet}, given.value);
  word_.require(members != 0 && static_cast<std::uint32_t>(std::bit_width(members)) <= counts_.predicates);
  return {.kind = Kind::kPredicateSet, .value = members};
}

Operand OperandCoder::uniform(BitField field, Operand given) {
  const std::uint32_t index = given.value - counts_.registers - counts_.predicates;
  return register_named(operand_code::kFirstUniform + word_.field(field, index));
}

Operand OperandCoder::uniform_or_zero(BitField field, Operand given) {
  using namespace operand_code;
  const std::uint32_t index = given.value - counts_.registers - counts_.predicates;
  const std::uint32_t code = word_.field(field, given.is_row() ? index : kZero);
  return code == kZero ? integer_operand(0) : register_named(kFirstUniform + code);
}

Operand OperandCoder::upper_word(Operand low) {
  if (low.kind == Kind::kRegister) {
    const bool is_general = low.value < counts_.registers;
    word_.require(is_general ? low.value + 1 < counts_.registers : low.value < last_row());
    return {.kind = low.kind, .value = low.value + 1};
  }
  word_.require(low.kind == Kind::kNone || (low.kind == Kind::kImmediate && low.value == 0));
  return {.kind = low.kind};
}

}  // namespace heddle
