#pragma once

#include "isa/machine/instruction_table.h"

// How each kind of `modifiers` or Access lies in the instruction word, and which values are legal. The
// instruction table names one of these for each opcode that has any.
namespace heddle::fields {

ModifierFields add, lea, sign, integer, xmad, dot, video, truth_table, funnel, permute, select;
ModifierFields compare_integers, compare_floats, compare_halves, compare_doubles;
ModifierFields rounded, rounded_doubles, half, min_max_floats, min_max_halves, min_max_doubles, sfu, convert;
ModifierFields shuffle, vote, reduce, float_matrix, integer_matrix, double_matrix;
ModifierFields load_store, atomic, move_matrices, copy, prefetch, texture;
ModifierFields barrier, fence, wait_copies, trap, jump, warp_sync, branch;
ModifierFields lea_carry, multiply_carry, contest, truth_tables, predicate_byte, scaled, accumulate;
ModifierFields bit_matrix, mbarrier, bulk, store_async, warpgroup, set_registers;

}  // namespace heddle::fields
