// Matrix products. Lane 4g + t holds part of row g (and g + 8) of A, C and D, and of column g of B. Each word
// of A and B holds the t-th quarter of 128 bits along the depth. A's words alternate between the two rows.

#include <algorithm>
#include <limits>

#include "isa/machine/lanes/float_bits.h"

namespace heddle::lanes {
namespace {

using Signed = std::int32_t;
constexpr unsigned kRows = 16, kColumns = 8;

// Visits a fragment of A or B a row of elements at a time: visit(words, shift, line, depth, step) gets the
// elements at `shift`, of which lane 4g + t holds that of row or column `line` + g at `depth` + t * `step`.
template <class Visit>
void each_element(In words, unsigned count, unsigned row_groups, unsigned width, Visit visit) {
  const unsigned packed = 32 / width;
  for (unsigned word = 0; word < count; ++word) {
    for (unsigned part = 0; part < packed; ++part) {
      const unsigned first_line = word % row_groups * 8, first_depth = word / row_groups * 4 * packed + part;
      visit(words[word], part * width, first_line, first_depth, packed);
    }
  }
}

// A float as the multipliers see it: significand * 2^exponent, where a subnormal is not normalized.
struct Split {
  float significand;
  Signed exponent;
};
constexpr Signed kNoExponent = -1000;  // of a zero, which takes no part in the alignment

Split split(float value, Signed lowest_exponent) {
  const Signed exponent = std::max(static_cast<Signed>(bits(value) >> 23 & 0xff) - 127, lowest_exponent);
  // In two steps, because 2^-127 is not a normal float. An infinity or NaN stays what it is.
  const float scale = as_float((128 - std::min(exponent, 127)) << 23);
  return {value * scale * 0.5F, value == 0 ? kNoExponent : exponent};
}

// One operand of a floating-point product, indexed by depth and then by row of A or column of B.
struct FloatOperand {
  static constexpr unsigned kDepth = 16;
  float significand[kDepth][kRows];
  Signed exponent[kDepth][kRows];
  Word special = 0;  // whether there is an infinity or a NaN

  FloatOperand(In words, unsigned count, unsigned row_groups, Number type) {
    const Word is_half = mask_if(type == Number::kF16),
               keep = type == Number::kTf32 ? 0xffff'e000 : 0xffff'0000;
    const Signed lowest_exponent = type == Number::kF16 ? -14 : -126;
    each_element(
        words, count, row_groups, bits_of(type),
        [&](const Row& row, unsigned shift, unsigned first_line, unsigned first_depth, unsigned step) {
          const unsigned raise = 32 - bits_of(type) - shift;
          Row parts[2];
          each_lane(&row, parts, [=](Word word) {
            const Split value =
                split(as_float(blend(is_half, bits(Float16::widen(word >> shift)), word << raise & keep)),
                      lowest_exponent);
            return TwoResults{bits(value.significand), static_cast<Word>(value.exponent)};
          });
          for (const Word word : parts[0]) special |= (word & kInfinity32) == kInfinity32;
          for (unsigned quarter = 0; quarter < 4; ++quarter) {
            for (unsigned line = 0; line < 8; ++line) {
              significand[first_depth + quarter * step][first_line + line] =
                  as_float(parts[0][4 * line + quarter]);
              exponent[first_depth + quarter * step][first_line + line] =
                  static_cast<Signed>(parts[1][4 * line + quarter]);
            }
          }
        });
  }
};

// The tensor core aligns all the products and the addend to the largest exponent among them, cuts each off
// this many bits below it, and adds them exactly.
constexpr Signed kAlignedBits = 25;

Signed aligned(float significand, Signed exponent_below_largest) {
  return static_cast<Signed>(significand *
                             as_float(std::max(127 + kAlignedBits + exponent_below_largest, 100) << 23));
}

using Column = std::array<float, kRows>;

// Adds one column of A * B to `values`. Sums of FP32 are cut off; those of FP16 come back rounded to odd.
void accumulate(const FloatOperand& a, const FloatOperand& b, unsigned column, MatrixMode mode,
                Column& values) {
  Signed largest[kRows], addend_exponent[kRows];
  float addend[kRows];
  for (unsigned row = 0; row < kRows; ++row) {
    const Split value = split(values[row], mode.half_accumulator ? -14 : -126);
    addend[row] = std::fabs(value.significand) < 2 ? value.significand : 0;
    addend_exponent[row] = value.exponent;
    largest[row] = std::max(value.exponent, -133);
  }
  for (unsigned depth = 0; depth < mode.depth; ++depth) {
    const Signed exponent = b.exponent[depth][column];
#pragma GCC unroll 2
    for (unsigned row = 0; row < kRows; ++row)
      largest[row] = std::max(largest[row], a.exponent[depth][row] + exponent);
  }
  Signed products[kRows] = {};  // sixteen products below 4 just fit
  for (unsigned depth = 0; depth < mode.depth; ++depth) {
    const float significand = b.significand[depth][column];
    const Signed exponent = b.exponent[depth][column];
#pragma GCC unroll 2
    for (unsigned row = 0; row < kRows; ++row) {
      products[row] +=
          aligned(a.significand[depth][row] * significand, a.exponent[depth][row] + exponent - largest[row]);
    }
  }
  const Word odd = mode.half_accumulator;
  for (unsigned row = 0; row < kRows; ++row) {
    const double sum =
        (static_cast<double>(products[row]) + aligned(addend[row], addend_exponent[row] - largest[row])) *
        as_double(static_cast<Pair>(1023 - kAlignedBits + largest[row]) << 52);
    const float cut = Narrower(Rounding::kZero)(sum);
    const float rounded =
        std::fabs(sum) >= 0x1p128 ? static_cast<float>(sum) : as_float(bits(cut) | (odd & Word{cut != sum}));
    values[row] = std::fabs(values[row]) <= std::numeric_limits<float>::max() ? rounded : values[row];
  }
}

// Adds the infinite and NaN products to C, and leaves zeros in place of the factors that caused them.
[[gnu::noinline]] void take_out_specials(FloatOperand& a, FloatOperand& b, unsigned depths, Column* values) {
  for (unsigned depth = 0; depth < depths; ++depth) {
    for (unsigned index = 0; index < kRows * kColumns; ++index) {
      const float product = a.significand[depth][index % kRows] * b.significand[depth][index / kRows];
      if (!std::isfinite(product)) values[index / kRows][index % kRows] += product;
    }
    for (unsigned line = 0; line < kRows; ++line) {
      if (!std::isfinite(a.significand[depth][line])) a.significand[depth][line] = 0;
      if (line < kColumns && !std::isfinite(b.significand[depth][line])) b.significand[depth][line] = 0;
    }
  }
}

void hmma(In in, Out out, Word modifiers, LaneMask) {
  const auto mode = decode<MatrixMode>(modifiers);
  FloatOperand a(in, mode.a_words(), 2, mode.a), b(in + mode.a_words(), mode.b_words(), 1, mode.b);
  const Row* addend = in + mode.a_words() + mode.b_words();
  Row floats[4];
  if (mode.half_accumulator) {
    for (unsigned word = 0; word < 2; ++word) {
      each_lane(addend + word, floats + 2 * word, [](Word halves) {
        return TwoResults{bits(Float16::widen(halves)), bits(Float16::widen(halves >> 16))};
      });
    }
    addend = floats;
  }
  Column values[kColumns];
  const auto element = [&](unsigned word, unsigned lane) -> float& {
    return values[lane % 4 * 2 + word % 2][word / 2 * 8 + lane / 4];
  };
  for (unsigned word = 0; word < 4; ++word) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) element(word, lane) = as_float(addend[word][lane]);
  }
  if ((a.special | b.special) != 0) take_out_specials(a, b, mode.depth, values);
  for (unsigned column = 0; column < kColumns; ++column) accumulate(a, b, column, mode, values[column]);
  for (unsigned word = 0; word < 4; ++word) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) floats[word][lane] = bits(element(word, lane));
  }
  for (unsigned word = 0; word < mode.c_words(); ++word) {
    if (mode.half_accumulator) {
      each_lane(floats + 2 * word, out + word, [](float low, float high) {
        const auto narrow = [](float value) {
          return Float16::narrow(std::fabs(value) <= 0x1p-25F ? 0 : value);
        };  // never -0
        return narrow(low) | narrow(high) << 16;
      });
    } else {
      each_lane(floats + word, out + word, [](float value) { return canonical(value); });
    }
  }
}

// One operand of an integer product, indexed by row of A or column of B and then by depth.
struct IntegerOperand {
  std::int16_t value[kRows][64];

  IntegerOperand(In words, unsigned count, unsigned row_groups, Number type) {
    const auto mask = static_cast<Word>(low_bits(bits_of(type)));
    const Word sign = is_signed_integer(type) ? mask / 2 + 1 : 0;
    each_element(
        words, count, row_groups, bits_of(type),
        [&](const Row& row, unsigned shift, unsigned first_line, unsigned first_depth, unsigned step) {
          for (unsigned lane = 0; lane < kWarpSize; ++lane) {
            value[first_line + lane / 4][first_depth + lane % 4 * step] =
                static_cast<std::int16_t>(((row[lane] >> shift & mask) ^ sign) - sign);
          }
        });
  }
};

void imma(In in, Out out, Word modifiers, LaneMask) {
  const auto mode = decode<MatrixMode>(modifiers);
  const IntegerOperand a(in, mode.a_words(), mode.rows() / 8, mode.a),
      b(in + mode.a_words(), mode.b_words(), 1, mode.b);
  const Row* addend = in + mode.a_words() + mode.b_words();
  for (unsigned word = 0; word < mode.c_words(); ++word) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const std::int16_t *row = a.value[word / 2 * 8 + lane / 4], *column = b.value[lane % 4 * 2 + word % 2];
      Signed products = 0;
      for (unsigned depth = 0; depth < mode.depth / 16U * 16; ++depth) products += row[depth] * column[depth];
      const std::int64_t sum = std::int64_t{products} + static_cast<Signed>(addend[word][lane]);
      out[word][lane] =
          static_cast<Word>(mode.saturate ? std::clamp<std::int64_t>(sum, INT32_MIN, INT32_MAX) : sum);
    }
  }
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

const LaneCode kHmma = kVectorized<hmma>, kImma = kVectorized<imma>, kDmma = {dmma}, kBmma = {imma};

}  // namespace heddle::lanes
