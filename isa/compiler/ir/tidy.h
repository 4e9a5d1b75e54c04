#pragma once

#include "isa/compiler/ir/procedure.h"

namespace heddle::ir {

// Empties the unreachable blocks and joins straight chains. It keeps SSA form and preheaders.
void prune_blocks(Procedure& procedure);

// Outside SSA form: as prune_blocks, and also bypasses empty blocks.
void tidy_blocks(Procedure& procedure);

// Outside SSA form: gives each loop one latch, and a preheader with no other successor.
void shape_loops(Procedure& procedure);

// Appends a block to its only predecessor, which has no other successor.
void absorb_successor(Procedure& procedure, BlockId id);

// Outside SSA form: turns each cycle with several entries into a loop, so that lanes can reconverge after it.
void make_reducible(Procedure& procedure);

}  // namespace heddle::ir
