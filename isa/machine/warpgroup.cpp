// A core matrix, eight chunks, has the very layout of one word of an mma's fragment. So a warpgroup's product
// is a series of a warp's, and the lists give the core matrices in the order of the fragments' words.
#include "isa/machine/warpgroup.h"

#include <cstring>

#include "isa/machine/lanes/tensor_core.h"
#include "isa/support/bits.h"

namespace heddle {
namespace {

constexpr unsigned kCoreChunks = 8;

// A matrix descriptor. All distances are in chunks.
class MatrixLayout {
 public:
  MatrixLayout(std::uint64_t descriptor, bool transposed)
      : start_(descriptor & kChunkMask),
        leading_(descriptor >> 16 & kChunkMask),
        stride_(descriptor >> 32 & kChunkMask),
        base_offset_(descriptor >> 49 & 7),
        span_bits_((4 - (descriptor >> 62)) % 4),
        transposed_(transposed) {}

  // The core matrix of the `group`-th eight rows of A or columns of B, and of the `slice`-th 16 bytes of
  // depth.
  void list_core_matrix(unsigned group, unsigned slice, std::uint32_t* offsets) const {
    const std::uint32_t first = start_ + corner(group, slice);
    for (unsigned line = 0; line < kCoreChunks; ++line) {
      const std::uint32_t chunk = first + (line << span_bits_);
      offsets[line] = ((chunk ^ ((chunk / 8 - base_offset_) & span_mask())) & kChunkMask) * sizeof(Chunk);
    }
  }

 private:
  static constexpr std::uint32_t kChunkMask = 0x3fff;

  std::uint32_t span_mask() const { return (1U << span_bits_) - 1; }

  // Core matrices that are neighbours along the contiguous dimension interleave, as many as the swizzle
  // spans.
  std::uint32_t corner(unsigned group, unsigned slice) const {
    const bool along_groups = transposed_ && span_bits_ != 0;
    const unsigned contiguous = along_groups ? group : slice, strided = along_groups ? slice : group;
    return (contiguous & span_mask()) + (contiguous >> span_bits_) * leading_ + strided * stride_;
  }

  std::uint32_t start_, leading_, stride_, base_offset_;
  unsigned span_bits_;  // the swizzle spans 2^span_bits_ chunks
  bool transposed_;
};

std::uint32_t* append_chunks(std::vector<std::uint32_t>& offsets, unsigned count) {
  offsets.resize(offsets.size() + count);
  return offsets.data() + offsets.size() - count;
}

// Only elements of 16 bits can be transposed.
[[gnu::flatten]] HEDDLE_VECTORIZED void make_fragment(std::span<const Chunk> chunks, bool transposed,
                                                      Row* fragment) {
  for (unsigned word = 0; word < chunks.size() / kCoreChunks; ++word) {
    std::uint16_t stored[8][8], turned[8][8];
    std::memcpy(stored, &chunks[word * kCoreChunks], sizeof stored);
    for (unsigned line = 0; transposed && line < 8; ++line) {
      for (unsigned depth = 0; depth < 8; ++depth) turned[line][depth] = stored[depth][line];
    }
    std::memcpy(fragment[word].data(), transposed ? turned : stored, sizeof stored);
  }
}

}  // namespace

void list_chunks_of_a(WarpgroupMode mode, std::uint64_t descriptor, unsigned quarter,
                      std::vector<std::uint32_t>& offsets) {
  const MatrixLayout layout(descriptor, mode.transpose_a);
  std::uint32_t* next = append_chunks(offsets, 4 * kCoreChunks);
  for (unsigned word = 0; word < 4; ++word, next += kCoreChunks)
    layout.list_core_matrix(2 * quarter + word % 2, word / 2, next);
}

void list_chunks_of_b(WarpgroupMode mode, std::uint64_t descriptor, std::vector<std::uint32_t>& offsets) {
  const MatrixLayout layout(descriptor, mode.transpose_b);
  std::uint32_t* next = append_chunks(offsets, mode.steps * mode.step_chunks());
  for (unsigned step = 0; step < mode.steps; ++step) {
    for (unsigned slice = 0; slice < mode.step_chunks() / kCoreChunks; ++slice, next += kCoreChunks)
      layout.list_core_matrix(step, slice, next);
  }
}

struct WarpgroupProduct::Operands {
  struct Quarter {
    lanes::FactorA a;
    lanes::SumFormat format;
    bool adds;
  };
  std::array<Quarter, kWarpgroupWarps> quarters;
  lanes::FactorB b;
};

WarpgroupProduct::WarpgroupProduct() = default;
WarpgroupProduct::WarpgroupProduct(WarpgroupProduct&&) noexcept = default;
WarpgroupProduct& WarpgroupProduct::operator=(WarpgroupProduct&&) noexcept = default;
WarpgroupProduct::~WarpgroupProduct() = default;

void WarpgroupProduct::load_a(WarpgroupMode mode, unsigned quarter, const Row* sources,
                              std::span<const Chunk> chunks) {
  if (!operands_) operands_ = std::make_unique<Operands>();  // most kernels never need them
  auto& [a, format, adds] = operands_->quarters[quarter];
  Row fragment[4];
  if (!mode.a_in_registers) make_fragment(chunks.first(4 * kCoreChunks), mode.transpose_a, fragment);
  lanes::unpack_a(mode.a_in_registers ? sources + kGmmaA : fragment,
                  {mode.a, 4, mode.a == Number::kU4, mode.negate_a}, lanes::kProductRows, a);
  if (mode.sparse) lanes::place_elements(sources[kGmmaMetadata], mode.selector, a);
  format = {mode.half_accumulator, mode.saturate};
  adds = sources[kGmmaAdds][0] != 0;
}

void WarpgroupProduct::load_b(WarpgroupMode mode, std::span<const Chunk> chunks) {
  if (!operands_) operands_ = std::make_unique<Operands>();
  Row fragment[4];
  make_fragment(chunks.first(mode.step_chunks()), mode.transpose_b, fragment);
  lanes::unpack_b(fragment, {mode.b, mode.step_chunks() / kCoreChunks, mode.b == Number::kU4, mode.negate_b},
                  operands_->b);
}

void WarpgroupProduct::accumulate(unsigned quarter, Row* sums) const {
  static constexpr Row kZeros[4] = {};
  const auto& [a, format, adds] = operands_->quarters[quarter];
  lanes::multiply_add(a, operands_->b, format, adds ? sums : kZeros, sums);
}

}  // namespace heddle
