#pragma once

// Lane formatting: from a request to each lane's space and place, and between lanes and the bytes of memory.

#include <array>
#include <cstdint>

#include "heddle/memory_messages.h"

namespace heddle {

// How lanes' values lie in memory.
struct LaneFormat {
  std::uint8_t bytes = 4;
  bool sign_extend = false;
  std::uint8_t first_row = 0;

  unsigned words() const { return (bytes + 3U) / 4; }
  std::uint8_t rows() const { return static_cast<std::uint8_t>(((1U << words()) - 1) << first_row); }
  // Local memory is interleaved by words, so a wider access is one access for each word.
  LaneFormat local_word(unsigned word) const {
    return {bytes < 4 ? bytes : std::uint8_t{4}, sign_extend, static_cast<std::uint8_t>(word)};
  }
};

// A request with each lane's space resolved.
struct DecodedAccess {
  std::uint8_t tag = 0;
  Access access;
  LaneFormat format;  // a matrix row is a lane of 16 bytes
  LaneMask lanes = 0;
  LaneMask shared_lanes = 0;  // of a copy, those that only write zeros
  LaneMask line_lanes = 0;    // global or local
  LaneMask local_lanes = 0;
  LaneMask misaligned = 0;
  std::uint64_t local_base = 0;
  Row shared_addresses{};          // within the SM's shared memory; of a copy, the destinations
  LaneAddresses line_addresses{};  // a local one is interleaved, and relative to local_base
  Row copy_bytes{};
  LsuRows data{};

  bool is_atomic() const { return access.kind == AccessKind::kAtomic || access.kind == AccessKind::kReduce; }
  bool returns_data() const {
    return access.kind == AccessKind::kLoad || access.kind == AccessKind::kAtomic ||
           access.kind == AccessKind::kLoadMatrix;
  }
  bool needs_replies() const { return returns_data() || access.kind == AccessKind::kCopyAsync; }
};

void decode(const LsuRequest& request, DecodedAccess& decoded);

using LineOffsets = std::array<std::uint8_t, kWarpSize>;

// Reads each lane's value from `memory` at its offset.
void load_lanes(const std::uint8_t* memory, const Row& offsets, LaneMask lanes, LaneFormat format,
                LsuRows& rows);
void load_lanes(const LineData& line, const LineOffsets& offsets, LaneMask lanes, LaneFormat format,
                LsuRows& rows);

// Writes each lane's value. Of lanes with one address, the highest wins.
void store_lanes(std::uint8_t* memory, const Row& offsets, LaneMask lanes, LaneFormat format,
                 const LsuRows& rows);
void store_lanes(LineData& line, const LaneAddresses& addresses, LaneMask lanes, LaneFormat format,
                 const LsuRows& rows);
std::array<std::uint32_t, kLineSectors> byte_enables(const LaneAddresses& addresses, LaneMask lanes,
                                                     unsigned bytes);

// Turns the matrix rows that lanes have loaded, lane 8m + r holding row r of matrix m, into fragments.
void rows_to_fragments(const LsuRows& rows, unsigned matrices, bool transpose, LsuRows& fragments);

}  // namespace heddle
