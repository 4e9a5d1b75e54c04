#include "isa/machine/tensor_walk.h"

#include <algorithm>
#include <fmt/core.h>

#include "isa/support/bits.h"

namespace heddle {
namespace {

using TensorPosition = TensorMap::PerDimension<std::int64_t>;

// More than any block's shared memory.
constexpr std::uint64_t kLargestBoxBytes = 256 << 10;

// What one step in the innermost dimension passes.
unsigned unit_bytes(const TensorMap& map) {
  return map.interleave == 0 ? map.element_bytes() : 8U << map.interleave;
}

std::uint64_t rows_in_box(const TensorMap& map) {
  if (map.im2col) return map.pixels;
  std::uint64_t rows = 1;
  for (unsigned dimension = 1; dimension < map.rank; ++dimension)
    rows *= divide_up(map.box[dimension], map.steps[dimension]);
  return rows;
}

class TensorWalk {
 public:
  TensorWalk(const BulkCopy& copy, const TensorMap& map)
      : copy_(copy), map_(map), shared_(offset_in_block(copy.shared)) {
    std::ranges::copy(copy.coordinates, at_.begin());
  }

  std::vector<Granule> run() {
    const std::uint64_t rows = rows_in_box(map_);
    granules_.reserve(rows * map_.box[0] * unit_bytes(map_) / kGranuleBytes);
    for (std::uint64_t row = 0; row < rows; ++row) {
      add_row();
      map_.im2col ? next_pixel() : next_row();
    }
    return std::move(granules_);
  }

 private:
  void next_row() {
    for (unsigned dimension = 1; dimension < map_.rank; ++dimension) {
      at_[dimension] += map_.steps[dimension];
      if (at_[dimension] - copy_.coordinates[dimension] < map_.box[dimension]) return;
      at_[dimension] = copy_.coordinates[dimension];
    }
  }

  void next_pixel() {
    for (unsigned dimension = 1; dimension + 1 < map_.rank; ++dimension) {
      at_[dimension] += map_.steps[dimension];
      if (at_[dimension] <
          static_cast<std::int64_t>(map_.sizes[dimension]) + map_.upper_corner[dimension - 1])
        return;
      at_[dimension] = map_.lower_corner[dimension - 1];
    }
    ++at_[map_.rank - 1];
  }

  void add_row() {
    std::uint64_t address = map_.address;
    bool inside = true;
    for (unsigned dimension = 1; dimension < map_.rank; ++dimension) {
      const std::uint64_t index = at_[dimension] + (dimension < 4 ? copy_.im2col_offsets[dimension - 1] : 0);
      inside &= index < map_.sizes[dimension];
      address += index * map_.strides[dimension];
    }
    const std::int64_t unit = unit_bytes(map_), end = static_cast<std::int64_t>(map_.sizes[0]) * unit;
    for (std::int64_t byte = at_[0] * unit; byte < (at_[0] + map_.box[0]) * unit; byte += kGranuleBytes) {
      const std::int64_t bytes =
          inside && byte >= 0 ? std::clamp<std::int64_t>(end - byte, 0, kGranuleBytes) : 0;
      // A swizzle flips the low bits of a granule's number by those of its 128-byte line's.
      const std::uint32_t flip = (shared_ >> 7 & low_bits(map_.swizzle)) * kGranuleBytes;
      granules_.push_back({address + byte, shared_ ^ flip, static_cast<std::uint8_t>(bytes)});
      shared_ += kGranuleBytes;
    }
  }

  const BulkCopy& copy_;
  const TensorMap& map_;
  TensorPosition at_{};
  std::uint32_t shared_;
  std::vector<Granule> granules_;
};

}  // namespace

std::string mismatch_of(const BulkCopy& copy, const TensorMap& map) {
  if (copy.mode.dimensions != map.rank)
    return fmt::format("gives {} coordinates for a tensor map of {} dimensions", +copy.mode.dimensions,
                       map.rank);
  if (copy.mode.im2col != map.im2col)
    return map.im2col ? "is tiled, but its tensor map is for im2col"
                      : "is im2col, but its tensor map is tiled";
  if (const std::int64_t byte = std::int64_t{copy.coordinates[0]} * unit_bytes(map);
      byte % kGranuleBytes != 0)
    return fmt::format("starts at byte {} of a row, which is not a multiple of {}", byte, kGranuleBytes);
  if (const std::uint64_t bytes = rows_in_box(map) * map.box[0] * unit_bytes(map); bytes > kLargestBoxBytes)
    return fmt::format("has a box of {} bytes, more than shared memory holds", bytes);
  return {};
}

std::vector<Granule> walk_tensor(const BulkCopy& copy, const TensorMap& map) {
  return TensorWalk(copy, map).run();
}

}  // namespace heddle
