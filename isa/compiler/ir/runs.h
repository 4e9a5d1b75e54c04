#pragma once

#include <span>

#include "isa/compiler/ir/procedure.h"
#include "isa/machine/modifiers.h"

namespace heddle::ir {

// A and B of a sparse product, and otherwise nothing.
inline InlineVector<std::span<Operand>, 2> sparse_factors(Node& node) {
  if (node.unit != Unit::kTensor) return {};
  const auto mode = decode<MatrixMode>(node.modifiers);
  if (!mode.sparse) return {};
  const std::span<Operand> sources(node.sources.begin(), node.sources.end());
  return {sources.first(mode.a_words()), sources.subspan(mode.a_words(), mode.b_words())};
}

// The lists of a node's operands that must be consecutive registers. Outside SSA form, any two such runs are
// the same values in the same order, or share none.
inline InlineVector<std::span<Operand>, 2> runs_of(Node& node) {
  if (node.sums.empty()) return sparse_factors(node);
  return {node.sums};
}

}  // namespace heddle::ir
