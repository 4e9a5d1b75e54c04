#pragma once

#include <cstdint>
#include <string>

// Each kind of `modifiers` word as the disassembler writes it after the mnemonic.
namespace heddle::suffix {

using Writer = std::string(std::uint32_t modifiers);

Writer add, lea, integer, min_max_integer, xmad, dot, video, truth_table, funnel, permute, compare, rounded,
    half, min_max, sfu, convert, shuffle, vote, reduce, matrix, barrier, fence, trap, number;
Writer lea_carry, multiply_carry, contest, truth_tables, predicate_byte, branch;
Writer bit_matrix, mbarrier, suspends, bulk, warpgroup;

}  // namespace heddle::suffix
