#include "isa/machine/tensor_map.h"

#include <cstring>
#include <fmt/core.h>

#include "isa/support/bits.h"

namespace heddle {
namespace {

using map_field::Field;

// No field crosses a multiple of 64 bits.
std::uint64_t read_field(const TensorMapBytes& bytes, Field field) {
  std::uint64_t word = 0;
  std::memcpy(&word, &bytes[field.first / 64 * sizeof word], sizeof word);
  return word >> field.first % 64 & low_bits(field.bits);
}

void add_field(TensorMapBytes& bytes, Field field, std::uint64_t value) {
  const unsigned first = field.first / 64 * 64;
  const std::uint64_t word = read_field(bytes, {first, 64}) | (value & low_bits(field.bits))
                                                                  << field.first % 64;
  std::memcpy(&bytes[first / 8], &word, sizeof word);
}

Field corner_field(unsigned rank, bool upper, unsigned index) {
  return {(upper ? 496 : 480) + index * im2col_bits(rank), im2col_bits(rank)};
}

std::int32_t read_signed_field(const TensorMapBytes& bytes, Field field) {
  const std::uint64_t sign = bit(field.bits - 1);
  return static_cast<std::int32_t>((read_field(bytes, field) ^ sign) - sign);
}

}  // namespace

unsigned TensorMap::element_bytes() const {
  constexpr unsigned kBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2};
  return type <= TensorType::kBf16 ? kBytes[static_cast<unsigned>(type)] : 1;
}

TensorMapBytes pack(const TensorMap& map) {
  using namespace map_field;
  TensorMapBytes bytes{};
  const auto add = [&](Field field, std::uint64_t value) { add_field(bytes, field, value); };
  add(kAddress, map.address);
  add(kIm2col, map.im2col);
  add(kRank, map.rank - 1);
  add(kType, static_cast<unsigned>(map.type));
  add(kInterleave, map.interleave);
  add(kSwizzle, map.swizzle);
  add(kFillsWithNan, map.fills_with_nan);
  add(kRoundsToTf32, map.rounds_to_tf32);
  add(kPromotion, map.promotion);
  for (unsigned dimension = 0; dimension < map.rank; ++dimension) {
    add(size(dimension), map.sizes[dimension] - 1);
    add(step(dimension), map.steps[dimension] - 1);
    if (dimension == 0 || !map.im2col) add(box(dimension), map.box[dimension] - 1);
    if (dimension == 0) continue;
    add(stride_low(dimension - 1), map.strides[dimension] / kGranuleBytes);
    add(stride_high(dimension - 1), map.strides[dimension] / kGranuleBytes >> 32);
  }
  if (!map.im2col) return bytes;
  add(kPixels, map.pixels - 1);
  for (unsigned index = 0; index + 2 < map.rank; ++index) {
    add(corner_field(map.rank, false, index), map.lower_corner[index]);
    add(corner_field(map.rank, true, index), map.upper_corner[index]);
  }
  return bytes;
}

TensorMap unpack_tensor_map(const TensorMapBytes& bytes) {
  using namespace map_field;
  const auto read = [&](Field field) { return static_cast<std::uint32_t>(read_field(bytes, field)); };
  TensorMap map{.address = read_field(bytes, kAddress),
                .rank = read(kRank) + 1,
                .type = static_cast<TensorType>(read(kType)),
                .rounds_to_tf32 = read(kRoundsToTf32) != 0,
                .fills_with_nan = read(kFillsWithNan) != 0,
                .interleave = read(kInterleave),
                .swizzle = read(kSwizzle),
                .promotion = read(kPromotion),
                .im2col = read(kIm2col) != 0};
  if (map.rank > kMaxTensorRank) return map;
  for (unsigned dimension = 0; dimension < map.rank; ++dimension) {
    map.sizes[dimension] = read_field(bytes, size(dimension)) + 1;
    map.steps[dimension] = read(step(dimension)) + 1;
    if (dimension == 0 || !map.im2col) map.box[dimension] = read(box(dimension)) + 1;
    if (dimension == 0) continue;
    map.strides[dimension] =
        (read_field(bytes, stride_high(dimension - 1)) << 32 | read(stride_low(dimension - 1))) *
        kGranuleBytes;
  }
  if (!map.im2col) return map;
  map.pixels = read(kPixels) + 1;
  for (unsigned index = 0; index + 2 < map.rank; ++index) {
    map.lower_corner[index] = read_signed_field(bytes, corner_field(map.rank, false, index));
    map.upper_corner[index] = read_signed_field(bytes, corner_field(map.rank, true, index));
  }
  return map;
}

std::string flaw_of(const TensorMap& map) {
  if (map.rank == 0 || map.rank > kMaxTensorRank)
    return fmt::format("it has {} dimensions, and not 1 to {}", map.rank, kMaxTensorRank);
  if (map.type > TensorType::kBf16) return "its element type is none that this GPU knows";
  if (map.interleave > 2) return "its interleave is none that this GPU knows";
  if ((map.im2col || map.interleave != 0) && map.rank < 3)
    return "an im2col or interleaved tensor needs at least 3 dimensions";
  const unsigned alignment = map.interleave == 2 ? 32 : kGranuleBytes;
  if (map.address % alignment != 0)
    return fmt::format("the tensor's address, {:#x}, is not a multiple of {}", map.address, alignment);
  if (map.fills_with_nan && !map.holds_floats()) return "it asks to fill integers with NaN";
  if (map.interleave != 0) return {};
  const unsigned row = map.box[0] * map.element_bytes();
  if (row % kGranuleBytes != 0)
    return fmt::format("a row of its box has {} bytes, which is not a multiple of {}", row, kGranuleBytes);
  if (map.swizzle != 0 && row > map.swizzle_bytes())
    return fmt::format("a row of its box has {} bytes, more than the swizzle's {}", row, map.swizzle_bytes());
  return {};
}

}  // namespace heddle
