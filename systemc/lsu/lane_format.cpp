#include "systemc/lsu/lane_format.h"

#include <algorithm>
#include <cstring>

#include "isa/support/bits.h"
#include "systemc/config/lsu_config.h"

namespace heddle {
namespace {

constexpr unsigned kMatrixRows = 8;
constexpr std::uint8_t kMatrixRowBytes = 16;

// A full warp gets a counted loop, which the compiler can unroll or vectorize.
template <class Body>
[[gnu::always_inline]] inline void for_lanes(LaneMask lanes, Body body) {
  if (lanes == kAllLanes) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) body(lane);
  } else {
    for (unsigned lane : SetBits(lanes)) body(lane);
  }
}

template <class Addresses>
[[gnu::always_inline]] inline LaneMask misaligned_lanes(const Addresses& addresses, LaneMask lanes,
                                                        unsigned bytes) {
  typename Addresses::value_type all = 0;
  for (const auto address : addresses) all |= address;
  if ((all & (bytes - 1)) == 0) return 0;
  LaneMask misaligned = 0;
  for (unsigned lane : SetBits(lanes)) misaligned |= LaneMask{(addresses[lane] & (bytes - 1)) != 0} << lane;
  return misaligned;
}

template <class Addresses>
[[gnu::always_inline]] inline void place_in_shared(const Addresses& addresses, std::uint32_t base,
                                                   Row& __restrict placed) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    placed[lane] = (base + static_cast<std::uint32_t>(addresses[lane])) % kMaxSharedBytes;
  }
}

LaneMask lanes_in_window(const LsuRequest& request, std::uint32_t window) {
  LaneMask lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    lanes |= LaneMask{request.addresses[lane] >> 32 == window} << lane;
  }
  return lanes & request.lanes;
}

std::uint32_t half_of(std::uint32_t word, unsigned half) { return word >> (16 * half) & 0xffff; }

void fragments_to_rows(const LsuRows& fragments, unsigned matrices, bool transpose, LsuRows& rows) {
  for (unsigned lane = 0; lane < matrices * kMatrixRows; ++lane) {
    const Row& fragment = fragments[lane / kMatrixRows];
    const unsigned row = lane % kMatrixRows;
    for (unsigned word = 0; word < kLsuRows; ++word) {
      const unsigned column = 8 * word + row / 2;
      rows[word][lane] =
          transpose ? half_of(fragment[column], row % 2) | half_of(fragment[column + 4], row % 2) << 16
                    : fragment[4 * row + word];
    }
  }
}

void decode_matrix(const LsuRequest& request, DecodedAccess& decoded) {
  const unsigned matrices = request.access().data_words();
  decoded.format.bytes = kMatrixRowBytes;
  decoded.shared_lanes = request.lanes & static_cast<LaneMask>(low_bits(matrices * kMatrixRows));
  if (request.kind == AccessKind::kStoreMatrix) {
    fragments_to_rows(request.data, matrices, request.transpose, decoded.data);
  }
  place_in_shared(request.addresses, request.shared_base, decoded.shared_addresses);
  decoded.misaligned = misaligned_lanes(request.addresses, decoded.shared_lanes, kMatrixRowBytes);
}

void decode_copy(const LsuRequest& request, DecodedAccess& decoded) {
  const unsigned bytes = request.bytes;
  for (unsigned lane : SetBits(request.lanes)) {
    decoded.copy_bytes[lane] = std::min(request.data[1][lane], bytes);
    (decoded.copy_bytes[lane] == 0 ? decoded.shared_lanes : decoded.line_lanes) |= LaneMask{1} << lane;
  }
  if (decoded.shared_lanes != 0) decoded.data = {};
  decoded.line_addresses = request.addresses;
  place_in_shared(request.data[0], request.shared_base, decoded.shared_addresses);
  decoded.misaligned = misaligned_lanes(request.addresses, decoded.line_lanes, bytes) |
                       misaligned_lanes(request.data[0], request.lanes, bytes);
}

[[gnu::always_inline]] inline void decode_plain(const LsuRequest& request, DecodedAccess& decoded) {
  const Access& access = request.access();
  if (access.space == Space::kShared) {
    decoded.shared_lanes = request.lanes;
  } else if (access.space == Space::kLocal) {
    decoded.local_lanes = request.lanes;
  } else if (access.space == Space::kGeneric) {
    decoded.shared_lanes = lanes_in_window(request, kSharedWindow);
    decoded.local_lanes = lanes_in_window(request, kLocalWindow);
  }
  decoded.line_lanes = request.lanes & ~decoded.shared_lanes;
  if (access.kind == AccessKind::kPrefetch) {
    decoded.shared_lanes = 0;
    decoded.format.bytes = 1;
  }
  decoded.misaligned = misaligned_lanes(request.addresses, request.lanes, decoded.format.bytes);

  if (decoded.shared_lanes != 0)
    place_in_shared(request.addresses, request.shared_base, decoded.shared_addresses);
  if (decoded.line_lanes != 0) decoded.line_addresses = request.addresses;
  for (unsigned lane : SetBits(decoded.local_lanes)) {
    const auto address = static_cast<std::uint32_t>(request.addresses[lane]);
    decoded.line_addresses[lane] = std::uint64_t{address / 4} * kLineBytes + lane * 4 + address % 4;
  }
  if (access.kind == AccessKind::kStore) {
    for (unsigned row = 0; row < access.data_words(); ++row) decoded.data[row] = request.data[row];
  } else if (decoded.is_atomic()) {
    decoded.data = request.data;
  }
}

template <class Value, class Offsets>
void load_row(const std::uint8_t* memory, const Offsets& offsets, LaneMask lanes, Row& __restrict row) {
  for_lanes(lanes, [&](unsigned lane) {
    Value value;
    std::memcpy(&value, memory + offsets[lane], sizeof value);
    row[lane] = static_cast<std::uint32_t>(value);
  });
}

template <class Offsets>
void load_any(const std::uint8_t* memory, const Offsets& offsets, LaneMask lanes, LaneFormat format,
              LsuRows& rows) {
  Row& first = rows[format.first_row];
  if (format.bytes >= 4) {
    for (unsigned word = 0; word < format.words(); ++word) {
      load_row<std::uint32_t>(memory + 4 * word, offsets, lanes, rows[format.first_row + word]);
    }
  } else if (format.bytes == 2) {
    (format.sign_extend ? load_row<std::int16_t, Offsets> : load_row<std::uint16_t, Offsets>)(memory, offsets,
                                                                                              lanes, first);
  } else {
    (format.sign_extend ? load_row<std::int8_t, Offsets> : load_row<std::uint8_t, Offsets>)(memory, offsets,
                                                                                            lanes, first);
  }
}

template <unsigned Span, class Addresses>
void store_any(std::uint8_t* memory, const Addresses& addresses, LaneMask lanes, LaneFormat format,
               const LsuRows& rows) {
  const auto store_row = [&]<class Value>(Value, unsigned word) {
    const Row& row = rows[format.first_row + word];
    for_lanes(lanes, [&](unsigned lane) {
      const auto value = static_cast<Value>(row[lane]);
      std::memcpy(memory + addresses[lane] % Span + 4 * word, &value, sizeof value);
    });
  };
  if (format.bytes == 1) return store_row(std::uint8_t{}, 0);
  if (format.bytes == 2) return store_row(std::uint16_t{}, 0);
  for (unsigned word = 0; word < format.words(); ++word) store_row(std::uint32_t{}, word);
}

}  // namespace

HEDDLE_VECTORIZED void decode(const LsuRequest& request, DecodedAccess& decoded) {
  const AccessKind kind = request.kind;
  decoded.tag = request.tag;
  decoded.access = request.access();
  decoded.format = {request.bytes, request.sign_extend};
  decoded.lanes = request.lanes;
  decoded.local_base = request.local_base;
  decoded.shared_lanes = decoded.line_lanes = decoded.local_lanes = 0;
  if (kind == AccessKind::kLoadMatrix || kind == AccessKind::kStoreMatrix) {
    decode_matrix(request, decoded);
  } else if (kind == AccessKind::kCopyAsync) {
    decode_copy(request, decoded);
  } else {
    decode_plain(request, decoded);
  }
  if (decoded.misaligned != 0) decoded.shared_lanes = decoded.line_lanes = decoded.local_lanes = 0;
}

void load_lanes(const std::uint8_t* memory, const Row& offsets, LaneMask lanes, LaneFormat format,
                LsuRows& rows) {
  load_any(memory, offsets, lanes, format, rows);
}

void load_lanes(const LineData& line, const LineOffsets& offsets, LaneMask lanes, LaneFormat format,
                LsuRows& rows) {
  load_any(line.data(), offsets, lanes, format, rows);
}

void store_lanes(std::uint8_t* memory, const Row& offsets, LaneMask lanes, LaneFormat format,
                 const LsuRows& rows) {
  store_any<kMaxSharedBytes>(memory, offsets, lanes, format, rows);
}

void store_lanes(LineData& line, const LaneAddresses& addresses, LaneMask lanes, LaneFormat format,
                 const LsuRows& rows) {
  store_any<kLineBytes>(line.data(), addresses, lanes, format, rows);
}

HEDDLE_VECTORIZED std::array<std::uint32_t, kLineSectors> byte_enables(const LaneAddresses& addresses,
                                                                       LaneMask lanes, unsigned bytes) {
  std::array<std::uint32_t, kLineSectors> enables{};
  const std::uint32_t ones = (1U << bytes) - 1;
  if (lanes == kAllLanes) {
    // In registers, since a chain of updates in memory is slow.
    std::array<std::uint64_t, 2> halves{};
    for (const std::uint64_t address : addresses) {
      const std::uint64_t bits = std::uint64_t{ones} << (address % 64), is_high = -(address / 64 % 2);
      halves[0] |= bits & ~is_high;
      halves[1] |= bits & is_high;
    }
    return std::bit_cast<decltype(enables)>(halves);
  }
  for_lanes(lanes, [&](unsigned lane) {
    enables[addresses[lane] / kSectorBytes % kLineSectors] |= ones << (addresses[lane] % kSectorBytes);
  });
  return enables;
}

void rows_to_fragments(const LsuRows& rows, unsigned matrices, bool transpose, LsuRows& fragments) {
  for (unsigned matrix = 0; matrix < matrices; ++matrix) {
    const unsigned first = matrix * kMatrixRows;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const unsigned group = lane / 4, pair = first + lane % 4 * 2;
      fragments[matrix][lane] = transpose ? half_of(rows[group / 2][pair], group % 2) |
                                                half_of(rows[group / 2][pair + 1], group % 2) << 16
                                          : rows[lane % 4][first + group];
    }
  }
}

}  // namespace heddle
