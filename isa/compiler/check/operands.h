#pragma once

#include <optional>
#include <string>

#include "isa/compiler/check/pattern.h"
#include "isa/compiler/names.h"

namespace heddle::check {

struct Objection {
  ptx::Position position;
  std::string cause;
  bool of_shape = false;   // the operand is not even of the right sort, so another form was probably meant
  bool is_oddity = false;  // ptxas lets it pass, so only a kernel that uses it is refused
};
using Verdict = std::optional<Objection>;

// An instruction, and what gives its names their meaning.
struct Site {
  const ptx::Function& function;
  const Names& names;
  const ptx::Instruction& instruction;

  Names::Meaning find(std::string_view name) const { return names.find(instruction, name); }
};

Verdict check_guard(const Site& site);
// The instruction fits each pattern, as far as its modifiers and the number of its operands go. One must
// suit the operands too.
Verdict check_operands(const Site& site, std::span<const Pattern* const> patterns);
Verdict check_call(const Site& site);
// Calls pass no predicates, and no integers of less than 32 bits.
bool can_be_passed(const ptx::Variable& formal);

struct Formals {
  const std::vector<ptx::Variable>*results, *parameters;
};
// Of a function, of a prototype, or of each function in a list or table. Empty for any other name.
std::vector<Formals> formals_of(const Site& site, const ptx::Operand& name);

// Whether the variable is one of these very ones.
bool is_one_of(const ptx::Variable& variable, const std::vector<ptx::Variable>& variables);

}  // namespace heddle::check
