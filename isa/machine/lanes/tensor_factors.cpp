// Unpacks the factors of a matrix product.

#include <algorithm>

#include "isa/machine/lanes/float_bits.h"
#include "isa/machine/lanes/tensor_core.h"

namespace heddle::lanes {
namespace {

constexpr std::int32_t kExponentOfZero = -1000;  // so low that a zero product takes no part in the alignment
constexpr std::int32_t kModerateExponent = 48;

float widen_e4m3(Word byte) {
  const Word half = (byte & 0x80) << 8 | (byte & 0x7f) << 7;
  return as_float(bits(Float16::widen(half) * 0x1p8F) | mask_if((byte & 0x7f) == 0x7f));
}

template <unsigned Lines>
void gather_words(const Row* __restrict fragment, unsigned words, unsigned groups, Factor<Lines>& factor) {
  for (unsigned word = 0; word < words; ++word) {
    Word quarters[4][8];
#pragma GCC unroll 1
    for (unsigned line = 0; line < 8; ++line) {
      for (unsigned quarter = 0; quarter < 4; ++quarter)
        quarters[quarter][line] = fragment[word][4 * line + quarter];
    }
    for (unsigned quarter = 0; quarter < 4; ++quarter)
      std::copy_n(quarters[quarter], 8, &factor.packed[word / groups * 4 + quarter][word % groups * 8]);
  }
}

// `widen` gets an element in the low bits of a word.
template <unsigned Lines, class Widen>
void widen_elements(unsigned width, Factor<Lines>& factor, Widen widen) {
  for (std::size_t depth = 0, depths = factor.depth; depth < depths; ++depth) {
    const Word* __restrict words = factor.packed[depth * width / 32];
    float* __restrict values = factor.value + depth * Lines;
    const unsigned shift = depth * width % 32;
#pragma GCC unroll 2
    for (unsigned line = 0; line < Lines; ++line) values[line] = widen(words[line] >> shift);
  }
}

template <unsigned Lines>
void find_exponents(bool negate, Factor<Lines>& factor) {
  const std::int32_t lowest = factor.type == Number::kE4m3                                  ? -6
                              : factor.type == Number::kF16 || factor.type == Number::kE5m2 ? -14
                                                                                            : -126;
  const Word sign = negate ? kSign32 : 0;
  Word extreme = 0;
  const std::size_t elements = factor.depth * Lines / 32 * 32;  // so that no loop is compiled for a remainder
  for (std::size_t index = 0; index < elements; ++index) {
    const Word word = bits(factor.value[index]), nonzero = mask_if(word << 1 != 0);
    const std::int32_t exponent = std::max(static_cast<std::int32_t>(word >> 23 & 0xff) - 127, lowest);
    extreme |= nonzero & mask_if(std::abs(exponent) > kModerateExponent);
    factor.exponent[index] = static_cast<std::int16_t>(blend(nonzero, exponent, kExponentOfZero));
    factor.value[index] = as_float(word ^ sign);
  }
  factor.moderate = extreme == 0;
}

template <unsigned Lines>
void unpack(const Row* fragment, FactorFormat format, unsigned groups, Factor<Lines>& factor) {
  const unsigned width = format.single_bits ? 32 : bits_of(format.type);
  factor.type = format.type;
  factor.single_bits = format.single_bits;
  factor.depth = format.words / groups * 128 / width;
  gather_words(fragment, format.words, groups, factor);
  if (format.single_bits) return;
  switch (format.type) {
    case Number::kF16:
      widen_elements(16, factor, [](Word half) { return Float16::widen(half); });
      break;
    case Number::kBf16:
      widen_elements(16, factor, [](Word half) { return Bfloat16::widen(half); });
      break;
    case Number::kTf32:
      widen_elements(32, factor, [](Word word) { return as_float(word & ~0x1fffU); });
      break;
    case Number::kE4m3:
      widen_elements(8, factor, [](Word byte) { return widen_e4m3(byte); });
      break;
    case Number::kE5m2:
      widen_elements(8, factor, [](Word byte) { return Float16::widen(byte << 8); });
      break;
    default:
      const auto mask = static_cast<Word>(low_bits(width));
      const Word sign = is_signed_integer(format.type) ? mask / 2 + 1 : 0;
      return widen_elements(width, factor, [=](Word word) {
        return static_cast<float>(static_cast<std::int32_t>(((word & mask) ^ sign) - sign));
      });
  }
  find_exponents(format.negate, factor);
}

}  // namespace

[[gnu::flatten]] HEDDLE_VECTORIZED void unpack_a(const Row* fragment, FactorFormat format, unsigned rows,
                                                 FactorA& a) {
  if (rows < kProductRows) std::ranges::for_each(a.packed, [](auto& words) { std::ranges::fill(words, 0); });
  unpack(fragment, format, rows / 8, a);
  a.sparse = false;
}

[[gnu::flatten]] HEDDLE_VECTORIZED void unpack_b(const Row* fragment, FactorFormat format, FactorB& b) {
  unpack(fragment, format, 1, b);
}

// Two bits say which of four units of B a stored unit of A meets. A unit is 16 bits for the wide types and 8
// for the narrow ones. Each row takes its bits from one or two of its four lanes.
[[gnu::flatten]] HEDDLE_VECTORIZED void place_elements(const Row& metadata, unsigned selector, FactorA& a) {
  const unsigned width = bits_of(a.type), unit_bits = width >= 16 ? 16 : 8;
  const unsigned first_lane = selector * (a.depth * width / unit_bits / 8) % 4;
  for (unsigned depth = 0; depth < a.depth; ++depth) {
    const unsigned unit = depth * width / unit_bits, within = depth * width % unit_bits;
    for (unsigned half = 0; half < 2; ++half) {
      const unsigned lane = first_lane + (unit_bits == 16 ? unit / 8 : unit / 16 * 2 + half);
      const unsigned shift = unit_bits == 16 ? half * 16 + unit % 8 * 2 : unit % 16 * 2;
      for (unsigned row = 0; row < 8; ++row)
        a.choice[depth * kProductRows + 8 * half + row] =
            static_cast<std::int16_t>(metadata[4 * row + lane] >> shift & 3);
    }
    for (unsigned choice = 0; choice < 4; ++choice)
      a.places[depth][choice] = ((unit / 2 * 4 + choice) * unit_bits + within) >> std::countr_zero(width);
  }
  std::copy_n(a.choice, a.depth * kProductRows, a.wide_choice);
  a.sparse = true;
}

}  // namespace heddle::lanes
