// Multiplies unpacked factors and adds the products. Vectors run down the columns.

#include <algorithm>
#include <array>

#include "isa/machine/lanes/float_bits.h"
#include "isa/machine/lanes/tensor_core.h"

namespace heddle::lanes {
namespace {

constexpr std::size_t kTileSums = kProductRows * kProductColumns;
template <class T>
using Tile = std::array<T, kTileSums>;  // column by column
using SumTile = Tile<Word>;

// Where a fragment's word of lane 4 * row + pair lies in a tile.
constexpr std::size_t place_in_tile(std::size_t word, std::size_t row, std::size_t pair) {
  return (2 * pair + word % 2) * kProductRows + word / 2 * 8 + row;
}

void to_columns(const Row* __restrict fragment, SumTile& sums) {
  for (std::size_t word = 0; word < 4; ++word) {
#pragma GCC unroll 1
    for (std::size_t row = 0; row < 8; ++row) {
      for (std::size_t pair = 0; pair < 4; ++pair)
        sums[place_in_tile(word, row, pair)] = fragment[word][4 * row + pair];
    }
  }
}

void to_fragment(const SumTile& sums, Row* __restrict fragment) {
  for (std::size_t word = 0; word < 4; ++word) {
#pragma GCC unroll 1
    for (std::size_t row = 0; row < 8; ++row) {
      for (std::size_t pair = 0; pair < 4; ++pair)
        fragment[word][4 * row + pair] = sums[place_in_tile(word, row, pair)];
    }
  }
}

// The inner loops use the compiler's vector types: left to itself, it keeps their totals in memory.
constexpr std::size_t kVectorBytes = 32;
template <class T>
using HostVector [[gnu::vector_size(kVectorBytes)]] = T;
using Floats = HostVector<float>;
using Integers = HostVector<std::int32_t>;
using Exponents = HostVector<std::int16_t>;

// A vector in the place of its first element, however that is aligned.
template <class T>
struct [[gnu::packed, gnu::may_alias]] InPlace {
  HostVector<T> vector;
};
template <class T>
const InPlace<T>& vector_at(const T& first) {
  return reinterpret_cast<const InPlace<T>&>(first);
}
template <class T>
InPlace<T>& vector_at(T& first) {
  return reinterpret_cast<InPlace<T>&>(first);
}

const std::int16_t* choices_for(const FactorA& a, std::int16_t) { return a.choice; }
const std::int32_t* choices_for(const FactorA& a, float) { return a.wide_choice; }

// Calls fold(totals, index of the first, elements of A, elements of B) for all the elements that meet.
// `of_a` and `of_b` are the factors' values or their exponents.
template <bool Sparse, class Total, class Element, class Fold>
void fold_products(const FactorA& a, const Element* of_a, const Element* of_b, Tile<Total>& totals,
                   Fold fold) {
  using Elements = HostVector<Element>;
  constexpr std::size_t kWidth = kVectorBytes / sizeof(Element), kHeld = 4;
#pragma GCC unroll 1
  for (std::size_t first = 0; first < kTileSums; first += kHeld * kWidth) {
    HostVector<Total> held[kHeld];
    for (std::size_t part = 0; part < kHeld; ++part)
      held[part] = vector_at(totals[first + part * kWidth]).vector;
    for (std::size_t depth = 0; depth < a.depth; ++depth) {
#pragma GCC unroll 4
      for (std::size_t part = 0; part < kHeld; ++part) {
        const std::size_t own = depth * kProductRows + part * kWidth % kProductRows;
        const Element* column = of_b + first / kProductRows + part * kWidth / kProductRows;
        const auto met = [&](unsigned choice) {
          return column[(Sparse ? a.places[depth][choice] : depth) * kProductColumns];
        };
        Elements right = met(0) - Elements{};  // in every lane
        if constexpr (Sparse) {
          const auto choice = vector_at(choices_for(a, Element{})[own]).vector;
          right = choice < 2 ? (choice == 0 ? right : met(1)) : (choice == 2 ? met(2) - Elements{} : met(3));
        }
        const Elements left = vector_at(of_a[own]).vector;
        fold(held[part], first + part * kWidth, left, right);
      }
    }
    for (std::size_t part = 0; part < kHeld; ++part)
      vector_at(totals[first + part * kWidth]).vector = held[part];
  }
}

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
  Word most = 0, least = ~Word{0};  // but for zeros, which wrap around
  for (const Word sum : sums) {
    const Word size = sum << 1;
    most = size > most ? size : most;
    least = size - 1 < least ? size - 1 : least;
  }
  return most < kInfinity32 << 1 && least >= Word{127 + kLowestModerateSum} << 24;
}

// The products and the addend are aligned to the largest exponent among them, cut off a fixed number of bits
// below it, and added exactly.
class Precision {
 public:
  Precision(Number factors, bool half)
      : aligned_bits_(bits_of(factors) == 8 ? 13 : 25),
        of_subnormals_(half ? -14 : -126),
        dropped_(low_bits(52 - (bits_of(factors) == 8 && !half ? 13 : 23))),
        odd_(half ? dropped_ + 1 : 0) {}

  std::int32_t exponent_of(Word addend, std::int32_t of_zero) const {
    const auto exponent = static_cast<std::int32_t>(addend >> 23 & 0xff) - 127;
    return static_cast<std::int32_t>(
        blend(mask_if(addend << 1 != 0), exponent < of_subnormals_ ? of_subnormals_ : exponent, of_zero));
  }
  std::int32_t last_place(std::int32_t largest) const { return largest - aligned_bits_; }
  // Sums of FP32 are cut off. Those of FP16 are rounded to odd, so that they can be rounded again.
  double shorten(double sum) const {
    return as_double((bits(sum) & ~dropped_) | (((bits(sum) & dropped_) + dropped_) & odd_));
  }

 private:
  std::int32_t aligned_bits_, of_subnormals_;
  Pair dropped_, odd_;
};

// One sum of any operands.
float add_any_floats(const FactorA& a, const FactorB& b, const Precision& precision, std::size_t index,
                     float addend) {
  double terms[FactorA::kDepth + 1], rough = terms[a.depth] = addend;
  std::int32_t largest = precision.exponent_of(bits(addend), kLowestAlignment);
  for (std::size_t depth = 0; depth < a.depth; ++depth) {
    const std::size_t own = depth * kProductRows + index % kProductRows;
    const std::size_t met =
        (a.sparse ? a.places[depth][a.choice[own]] : depth) * kProductColumns + index / kProductRows;
    rough += terms[depth] = double{a.value[own]} * b.value[met];
    largest = std::max(largest, a.exponent[own] + b.exponent[met]);
  }
  if (!std::isfinite(rough)) return static_cast<float>(rough);
  const auto scale = power_of_two<double>(-precision.last_place(largest));
  std::int64_t total = 0;
  for (std::size_t term = 0; term <= a.depth; ++term) total += static_cast<std::int64_t>(terms[term] * scale);
  const double sum = precision.shorten(static_cast<double>(total)) / scale;
  return std::fabs(sum) >= 0x1p128 ? static_cast<float>(sum) : Narrower(Rounding::kZero)(sum);
}

[[gnu::noinline]] void add_extreme_floats(const FactorA& a, const FactorB& b, const Precision& precision,
                                          SumTile& sums) {
  for (std::size_t index = 0; index < kTileSums; ++index)
    sums[index] = canonical(add_any_floats(a, b, precision, index, as_float(sums[index])));
}

template <bool Sparse>
void add_moderate_floats(const FactorA& a, const FactorB& b, const Precision precision, SumTile& sums) {
  alignas(kVectorBytes) Tile<std::int16_t> largest;
  for (std::size_t index = 0; index < kTileSums; ++index)
    largest[index] = static_cast<std::int16_t>(precision.exponent_of(sums[index], kLowestModerateSum));
  fold_products<Sparse>(a, a.exponent, b.exponent, largest,
                        [](Exponents& so_far, std::size_t, const Exponents& left, const Exponents& right) {
                          const Exponents product = left + right, before = so_far;
                          so_far = product > before ? product : before;
                        });

  alignas(kVectorBytes) Tile<float> scale;
  alignas(kVectorBytes) Tile<std::int32_t> addends, products;  // sixteen products below 4 just fit
  for (std::size_t index = 0; index < kTileSums; ++index) {
    scale[index] = power_of_two<float>(-precision.last_place(largest[index]));
    addends[index] = static_cast<std::int32_t>(as_float(sums[index]) * scale[index]);
  }
  products = {};
  fold_products<Sparse>(a, a.value, b.value, products,
                        [&](Integers& so_far, std::size_t index, const Floats& left, const Floats& right) {
                          so_far += __builtin_convertvector(left * right * vector_at(scale[index]).vector,
                                                            Integers);
                        });

  for (std::size_t index = 0; index < kTileSums; ++index) {
    const double total = precision.shorten(static_cast<double>(products[index]) + addends[index]);
    sums[index] = bits(static_cast<float>(total) * power_of_two<float>(precision.last_place(largest[index])));
  }
}

template <bool Sparse>
void add_integers(const FactorA& a, const FactorB& b, bool saturate, SumTile& sums) {
  alignas(kVectorBytes) Tile<float> products{};  // they are small enough to be exact
  fold_products<Sparse>(
      a, a.value, b.value, products,
      [](Floats& so_far, std::size_t, const Floats& left, const Floats& right) { so_far += left * right; });
  const Word saturates = mask_if(saturate);
  for (std::size_t index = 0; index < kTileSums; ++index) {
    const auto product = static_cast<Word>(static_cast<std::int32_t>(products[index]));
    const Word sum = sums[index] + product,
               overflows = mask_if(((sum ^ sums[index]) & (sum ^ product)) >= kSign32);
    sums[index] = blend(saturates & overflows, ~kSign32 + (product >> 31), sum);
  }
}

void add_common_bits(const FactorA& a, const FactorB& b, SumTile& sums) {
  for (std::size_t word = 0; word < a.depth; ++word) {
    for (std::size_t index = 0; index < kTileSums; ++index)
      sums[index] +=
          std::popcount(a.packed[word][index % kProductRows] & b.packed[word][index / kProductRows]);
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
  alignas(kVectorBytes) SumTile sums;
  to_columns(format.half ? floats : c, sums);

  const Precision precision(a.type, format.half);
  if (a.single_bits) {
    add_common_bits(a, b, sums);
  } else if (!is_float(a.type)) {
    a.sparse ? add_integers<true>(a, b, format.saturate, sums)
             : add_integers<false>(a, b, format.saturate, sums);
  } else if (a.moderate && b.moderate && are_moderate(sums)) {
    a.sparse ? add_moderate_floats<true>(a, b, precision, sums)
             : add_moderate_floats<false>(a, b, precision, sums);
  } else {
    add_extreme_floats(a, b, precision, sums);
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
