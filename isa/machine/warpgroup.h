// The products of a warpgroup, PTX's wgmma. Each of four warps multiplies its quarter of A, 16 rows, by all
// of B. Its accumulators are a run of general registers from Instruction::target, which only a kGmmaWait
// protects.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "isa/machine/instruction.h"
#include "isa/machine/modifiers.h"

namespace heddle {

inline constexpr unsigned kWarpgroupWarps = 4;

// Single bits are written as U4.
struct WarpgroupMode {
  Number a = Number::kF16, b = Number::kF16;
  std::uint8_t steps : 6 = 1;     // of 8 columns each, up to 32
  std::uint8_t selector : 1 = 0;  // of the lanes that give the metadata
  bool sparse : 1 = false;
  bool a_in_registers : 1 = false;
  bool half_accumulator : 1 = false;
  bool saturate : 1 = false;
  bool negate_a : 1 = false, negate_b : 1 = false;
  bool transpose_a : 1 = false, transpose_b : 1 = false;
  bool commits : 1 = false;  // it closes its group

  unsigned step_registers() const { return half_accumulator ? 2 : 4; }
  unsigned step_chunks() const { return sparse ? 32 : 16; }
  unsigned accumulators() const { return steps * step_registers(); }
};

// The sources of kGmma. A is four registers, or a descriptor of two words.
inline constexpr unsigned kGmmaB = 0, kGmmaAdds = 2, kGmmaMetadata = 3, kGmmaA = 4;

// Shared memory gives the operands in chunks of 16 aligned bytes.
using Chunk = std::array<std::byte, 16>;

// Each appends the offsets in shared memory of the chunks that a product reads. Eight in a row are one core
// matrix, and so one wavefront unless the descriptor makes them conflict. A quarter of A has 32, and those of
// B come step by step.
void list_chunks_of_a(WarpgroupMode mode, std::uint64_t descriptor, unsigned quarter,
                      std::vector<std::uint32_t>& offsets);
void list_chunks_of_b(WarpgroupMode mode, std::uint64_t descriptor, std::vector<std::uint32_t>& offsets);

// A descriptor is the same in every lane.
inline std::uint64_t descriptor_in(const Row* words) {
  return std::uint64_t{words[1][0]} << 32 | words[0][0];
}

// The arithmetic. Chunks come in the order of their lists. One object serves any number of products in turn.
class WarpgroupProduct {
 public:
  WarpgroupProduct();
  WarpgroupProduct(WarpgroupProduct&&) noexcept;
  WarpgroupProduct& operator=(WarpgroupProduct&&) noexcept;
  ~WarpgroupProduct();

  // `sources` are those of the quarter's warp. It has no chunks if A is in registers.
  void load_a(WarpgroupMode mode, unsigned quarter, const Row* sources, std::span<const Chunk> chunks);
  // The step_chunks() of one step.
  void load_b(WarpgroupMode mode, std::span<const Chunk> chunks);
  // Updates that step's step_registers() accumulators, or replaces them if the predicate was false.
  void accumulate(unsigned quarter, Row* sums) const;

 private:
  struct Operands;
  std::unique_ptr<Operands> operands_;
};

}  // namespace heddle
