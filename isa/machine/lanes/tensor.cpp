// The matrix products of one warp, PTX's mma. tensor_core.h describes the fragments.

#include <algorithm>

#include "isa/machine/lanes/loops.h"
#include "isa/machine/lanes/tensor_core.h"

namespace heddle::lanes {
namespace {

template <bool SingleBits>
void mma(In in, Out out, Word modifiers, LaneMask) {
  const auto mode = decode<MatrixMode>(modifiers);
  const Row* addend = in + mode.a_words() + mode.b_words();
  FactorA a;
  FactorB b;
  unpack_a(in, {mode.a, mode.a_words(), SingleBits}, mode.rows(), a);
  unpack_b(in + mode.a_words(), {mode.b, mode.b_words(), SingleBits}, b);
  if (mode.sparse) place_elements(addend[mode.c_words()], mode.selector, a);
  const SumFormat format{mode.half_accumulator, mode.saturate};
  if (mode.sixteen_rows) return multiply_add(a, b, format, addend, out);
  Row sums[4] = {addend[0], addend[1]};
  multiply_add(a, b, format, sums, sums);
  std::copy_n(sums, 2, out);
}

// 8x8x4: a chain of fused multiply-adds along the depth.
void dmma(In in, Out out, Word modifiers, LaneMask active) {
  const Word fma_mode = encode(FloatMode{.rounding = decode<MatrixMode>(modifiers).rounding});
  const LaneFunction fma = kDfma.fastest();
  std::copy_n(in + 4, 4, out);
  for (unsigned step = 0; step < 8; ++step) {
    const unsigned column = step / 4, depth = step % 4;
    Row sources[6];
    for (unsigned word = 0; word < 2; ++word) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        sources[word][lane] = in[word][lane / 4 * 4 + depth];
        sources[2 + word][lane] = in[2 + word][(lane % 4 * 2 + column) * 4 + depth];
      }
      sources[4 + word] = out[2 * column + word];
    }
    fma(sources, out + 2 * column, fma_mode, active);
  }
}

}  // namespace

const LaneCode kHmma = {mma<false>}, kImma = {mma<false>}, kBmma = {mma<true>}, kDmma = {dmma};

}  // namespace heddle::lanes
