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
  return {(upper ? 464 : 448) + index * im2col_bits(rank), im2col_bits(rank)};
}

std::int32_t read_signed_field(const TensorMapBytes& bytes, Field field) {
  const std::uint64_t sign = bit(field.bits - 1);
  return static_cast<std::int32_t>((read_field(bytes, field) ^ sign) - sign);
}

std::uint64_t nominal_box_bytes(const TensorMap& map) {
  if (map.im2col) return std::uint64_t{map.element_bytes()} * map.box[0] * map.pixels;
  std::uint64_t bytes = map.element_bytes();
  for (unsigned dimension = 0; dimension < map.rank; ++dimension)
    bytes *= map.box[dimension] / map.steps[dimension];
  return bytes;
}

unsigned global_alignment(const TensorMap& map) { return map.interleave == 2 ? 32 : kGranuleBytes; }

std::string outside_range(const std::string& subject, std::int64_t value, std::int64_t low,
                          std::int64_t high) {
  return value >= low && value <= high
             ? ""
             : fmt::format("{} is {}, and not from {} to {}", subject, value, low, high);
}

std::string row_flaw_of(const TensorMap& map) {
  const std::uint64_t row = std::uint64_t{map.box[0]} * map.element_bytes();
  if (row % kGranuleBytes != 0)
    return fmt::format("a row of its box has {} bytes, which is not a multiple of {}", row, kGranuleBytes);
  if (map.interleave == 0 && map.swizzle != 0 && row > map.swizzle_bytes())
    return fmt::format("a row of its box has {} bytes, more than the swizzle's {}", row, map.swizzle_bytes());
  return {};
}

std::string dimension_flaw_of(const TensorMap& map, unsigned dimension) {
  const auto limit = [&](const char* what, std::int64_t value, std::int64_t most) {
    return outside_range(fmt::format("the {} of dimension {}", what, dimension), value, 1, most);
  };
  for (const std::string& flaw :
       {limit("size", map.sizes[dimension], bit(32)), limit("box", map.box[dimension], 256),
        limit("step", map.steps[dimension], 8)}) {
    if (!flaw.empty()) return flaw;
  }
  const std::uint64_t stride = map.strides[dimension];
  if (stride % global_alignment(map) == 0 && stride < bit(40)) return {};
  return fmt::format("the stride of dimension {} is {} bytes, and not a multiple of {} below 2^40", dimension,
                     stride, global_alignment(map));
}

std::string im2col_flaw_of(const TensorMap& map) {
  const auto reach = static_cast<std::int64_t>(bit(im2col_bits(map.rank) - 1));
  for (unsigned index = 0; index + 2 < map.rank; ++index) {
    const std::int32_t lower = map.lower_corner[index], upper = map.upper_corner[index];
    for (const std::int32_t corner : {lower, upper})
      if (std::string flaw = outside_range("a corner", corner, -reach, reach - 1); !flaw.empty()) return flaw;
    const unsigned dimension = map.first_spatial_dimension() + index;
    if (static_cast<std::int32_t>(map.sizes[dimension] + upper) <= lower)
      return fmt::format("its corners leave no pixel in dimension {}", dimension);
  }
  return outside_range("its number of pixels", map.pixels, 1, 1024);
}

}  // namespace

void TensorMap::set_cuda_type(std::size_t number) {
  using enum TensorType;
  constexpr TensorType kTypes[] = {kU8,  kU16, kU32,  kS32,    kU64, kS64,   kF16,
                                   kF32, kF64, kBf16, kF32Ftz, kF32, kF32Ftz};
  constexpr std::size_t kFirstTf32 = 11;
  type = number < std::size(kTypes) ? kTypes[number] : kUnknown;
  rounds_to_tf32 = number >= kFirstTf32;
}

unsigned TensorMap::element_bytes() const {
  constexpr unsigned kBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2};
  return type < TensorType::kUnknown ? kBytes[static_cast<unsigned>(type)] : 1;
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
  add(kBoxBytes, nominal_box_bytes(map));
  add(kSwizzlePeriod, map.swizzle == 0 ? kGranuleBytes : 128 << map.swizzle);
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
  if (map.type >= TensorType::kUnknown) return "its element type is none that this GPU knows";
  if (map.interleave > 2) return "its interleave is none that this GPU knows";
  if (map.swizzle > 3) return "its swizzle is none that this GPU knows";
  if ((map.im2col || map.interleave != 0) && map.rank < 3)
    return "an im2col or interleaved tensor needs at least 3 dimensions";
  if (map.address % global_alignment(map) != 0)
    return fmt::format("the tensor's address, {:#x}, is not a multiple of {}", map.address,
                       global_alignment(map));
  if (map.fills_with_nan && !map.holds_floats()) return "it asks to fill integers with NaN";
  if (map.rounds_to_tf32 && !(map.holds_floats() && map.element_bytes() == 4))
    return "it asks to round to TF32 elements that are not f32";
  return map.interleave == 0 ? row_flaw_of(map) : "";
}

std::string encoding_flaw_of(const TensorMap& map, std::uint32_t sm_shared_bytes) {
  std::string flaw = flaw_of(map);
  if (flaw.empty()) flaw = row_flaw_of(map);
  for (unsigned dimension = 0; flaw.empty() && dimension < map.rank; ++dimension)
    flaw = dimension_flaw_of(map, dimension);
  if (flaw.empty() && map.im2col) flaw = im2col_flaw_of(map);
  if (!flaw.empty()) return flaw;
  if (map.address >= bit(kTensorAddressBits))
    return fmt::format("the tensor's address, {:#x}, has more than {} bits", map.address, kTensorAddressBits);
  if (map.promotion > 3) return "its L2 promotion is none that this GPU knows";
  if (const std::uint64_t bytes = nominal_box_bytes(map); bytes > sm_shared_bytes)
    return fmt::format("its box has {} bytes, more than an SM's shared memory", bytes);
  return {};
}

}  // namespace heddle
