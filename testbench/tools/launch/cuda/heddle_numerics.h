// The maths functions that libclc lacks, or gets wrong for subnormal, huge or special operands.
#pragma once

#include "heddle_intrinsics.h"
#include "heddle_libclc.h"

namespace heddle_numerics {

namespace clc = heddle_libclc;
using Word = unsigned long long;

template <class Real>
struct Format;
template <>
struct Format<float> {
  using Bits = unsigned;
  static constexpr int kFraction = 23, kBias = 127;
};
template <>
struct Format<double> {
  using Bits = Word;
  static constexpr int kFraction = 52, kBias = 1023;
};

template <class Real>
HEDDLE_DEVICE Real power_of_two(int exponent) {
  using Bits = typename Format<Real>::Bits;
  return __builtin_bit_cast(Real, Bits(exponent + Format<Real>::kBias) << Format<Real>::kFraction);
}

template <class Real>
HEDDLE_DEVICE Real magnitude(Real x) {
  return __builtin_elementwise_abs(x);
}

template <class Real>
HEDDLE_DEVICE Real frexp(Real x, int* exponent) {
  using Bits = typename Format<Real>::Bits;
  constexpr int kFraction = Format<Real>::kFraction, kBias = Format<Real>::kBias;
  *exponent = 0;
  if (x == 0 || !__builtin_isfinite(x)) return x;
  const int boost = __builtin_isnormal(x) ? 0 : kFraction;
  const Bits bits = __builtin_bit_cast(Bits, x * power_of_two<Real>(boost));
  const int change = int(bits >> kFraction & (2 * kBias + 1)) - (kBias - 1);
  *exponent = change - boost;
  return __builtin_bit_cast(Real, bits - (Bits(change) << kFraction));
}

// The first product is exact, so a subnormal result is rounded once.
template <class Real>
HEDDLE_DEVICE Real scale_fraction(Real fraction, int exponent) {
  return fraction * power_of_two<Real>(exponent / 2) * power_of_two<Real>(exponent - exponent / 2);
}

template <class Real>
HEDDLE_DEVICE Real ldexp(Real x, long long by) {
  constexpr int kLimit = 2 * Format<Real>::kBias - 4;
  int exponent;
  const Real fraction = frexp(x, &exponent);
  return scale_fraction(fraction,
                        by > kLimit - exponent ? kLimit : int(max(by, -kLimit - exponent)) + exponent);
}

template <class Real>
HEDDLE_DEVICE Real logb(Real x) {
  int exponent;
  frexp(x, &exponent);
  return x == 0 ? -Real(__builtin_inff()) : __builtin_isfinite(x) ? Real(exponent - 1) : x * x;
}

template <class Real>
HEDDLE_DEVICE int ilogb(Real x) {
  return x == 0 || x != x ? -__INT_MAX__ - 1 : __builtin_isinf(x) ? __INT_MAX__ : int(logb(x));
}

template <class Real>
HEDDLE_DEVICE Real nextafter(Real x, Real y) {
  using Bits = typename Format<Real>::Bits;
  if (x != x || y != y) return x + y;
  if (x == y) return y;
  if (x == 0) return __builtin_bit_cast(Real, Bits(y < 0) << (8 * sizeof(Real) - 1) | 1);
  return __builtin_bit_cast(Real, __builtin_bit_cast(Bits, x) + ((x < y) == (x > 0) ? 1 : -1));
}

// Long division, in which every step is exact. `quotient` gets its low bits.
template <class Real>
HEDDLE_DEVICE Real divide(Real x, Real y, bool to_nearest, int* quotient) {
  *quotient = 0;
  if (!__builtin_isfinite(x) || y != y || y == 0) return Real(__builtin_nanf(""));
  const Real divisor = magnitude(y);
  Real rest = magnitude(x), step = divisor;
  unsigned count = 0;
  if (rest >= divisor) {
    while (step + step <= rest) step += step;
    for (;; step /= 2) {
      count = 2 * count + (rest >= step);
      if (rest >= step) rest -= step;
      if (step == divisor) break;
    }
  }
  if (to_nearest && (rest > divisor - rest || (rest == divisor - rest && count % 2 == 1))) {
    rest -= divisor;
    ++count;
  }
  *quotient = int(count & __INT_MAX__) * (__builtin_signbit(x) == __builtin_signbit(y) ? 1 : -1);
  return __builtin_signbit(x) ? -rest : rest;
}

// 2^n times 2^f, where the special function unit gives 2^f.
HEDDLE_DEVICE float exp(float x) {
  constexpr float kLog2E = 0x1.715476p0f, kLog2ELow = 0x1.4ae0cp-26f;
  x = x < -110 ? -110 : x > 110 ? 110 : x;
  const int whole = __float2int_rn(x * kLog2E);
  const float part = __builtin_fmaf(x, kLog2ELow, __builtin_fmaf(x, kLog2E, float(-whole)));
  return scale_fraction(__nvvm_ex2_approx_ftz_f(part), whole);
}

// A number with twice the precision of a double.
struct Wide {
  double high, low;
};

HEDDLE_DEVICE Wide exact_sum(double a, double b) {
  const double sum = __dadd_rn(a, b), part_of_b = sum - a;
  return {sum, (a - (sum - part_of_b)) + (b - part_of_b)};
}

HEDDLE_DEVICE Wide product(Wide a, Wide b) {
  const double high = __dmul_rn(a.high, b.high);
  return exact_sum(high, __builtin_fma(a.high, b.high, -high) + (a.high * b.low + a.low * b.high));
}

constexpr double kHugeAngle = 0x1p30;

// Payne and Hanek's method: x is `quadrant` quarter turns and the angle that is returned.
static __device__ inline Wide reduce(double x, int* quadrant) {
  static constexpr Word kTwoOverPi[] = {0,
                                        0xa2f9836e4e441529,
                                        0xfc2757d1f534ddc0,
                                        0xdb6295993c439041,
                                        0xfe5163abdebbc561,
                                        0xb7246e3a424dd2e0,
                                        0x06492eea09d1921c,
                                        0xfe1deb1cb129a73e,
                                        0xe88235f52ebb4484,
                                        0xe99c7026b45f7e41,
                                        0x3991d639835339f4,
                                        0x9c845f8bbdf9283b,
                                        0x1ff897ffde05980f,
                                        0xef2f118b5a0a6d1f,
                                        0x6d367ecf27cb09b7,
                                        0x4f463f669e5fea2d,
                                        0x7527bac7ebe5f17b,
                                        0x3d0739f78a5292ea,
                                        0x6bfb5fb11f8d5d08,
                                        0x56033046fc7b6bab};
  const Word bits = __builtin_bit_cast(Word, x), mantissa = (bits & ((1ULL << 52) - 1)) | 1ULL << 52;
  // Earlier bits of 2/pi add only whole turns.
  const int first = int(bits >> 52 & 0x7ff) - 1013, shift = first % 64;
  const auto times = [&](int word) {
    const Word* at = kTwoOverPi + first / 64 + word;
    return static_cast<unsigned __int128>(at[0] << shift | at[1] >> 1 >> (63 - shift)) * mantissa;
  };
  const unsigned __int128 lowest = times(2), turns = (times(0) << 64) + times(1) + (lowest >> 64);
  const __int128 fraction = turns << 2 | Word(lowest) >> 62;
  constexpr Word kThird = (1ULL << 43) - 1;
  const Wide upper = exact_sum(double(static_cast<long long>(fraction >> 86)) * 0x1p-42,
                               double(Word(fraction >> 43) & kThird) * 0x1p-85);
  const Wide quarters = exact_sum(upper.high, upper.low + double(Word(fraction) & kThird) * 0x1p-128);
  const int sign = x < 0 ? -1 : 1;
  *quadrant = sign * (int(turns >> 126) + (fraction < 0));
  return product(quarters, {sign * 0x1.921fb54442d18p0, sign * 0x1.1a62633145c07p-54});
}

// The sine of a huge angle and some further quarter turns.
static __device__ inline double huge_sine(double x, int quarter_turns) {
  int quadrant;
  const Wide angle = reduce(x, &quadrant);
  quadrant += quarter_turns;
  const double sine = clc::sin(angle.high), cosine = clc::cos(angle.high);
  const double value = quadrant & 1 ? cosine - angle.low * sine : sine + angle.low * cosine;
  return quadrant & 2 ? -value : value;
}

static __device__ inline double huge_tangent(double x) {
  int quadrant;
  const Wide angle = reduce(x, &quadrant);
  const double tangent = clc::tan(angle.high), correction = angle.low * (1 + tangent * tangent);
  if (quadrant % 2 == 0) return tangent + correction;
  const double inverse = -1 / tangent;
  return inverse + inverse * (__builtin_fma(inverse, tangent, 1) + inverse * correction);
}

// For a huge angle, libclc reads past the end of one of its tables.
HEDDLE_DEVICE double sin(double x) {
  if (x == 0) return x;
  return magnitude(x) < kHugeAngle ? clc::sin(x) : __builtin_isfinite(x) ? huge_sine(x, 0) : x - x;
}
HEDDLE_DEVICE double cos(double x) {
  return magnitude(x) < kHugeAngle ? clc::cos(x) : __builtin_isfinite(x) ? huge_sine(x, 1) : x - x;
}
HEDDLE_DEVICE double tan(double x) {
  if (x == 0) return x;
  return magnitude(x) < kHugeAngle ? clc::tan(x) : __builtin_isfinite(x) ? huge_tangent(x) : x - x;
}

// One step of Newton's method mends the error of rounding twice.
HEDDLE_DEVICE double rsqrt(double x) {
  const double root = __builtin_sqrt(x), guess = 1 / root;
  if (guess == 0 || !__builtin_isfinite(guess)) return guess;
  const Wide partial = product({x, 0}, {guess, 0});
  return guess + guess / 2 * (__builtin_fma(-partial.high, guess, 1) - partial.low * guess);
}

// Stirling's series, after gamma(x) = gamma(x + 1) / x has made the operand large enough for it.
static __device__ inline double tgamma(double x) {
  const bool whole = x == __builtin_floor(x);
  if (magnitude(x) < 0x1p-60) return 1 / x;
  if (x != x || (whole && x < 0)) return __builtin_nan("");
  if (x > 172) return __builtin_inf();
  if (x < -190) return __builtin_floor(x / 2) * 2 == __builtin_floor(x) ? 0.0 : -0.0;
  if (whole && x < 24) {
    double factorial = 1;
    while (--x > 1) factorial *= x;
    return factorial;
  }
  const double scale = x < -100 ? 0x1p-300 : 1;  // keeps the divisor finite
  Wide divisor{scale, 0}, y{x, 0};
  for (int step = 1; y.high < 12; ++step) {
    divisor = product(divisor, y);
    y = exact_sum(x, step);
  }
  constexpr double kSeries[] = {1.0 / 156,  -691.0 / 360360, 1.0 / 1188, -1.0 / 1680,
                                1.0 / 1260, -1.0 / 360,      1.0 / 12};
  const double inverse = 1 / y.high, half_power = clc::pow(y.high, y.high / 2 - 0.25);
  double series = 0;
  for (const double coefficient : kSeries) series = series * inverse * inverse + coefficient;
  const double rest =
      series * inverse + y.low * (clc::log(y.high) - inverse / 2) - divisor.low / divisor.high;
  constexpr double kRootOfTwoPi = 2.5066282746310005;
  const double factor = kRootOfTwoPi + kRootOfTwoPi * clc::expm1(rest);
  return half_power * clc::exp(-y.high) * factor * half_power / divisor.high * scale;
}

// erfc magnifies the error of rounding its operand, so the first term of its Taylor series takes that back.
HEDDLE_DEVICE double normcdf(double x) {
  if (!(magnitude(x) < 40)) return clc::erfc(-x) / 2;
  const Wide z = product({-x, 0}, {0x1.6a09e667f3bcdp-1, -0x1.bdd3413b26456p-55});
  const double value = clc::erfc(z.high) / 2;
  return z.high > 1 ? value - value * (2 * z.high + 1 / z.high) * z.low : value;
}

}  // namespace heddle_numerics
