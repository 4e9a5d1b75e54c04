#pragma once

#include <vector>

#include "isa/compiler/ir/flow.h"

namespace heddle::ir {

// What the lanes of a warp may disagree on. The procedure is in SSA form.
struct Uniformity {
  // A wait in an arm can join lanes that are in different turns of the loops around it. The pipeline is right
  // in spite of that, so only a pass whose results rest on equal values need allow for it.
  enum class Turns : std::uint8_t { kInStep, kMayMix };

  // Also sets each block's `divergent`.
  Uniformity(Procedure& procedure, const Flow& flow, Turns turns = Turns::kInStep);

  bool varies(Operand operand) const;

  std::vector<bool> varying;   // for each value: the active lanes may hold different ones
  std::vector<bool> diverged;  // for each block: other lanes of the warp may be elsewhere
};

// Whether a loop around the node may be waiting for another thread.
inline bool may_wait(const Node& node) {
  if (node.is(Opcode::kMbarrierTest)) return true;
  return node.polls && (node.action != Action::kMemory || !node.results.empty());
}

}  // namespace heddle::ir
