#pragma once

#include <heddle/stimulus.h>

namespace heddle::test {

// A kernel with an instruction for each of the SM's units.
const Program& sample();

// The pc of its first instruction whose listing holds `text`.
inline std::uint32_t pc_of(std::string_view text) { return sample().find(text); }

// A kernel with the instructions of the units that work beside the warps. Its block has 4096 shared bytes.
const Program& async_sample();

// Its first instruction whose listing holds `text`, for the first lane alone.
Operation async_operation(unsigned warp, std::string_view text,
                          const std::vector<std::uint32_t>& sources = {});

// The start of one of a block's `warps`. The block has rank 0 in a cluster whose other block is on SM 9.
WarpStart start_in_cluster(unsigned warp, unsigned warps);

// Added to a shared address, it names the block of rank 1.
inline constexpr std::uint32_t kOtherBlock = 1 << 24;
// The high word of an mbarrier whose phase lacks one arrival.
inline constexpr std::uint32_t kOnePending = 0x7fff'f800;

// The line at kTensorMapAddress. It maps 40 bytes at 0x2000, of which a box has 64.
inline constexpr std::uint32_t kTensorMapAddress = 0x8000;
LineData tensor_map_line();

}  // namespace heddle::test
