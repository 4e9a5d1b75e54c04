// A tensor map: 128 bytes that describe a tensor in global memory, and the box of it that one copy moves. The
// layout is NVIDIA's, because their machine code edits a map with plain loads and stores.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "isa/machine/bulk_copy.h"

namespace heddle {

inline constexpr unsigned kMaxTensorRank = 5, kTensorMapAlignment = 64, kTensorAddressBits = 57;
inline constexpr std::uint32_t kLargestBoxBytes = 256 << 10;  // more than any SM's shared memory

namespace map_field {

struct Field {
  unsigned first, bits;  // counted from the map's first bit
};

inline constexpr Field kAddress{0, 64}, kIm2col{64, 1}, kRank{68, 3}, kType{71, 4}, kInterleave{75, 2},
    kSwizzle{77, 2}, kFillsWithNan{79, 1}, kRoundsToTf32{80, 1}, kPromotion{81, 2}, kPixels{480, 10};
// The driver derives these two from the rest, and the hardware does not read them.
inline constexpr Field kBoxBytes{512, 32}, kSwizzlePeriod{576, 32};
// The stride of dimension `index` + 1, in units of 16 bytes, lies in two pieces.
constexpr Field stride_low(unsigned index) { return {96 + 32 * index, 32}; }
constexpr Field stride_high(unsigned index) { return {224 + 4 * index, 4}; }
// These three, like kRank and kPixels, hold one less than their value.
constexpr Field size(unsigned dimension) { return {256 + 32 * dimension, 32}; }
constexpr Field step(unsigned dimension) { return {416 + 3 * dimension, 3}; }
constexpr Field box(unsigned dimension) { return {440 + 8 * dimension, 8}; }

}  // namespace map_field

// In the order of tensormap.replace's .elemtype, which is not that of CUtensorMapDataType.
enum class TensorType : std::uint8_t {
  kU8,
  kU16,
  kU32,
  kS32,
  kU64,
  kS64,
  kF16,
  kF32,
  kF32Ftz,
  kF64,
  kBf16,
  kUnknown
};

// The bits that each of an im2col copy's offsets has, and each corner of its map.
constexpr unsigned im2col_bits(unsigned rank) { return 16 / (rank - 2); }

struct TensorMap {
  template <class T>
  using PerDimension = std::array<T, kMaxTensorRank>;  // the innermost first

  std::uint64_t address = 0;
  unsigned rank = 1;
  TensorType type = TensorType::kU8;
  bool rounds_to_tf32 = false, fills_with_nan = false;
  unsigned interleave = 0, swizzle = 0, promotion = 0;  // numbered as in CUDA: 0 is none
  PerDimension<std::uint64_t> sizes{1, 1, 1, 1, 1};
  PerDimension<std::uint64_t> strides{};  // in bytes; the first is unused
  PerDimension<std::uint32_t> box{1, 1, 1, 1, 1}, steps{1, 1, 1, 1, 1};

  // An im2col copy takes box[0] channels from each of `pixels` pixels. The corners move the edges of the
  // image within which it walks.
  bool im2col = false;
  std::uint32_t pixels = 1;
  std::array<std::int32_t, 3> lower_corner{}, upper_corner{};

  void set_cuda_type(std::size_t number);  // a CUtensorMapDataType
  unsigned element_bytes() const;
  // A tensor's dimensions are (C, W, H, D, N), but an interleaved one's are (W, H, D, C, N): there each pixel
  // has a slice of 16 or 32 bytes of its channels, and C counts the slices. A unit is an element, or a slice.
  unsigned unit_bytes() const { return interleave == 0 ? element_bytes() : 8U << interleave; }
  unsigned first_spatial_dimension() const { return interleave == 0 ? 1 : 0; }
  bool holds_floats() const { return type >= TensorType::kF16; }
  unsigned swizzle_bytes() const { return kGranuleBytes << swizzle; }
};

TensorMapBytes pack(const TensorMap& map);
TensorMap unpack_tensor_map(const TensorMapBytes& bytes);

// Why the hardware cannot copy with this map, or nothing if it can.
std::string flaw_of(const TensorMap& map);
// Why NVIDIA's driver would not encode it, or nothing. It checks all that the hardware does, and more.
std::string encoding_flaw_of(const TensorMap& map, std::uint32_t sm_shared_bytes);

}  // namespace heddle
