#pragma once

#include <optional>
#include <string>

#include "isa/compiler/check/pattern.h"
#include "isa/compiler/names.h"

namespace heddle::check {

struct Objection {
  ptx::Position position;
  std::string cause;
  bool of_shape = false;  // the operand is not even of the right sort, so another form was probably meant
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
// The instruction fits the pattern, as far as its modifiers and the number of its operands go.
Verdict check_operands(const Site& site, const Pattern& pattern);
Verdict check_call(const Site& site);

struct Formals {
  const std::vector<ptx::Variable>*results, *parameters;
};
// Of a function, of a prototype, or of each function in a list or table. Empty for any other name.
std::vector<Formals> formals_of(const Site& site, const ptx::Operand& name);

// Whether the variable is one of these very ones.
bool is_one_of(const ptx::Variable& variable, const std::vector<ptx::Variable>& variables);

}  // namespace heddle::check
