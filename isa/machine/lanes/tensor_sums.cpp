// Multiplies unpacked factors and adds the products. Every inner loop runs down a column of 16 sums.

#include <algorithm>

#include "isa/machine/lanes/float_bits.h"
#include "isa/machine/lanes/tensor_core.h"

namespace heddle::lanes {
namespace {

constexpr unsigned kSumsInColumn = kProductRows;
using SumTile = Word[kProductColumns][kSumsInColumn];

void to_columns(const Row* __restrict fragment, SumTile& sums) {
  for (unsigned word = 0; word < 4; ++word) {
#pragma GCC unroll 1
    for (unsigned row = 0; row < 8; ++row) {
      for (unsigned pair = 0; pair < 4; ++pair)
        sums[2 * pair + word % 2][word / 2 * 8 + row] = fragment[word][4 * row + pair];
    }
  }
}

void to_fragment(const SumTile& sums, Row* __restrict fragment) {
  for (unsigned word = 0; word < 4; ++word) {
#pragma GCC unroll 1
    for (unsigned row = 0; row < 8; ++row) {
      for (unsigned pair = 0; pair < 4; ++pair)
        fragment[word][4 * row + pair] = sums[2 * pair + word % 2][word / 2 * 8 + row];
    }
  }
}

// The elements of one column of B that those of A meet.
struct DenseColumn {
  const FactorB& b;
  unsigned column;

  DenseColumn(const FactorA&, const FactorB& factor, unsigned index) : b(factor), column(index) {}
  float value(unsigned depth, unsigned) const { return b.value[depth][column]; }
  std::int16_t exponent(unsigned depth, unsigned) const { return b.exponent[depth][column]; }
};

struct GatheredColumn {
  float values[FactorA::kDepth][kSumsInColumn];
  std::int16_t exponents[FactorA::kDepth][kSumsInColumn];

  GatheredColumn(const FactorA& a, const FactorB& b, unsigned column) {
    for (unsigned depth = 0; depth < a.depth; ++depth) {
      for (unsigned row = 0; row < kSumsInColumn; ++row) {
        const unsigned place = a.sparse ? a.place[depth][row] : depth;
        values[depth][row] = b.value[place][column];
        exponents[depth][row] = is_float(a.type) ? b.exponent[place][column] : 0;
      }
    }
  }
  float value(unsigned depth, unsigned row) const { return values[depth][row]; }
  std::int16_t exponent(unsigned depth, unsigned row) const { return exponents[depth][row]; }
};

template <class Real>
Real power_of_two(std::int32_t exponent) {
  if constexpr (sizeof(Real) == 4)
    return as_float(static_cast<Word>(127 + exponent) << 23);
  else
    return as_double(static_cast<Pair>(1023 + exponent) << 52);
}

// With moderate factors and no addend below 2^kLowestModerateSum, every step fits FP32's normal range.
constexpr std::int32_t kLowestModerateSum = -100, kLowestAlignment = -133;

bool are_moderate(const SumTile& sums) {
  Word extreme = 0;
  for (const auto& column : sums) {
#pragma GCC unroll 2
    for (const Word sum : column) {
      const auto size = static_cast<std::int32_t>(sum & ~kSign32);
      extreme |= mask_if(size >= std::int32_t{kInfinity32}) |
                 (mask_if(size != 0) & mask_if(size < (127 + kLowestModerateSum) << 23));
    }
  }
  return extreme == 0;
}

// The products and the addend are aligned to the largest exponent among them, cut off a fixed number of bits
// below it, and added exactly. Sums of FP32 are cut off too; those of FP16 come back rounded to odd.
// Real is float if everything is moderate, and otherwise double.
template <class Real, class Column>
void add_floats(const FactorA& a, const Column& b, bool half, Word* __restrict sums) {
  constexpr bool kModerate = sizeof(Real) == 4;
  const bool is_fp8 = bits_of(a.type) == 8;
  const std::int32_t aligned_bits = is_fp8 ? 13 : 25, fraction_bits = is_fp8 ? 13 : 23;
  const std::int32_t lowest_of_addend = half ? -14 : -126;

  std::int16_t largest[kSumsInColumn];
#pragma GCC unroll 1
  for (unsigned row = 0; row < kSumsInColumn; ++row) {
    const std::int32_t exponent =
        std::max(static_cast<std::int32_t>(sums[row] >> 23 & 0xff) - 127, lowest_of_addend);
    largest[row] = static_cast<std::int16_t>(
        blend(mask_if(sums[row] << 1 != 0), exponent, kModerate ? kLowestModerateSum : kLowestAlignment));
  }
#pragma GCC unroll 4
  for (unsigned depth = 0; depth < a.depth; ++depth) {
#pragma GCC unroll 1
    for (unsigned row = 0; row < kSumsInColumn; ++row) {
      largest[row] =
          std::max(largest[row], static_cast<std::int16_t>(a.exponent[depth][row] + b.exponent(depth, row)));
    }
  }

  Real scale[kSumsInColumn], special[kSumsInColumn] = {};  // the sum of the infinite and NaN terms
  const auto align = [&](Real term, unsigned row) {
    if constexpr (!kModerate) {
      const bool finite = std::isfinite(term);
      special[row] += finite ? 0 : term;
      term = finite ? term : 0;
    }
    return static_cast<std::int32_t>(term * scale[row]);
  };
  std::int32_t addend[kSumsInColumn], products[kSumsInColumn] = {};  // sixteen products below 4 just fit
#pragma GCC unroll 2
  for (unsigned row = 0; row < kSumsInColumn; ++row) {
    scale[row] = power_of_two<Real>(aligned_bits - largest[row]);
    addend[row] = align(as_float(sums[row]), row);
  }
#pragma GCC unroll 4
  for (unsigned depth = 0; depth < a.depth; ++depth) {
#pragma GCC unroll 2
    for (unsigned row = 0; row < kSumsInColumn; ++row)
      products[row] += align(Real{a.value[depth][row]} * b.value(depth, row), row);
  }

  const Pair dropped = low_bits(52 - fraction_bits), odd = half && !is_fp8 ? dropped + 1 : 0;
#pragma GCC unroll 2
  for (unsigned row = 0; row < kSumsInColumn; ++row) {
    const Pair exact = bits(static_cast<double>(products[row]) + addend[row]);
    const Pair cut = (exact & ~dropped) | (((exact & dropped) + dropped) & odd);
    const Real sum = static_cast<Real>(as_double(cut)) * power_of_two<Real>(largest[row] - aligned_bits);
    if constexpr (kModerate) {
      sums[row] = bits(sum);
    } else {
      const float finite =
          std::fabs(sum) >= 0x1p128 ? static_cast<float>(sum) : Narrower(Rounding::kZero)(sum);
      sums[row] = canonical(special[row] != 0 ? static_cast<float>(special[row]) : finite);
    }
  }
}

// FP32 holds these sums of small integers exactly.
template <class Column>
void add_integers(const FactorA& a, const Column& b, bool saturate, Word* __restrict sums) {
  float products[kSumsInColumn] = {};
#pragma GCC unroll 4
  for (unsigned depth = 0; depth < a.depth; ++depth) {
#pragma GCC unroll 2
    for (unsigned row = 0; row < kSumsInColumn; ++row)
      products[row] += a.value[depth][row] * b.value(depth, row);
  }
  const Word saturates = mask_if(saturate);
#pragma GCC unroll 2
  for (unsigned row = 0; row < kSumsInColumn; ++row) {
    const auto product = static_cast<Word>(static_cast<std::int32_t>(products[row]));
    const Word sum = sums[row] + product,
               overflows = mask_if(((sum ^ sums[row]) & (sum ^ product)) >= kSign32);
    sums[row] = blend(saturates & overflows, ~kSign32 + (product >> 31), sum);
  }
}

void add_common_bits(const FactorA& a, const FactorB& b, unsigned column, Word* sums) {
  for (unsigned word = 0; word < a.depth; ++word) {
    for (unsigned row = 0; row < kSumsInColumn; ++row)
      sums[row] += std::popcount(a.packed[word][row] & b.packed[word][column]);
  }
}

// Rare, so it is compiled only once.
[[gnu::noinline]] void add_extreme_floats(const FactorA& a, const FactorB& b, bool half, SumTile& sums) {
  for (unsigned column = 0; column < kProductColumns; ++column)
    add_floats<double>(a, GatheredColumn(a, b, column), half, sums[column]);
}

template <class Column>
void add_columns(const FactorA& a, const FactorB& b, SumFormat format, SumTile& sums) {
#pragma GCC unroll 1
  for (unsigned column = 0; column < kProductColumns; ++column) {
    const Column met(a, b, column);
    if (is_float(a.type))
      add_floats<float>(a, met, format.half, sums[column]);
    else
      add_integers(a, met, format.saturate, sums[column]);
  }
}

}  // namespace

[[gnu::flatten]] HEDDLE_VECTORIZED void multiply_add(const FactorA& a, const FactorB& b, SumFormat format,
                                                     const Row* c, Row* d) {
  Row floats[4];
  for (unsigned word = 0; format.half && word < 2; ++word) {
    each_lane(c + word, floats + 2 * word, [](Word halves) {
      return TwoResults{bits(Float16::widen(halves)), bits(Float16::widen(halves >> 16))};
    });
  }
  alignas(64) SumTile sums;
  to_columns(format.half ? floats : c, sums);

  if (a.single_bits) {
    for (unsigned column = 0; column < kProductColumns; ++column) add_common_bits(a, b, column, sums[column]);
  } else if (is_float(a.type) && !(a.moderate && b.moderate && are_moderate(sums))) {
    add_extreme_floats(a, b, format.half, sums);
  } else if (a.sparse) {
    add_columns<GatheredColumn>(a, b, format, sums);
  } else {
    add_columns<DenseColumn>(a, b, format, sums);
  }

  to_fragment(sums, format.half ? floats : d);
  for (unsigned word = 0; format.half && word < 2; ++word) {
    each_lane(floats + 2 * word, d + word, [](float low, float high) {
      const auto narrow = [](float sum) { return Float16::narrow(std::fabs(sum) <= 0x1p-25F ? 0 : sum); };
      return narrow(low) | narrow(high) << 16;  // never -0
    });
  }
}

}  // namespace heddle::lanes
