#include "isa/compiler/check/operand_type.h"

#include <algorithm>

namespace heddle::check {

std::optional<OperandType> find_operand_type(std::string_view name) {
  using enum OperandType::Kind;
  static constexpr OperandType kTypes[] = {
      {"b32", kBits, 32},      {"b64", kBits, 64},     {"f32", kFloat, 32},    {"pred", kPredicate, 1},
      {"u32", kInteger, 32},   {"s32", kInteger, 32},  {"u64", kInteger, 64},  {"s64", kInteger, 64},
      {"f64", kFloat, 64},     {"b16", kBits, 16},     {"u16", kInteger, 16},  {"s16", kInteger, 16},
      {"b8", kBits, 8},        {"u8", kInteger, 8},    {"s8", kInteger, 8},    {"b128", kBits, 128},
      {"f16", kFloat, 16},     {"f16x2", kHalves, 32}, {"bf16", kFormat, 16},  {"bf16x2", kFormat, 32},
      {"tf32", kFormat, 32},   {"s16x2", kFormat, 32}, {"u16x2", kFormat, 32}, {"e4m3x2", kFormat, 16},
      {"e5m2x2", kFormat, 16}, {"e4m3", kFormat, 8},   {"e5m2", kFormat, 8},   {"s4", kFormat, 4},
      {"u4", kFormat, 4},      {"s2", kFormat, 2},     {"u2", kFormat, 2},     {"b1", kFormat, 1}};
  const auto* found = std::ranges::find(kTypes, name, &OperandType::name);
  return found == std::end(kTypes) ? std::nullopt : std::optional(*found);
}

OperandType type_of(const ptx::Variable& variable) {
  return find_operand_type(variable.type)
      .value_or(OperandType{variable.type, OperandType::Kind::kFormat, 64});
}

bool register_fits(OperandType wanted, OperandType found, bool wider) {
  using enum OperandType::Kind;
  if (wanted.kind == kPredicate || found.kind == kPredicate) return wanted.kind == found.kind;
  if (wider ? found.bits < wanted.bits : found.bits != wanted.bits) return false;
  if (wanted.kind == kBits || found.kind == kBits) return true;
  if (wanted.kind == kInteger) return found.kind == kInteger || found.kind == kHalves;
  if (wanted.name == "s16x2" || wanted.name == "u16x2") return found.kind == kHalves;
  return wanted.name == found.name;
}

bool literal_fits(OperandType wanted, ptx::Operand::Kind literal) {
  using enum OperandType::Kind;
  if (literal == ptx::Operand::Kind::kInteger) return wanted.is_whole() || wanted.kind == kPredicate;
  if (wanted.kind == kFloat) return wanted.bits >= 32;
  return wanted.kind == kBits && wanted.bits == (literal == ptx::Operand::Kind::kFloat32 ? 32 : 64);
}

}  // namespace heddle::check
