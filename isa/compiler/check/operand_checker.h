#pragma once

#include <algorithm>
#include <charconv>

#include "isa/compiler/check/operand_type.h"
#include "isa/compiler/check/operands.h"
#include "isa/compiler/check/special_registers.h"
#include "isa/ptx/lexer.h"

namespace heddle::check {

inline unsigned leading_number(std::string_view text) {
  unsigned value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

inline Verdict object(const ptx::Operand& operand, std::string cause) {
  return Objection{operand.position, std::move(cause)};
}
inline Verdict object_to_shape(const ptx::Operand& operand, std::string cause) {
  return Objection{operand.position, std::move(cause), true};
}

// Where an operand has one of the instruction's own types, ptxas does not look at the size of an address.
inline bool has_own_type(const Signature& signature) { return leading_number(signature.type) != 0; }

// Checks the operands of one instruction, in order, against their signatures in the table of forms.
class OperandChecker {
 public:
  explicit OperandChecker(const Site& site) : site_(site), instruction_(site.instruction) {}

  Verdict check_all(const Pattern& pattern);
  Verdict check_scalar(const ptx::Operand& operand, const Signature& signature, OperandType type) const;

 private:
  using Kind = ptx::Operand::Kind;
  using Presence = Signature::Presence;
  using Role = Signature::Role;
  using StateSpace = ptx::StateSpace;

  // A declared or a special register, or one element of it.
  struct Register {
    OperandType type;
    unsigned count = 1;
    const SpecialDeclaration* special = nullptr;
  };

  std::string_view modifier_like(auto test) const {
    const auto found = std::ranges::find_if(instruction_.modifiers, test);
    return found == instruction_.modifiers.end() ? "" : *found;
  }

  // operands.cpp
  Verdict check(const ptx::Operand& operand, const Signature& signature);
  static Verdict object_to_literal(const ptx::Operand& operand, OperandType type);
  static Verdict object_to_undeclared(const ptx::Operand& operand);
  OperandType type_for(std::string_view name) const;
  static Verdict find_register(const ptx::Operand& operand, const Names::Meaning& meaning,
                               const Signature& signature, Register& found);
  static Verdict check_register(const ptx::Operand& operand, const Signature& signature, OperandType type,
                                const Register& found);
  Verdict check_result(const ptx::Operand& operand, const Signature& signature) const;

  // vectors.cpp
  unsigned counted_by(char letter) const;
  bool elements_fit(OperandType wanted, OperandType found, const Signature& signature) const;
  Verdict check_elements(const ptx::Operand& vector, const Signature& signature, OperandType type) const;
  Verdict check_vector(const ptx::Operand& operand, const Signature& signature, OperandType type,
                       unsigned count) const;
  Verdict check_parts(const ptx::Operand& operand, const Signature& signature, OperandType whole) const;
  Verdict check_fragment(const ptx::Operand& operand, const Signature& signature, OperandType type) const;
  unsigned dimensions() const;
  Verdict check_value(const ptx::Operand& operand, const Signature& signature) const;

  // addresses.cpp
  std::optional<StateSpace> space_of(unsigned address) const;
  Verdict check_index(const ptx::Operand& operand, const ptx::Variable& variable) const;
  Verdict check_symbol(const ptx::Operand& operand, const Signature& signature, OperandType type,
                       const Names::Meaning& meaning) const;
  bool is_argument(const ptx::Variable& variable) const;
  static Verdict check_pointer(const ptx::Operand& operand, const Names::Meaning& meaning);
  Verdict check_address(const ptx::Operand& operand, const Signature& signature);
  Verdict check_tensor(const ptx::Operand& operand);
  Verdict check_texture(const ptx::Operand& operand, const Signature& signature) const;
  Verdict check_target(const ptx::Operand& operand, const Signature& signature) const;

  const Site& site_;
  const ptx::Instruction& instruction_;
  unsigned addresses_ = 0;  // checked so far
};

}  // namespace heddle::check
