// The tensor core's arithmetic, for one warp: 16 rows of A times 8 columns of B. docs/tensor-arithmetic.md
// gives the rules.
//
// Operands come as the fragments of PTX's mma. Lane 4g + t holds part of row g (and g + 8) of A, C and D, and
// of column g of B. Each word of A and B holds the t-th quarter of 128 bits along the depth. A's words
// alternate between the two rows.
#pragma once

#include <cstdint>

#include "isa/machine/instruction.h"
#include "isa/machine/modifiers.h"

namespace heddle::lanes {

inline constexpr unsigned kProductRows = 16, kProductColumns = 8;

struct FactorFormat {
  Number type = Number::kF16;
  unsigned words = 0;        // of a lane, up to four
  bool single_bits = false;  // whatever the type says
  bool negate = false;
};

// A or B, unpacked. Arrays are indexed by depth, and then by row of A or column of B.
template <unsigned Lines>
struct Factor {
  static constexpr unsigned kWords = 128 / Lines, kDepth = 8 * kWords;

  Number type;
  unsigned depth;  // in elements, but in words for single bits
  bool single_bits;
  bool moderate;  // every element is finite, and FP32 holds the product of any two moderate ones
  alignas(64) std::uint32_t packed[kWords][Lines];
  float value[kDepth * Lines];
  std::int16_t exponent[kDepth * Lines];  // a subnormal has the lowest normal one
};

struct FactorA : Factor<kProductRows> {
  bool sparse;
  // If sparse: the four depths of B that the elements at one depth can meet, and which each does meet.
  std::uint8_t places[kDepth][4];
  std::int16_t choice[kDepth * kProductRows];
  std::int32_t wide_choice[kDepth * kProductRows];  // the same, in lanes as wide as a value
};
using FactorB = Factor<kProductColumns>;

// With eight rows, the others are zero.
void unpack_a(const Row* fragment, FactorFormat format, unsigned rows, FactorA& a);
void unpack_b(const Row* fragment, FactorFormat format, FactorB& b);
// Makes an unpacked A sparse. B must then be twice as deep.
void place_elements(const Row& metadata, unsigned selector, FactorA& a);

struct SumFormat {
  bool half = false;  // C and D are two words of FP16 pairs, and otherwise four words
  bool saturate = false;
};

// D = A * B + C. D may be C.
void multiply_add(const FactorA& a, const FactorB& b, SumFormat format, const Row* c, Row* d);

}  // namespace heddle::lanes
