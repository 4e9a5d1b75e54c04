#include "isa/machine/tensor_walk.h"

#include <algorithm>
#include <fmt/core.h>

#include "isa/support/bits.h"

namespace heddle {
namespace {

// The walk goes row by row. A row is the innermost dimension of the box, or one slice of an interleaved
// tensor.
std::uint32_t row_bytes(const TensorMap& map) {
  return (map.interleave == 0 ? map.box[0] : 1) * map.unit_bytes();
}

// A box in an interleaved tensor has one slice of the channels, whatever the map says.
std::uint32_t box_extent(const TensorMap& map, unsigned dimension) {
  return map.interleave != 0 && dimension == map.rank - 2 ? 1 : map.box[dimension];
}

std::uint64_t rows_in_box(const TensorMap& map) {
  if (map.im2col) return map.pixels;
  std::uint64_t rows = 1;
  for (unsigned dimension = map.first_spatial_dimension(); dimension < map.rank; ++dimension)
    rows *= divide_up(box_extent(map, dimension), map.steps[dimension]);
  return rows;
}

std::int64_t end_of_pixels(const TensorMap& map, unsigned index) {
  return static_cast<std::int64_t>(map.sizes[map.first_spatial_dimension() + index]) +
         map.upper_corner[index];
}

class TensorWalk {
 public:
  TensorWalk(const BulkCopy& copy, const TensorMap& map) : copy_(copy), map_(map) {
    std::ranges::copy(copy.coordinates, at_.begin());
    std::ranges::copy(copy.im2col_offsets, offsets_.begin() + map.first_spatial_dimension());
  }

  std::vector<Granule> run() {
    const std::uint64_t rows = rows_in_box(map_);
    // A row that is narrower than the swizzle leaves a gap.
    const std::uint32_t pitch =
        map_.swizzle != 0 && map_.interleave == 0 ? map_.swizzle_bytes() : row_bytes(map_);
    granules_.reserve(rows * row_bytes(map_) / kGranuleBytes);
    for (std::uint32_t row = 0; row < rows; ++row) {
      add_row(offset_in_block(copy_.shared) + row * pitch);
      map_.im2col ? next_pixel() : next_row();
    }
    return std::move(granules_);
  }

 private:
  void next_row() {
    for (unsigned dimension = map_.first_spatial_dimension(); dimension < map_.rank; ++dimension) {
      at_[dimension] += map_.steps[dimension];
      if (at_[dimension] - copy_.coordinates[dimension] < box_extent(map_, dimension)) return;
      at_[dimension] = copy_.coordinates[dimension];
    }
  }

  void next_pixel() {
    for (unsigned index = 0; index + 2 < map_.rank; ++index) {
      const unsigned dimension = map_.first_spatial_dimension() + index;
      at_[dimension] += map_.steps[dimension];
      if (at_[dimension] < end_of_pixels(map_, index)) return;
      at_[dimension] = map_.lower_corner[index];
    }
    at_[map_.rank - 1] += map_.steps[map_.rank - 1];
  }

  void add_row(std::uint32_t shared) {
    std::uint64_t address = map_.address;
    bool inside = true;
    for (unsigned dimension = 1; dimension < map_.rank; ++dimension) {
      const std::uint64_t index = at_[dimension] + offsets_[dimension];
      inside &= index < map_.sizes[dimension];
      address += index * map_.strides[dimension];
    }
    const std::int64_t unit = map_.unit_bytes(), first = (at_[0] + offsets_[0]) * unit;
    const std::int64_t end = inside ? static_cast<std::int64_t>(map_.sizes[0]) * unit : 0;
    for (std::int64_t byte = first, last = first + row_bytes(map_); byte < last; byte += kGranuleBytes) {
      std::uint8_t bytes = byte < 0 ? 0 : std::clamp<std::int64_t>(end - byte, 0, kGranuleBytes);
      // A store is clipped only to whole granules, and so can write past the end of a row.
      if (bytes != 0 && copy_.mode.route == BulkRoute::kStore) bytes = kGranuleBytes;
      // A swizzle flips the low bits of a granule's number by those of its 128-byte line's.
      const std::uint32_t flip = (shared >> 7 & low_bits(map_.swizzle)) * kGranuleBytes;
      granules_.push_back({address + byte, shared ^ flip, bytes});
      shared += kGranuleBytes;
    }
  }

  const BulkCopy& copy_;
  const TensorMap& map_;
  TensorMap::PerDimension<std::int64_t> at_{}, offsets_{};
  std::vector<Granule> granules_;
};

bool can_reduce(AtomicOp op, TensorType type) {
  using enum TensorType;
  const bool is_long_integer = type == kU32 || type == kS32 || type == kU64;
  switch (op) {
    case AtomicOp::kAdd:
      return is_long_integer || type >= kF16;
    case AtomicOp::kMin:
    case AtomicOp::kMax:
      return is_long_integer || type == kS64 || type == kF16 || type == kBf16;
    case AtomicOp::kIncrement:
    case AtomicOp::kDecrement:
      return type == kU32;
    default:
      return is_long_integer;
  }
}

std::string store_mismatch_of(const BulkCopy& copy, const TensorMap& map) {
  for (unsigned dimension = 0; dimension < map.rank; ++dimension) {
    if (copy.coordinates[dimension] >= 0) continue;
    return fmt::format("starts at {} in dimension {}; only a load may start before its tensor",
                       copy.coordinates[dimension], dimension);
  }
  if (std::ranges::min(map.lower_corner) < 0 || std::ranges::max(map.upper_corner) > 0)
    return "has a tensor map whose corners lie outside the tensor, which only a load may have";
  if (copy.mode.reduces && !can_reduce(copy.mode.op, map.type))
    return "cannot do this operation on the type of its tensor map's elements";
  return {};
}

}  // namespace

std::string mismatch_of(const BulkCopy& copy, const TensorMap& map) {
  if (copy.mode.dimensions != map.rank)
    return fmt::format("is for {} dimensions, but its tensor map has {}", +copy.mode.dimensions, map.rank);
  if (copy.mode.im2col != map.im2col)
    return map.im2col ? "is tiled, but its tensor map is for im2col"
                      : "is im2col, but its tensor map is tiled";
  if (const std::uint64_t size = std::ranges::max(map.sizes); size > bit(31))
    return fmt::format("has a tensor with a dimension of {} elements; the limit is 2^31", size);
  if (const std::int64_t byte = std::int64_t{copy.coordinates[0]} * map.unit_bytes();
      byte % kGranuleBytes != 0)
    return fmt::format("starts at byte {} of a row, which is not a multiple of {}", byte, kGranuleBytes);
  if (const std::uint64_t bytes = rows_in_box(map) * row_bytes(map); bytes > kLargestBoxBytes)
    return fmt::format("has a box of {} bytes, more than shared memory holds", bytes);
  for (unsigned index = 0; map.im2col && index + 2 < map.rank; ++index) {
    const unsigned dimension = map.first_spatial_dimension() + index;
    const std::int32_t start = copy.coordinates[dimension];
    if (start >= map.lower_corner[index] && start < end_of_pixels(map, index)) continue;
    return fmt::format("starts at {} in dimension {}, outside its tensor map's corners, which allow {} to {}",
                       start, dimension, map.lower_corner[index], end_of_pixels(map, index) - 1);
  }
  return copy.mode.route == BulkRoute::kStore ? store_mismatch_of(copy, map) : "";
}

std::vector<Granule> walk_tensor(const BulkCopy& copy, const TensorMap& map) {
  return TensorWalk(copy, map).run();
}

}  // namespace heddle
