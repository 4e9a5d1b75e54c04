#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "isa/ptx/syntax.h"

// Which registers and literals can stand for a type. The rules are those that ptxas shows.
namespace heddle::check {

struct OperandType {
  enum class Kind : std::uint8_t {
    kBits,
    kInteger,
    kFloat,
    kHalves,  // .f16x2
    kPredicate,
    kFormat,  // .bf16, .e4m3x2 and others that no register has, so that they live in .b registers
  };
  std::string_view name;
  Kind kind = Kind::kBits;
  unsigned bits = 0;

  bool is_whole() const { return kind == Kind::kBits || kind == Kind::kInteger; }
};

std::optional<OperandType> find_operand_type(std::string_view name);
// Of one element. A reference to a texture counts as a format.
OperandType type_of(const ptx::Variable& variable);

// `wider` is the freedom of ld, st and cvt to use a register of more bits.
bool register_fits(OperandType wanted, OperandType found, bool wider = false);
bool literal_fits(OperandType wanted, ptx::Operand::Kind literal);

}  // namespace heddle::check
