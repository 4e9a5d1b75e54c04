#pragma once

#include <vector>

#include "isa/compiler/ir/procedure.h"

namespace heddle::ir {

// Each block's immediate dominator. That of block 0 is itself, and that of an unreachable block is kAbsent.
std::vector<BlockId> find_dominators(const Procedure& procedure);

}  // namespace heddle::ir
