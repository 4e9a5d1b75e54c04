#include "testbench/tools/launch/element_type.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <fmt/core.h>

#include "isa/support/bits.h"
#include "systemc/host/io/toml_value.h"

namespace heddle {
namespace {

constexpr int kHalfFractionBits = 10, kHalfLeastExponent = -14;
constexpr std::uint16_t kHalfSign = 0x8000, kHalfInfinity = 0x7c00, kHalfNan = 0x7e00;
constexpr double kHalfOverflow = 65520;

}  // namespace

Half::Half(double value) : bits(std::signbit(value) ? kHalfSign : 0) {
  const double size = std::abs(value);
  if (std::isnan(value) || size >= kHalfOverflow) {
    bits |= std::isnan(value) ? kHalfNan : kHalfInfinity;
    return;
  }
  // The significand's leading one, or its carry, adds itself to the exponent.
  const int exponent = std::max(std::ilogb(size), kHalfLeastExponent);
  bits |= static_cast<int>(std::nearbyint(std::ldexp(size, kHalfFractionBits - exponent))) +
          ((exponent - kHalfLeastExponent) << kHalfFractionBits);
}

Half::operator double() const {
  const int magnitude = bits & ~kHalfSign;
  const int scale = std::max((magnitude >> kHalfFractionBits) - 1, 0);
  double size =
      std::ldexp(magnitude - (scale << kHalfFractionBits), scale + kHalfLeastExponent - kHalfFractionBits);
  if (magnitude >= kHalfInfinity) size = magnitude == kHalfInfinity ? INFINITY : NAN;
  return bits & kHalfSign ? -size : size;
}

const std::vector<std::string>& element_type_names() {
  static const std::vector<std::string> names = {"u8",  "s8",  "u16", "s16", "u32", "s32",
                                                 "u64", "s64", "f16", "f32", "f64"};
  return names;
}

std::string element_text(ElementType type, const char* bytes) {
  return with_type(type, [&]<class T>(T value) {
    std::memcpy(&value, bytes, sizeof value);
    if constexpr (std::is_same_v<T, Half>) {
      return fmt::format("{:.5g}", static_cast<double>(value));
    } else {
      return fmt::format("{}", +value);
    }
  });
}

std::uint64_t element_bits(ElementType type, const TomlValue& number) {
  const unsigned width = 8 * size_of(type);
  if (!is_float(type)) {
    if (width == 64) return number.integer();
    return number.integer(-static_cast<std::int64_t>(bit(width - 1)), low_bits(width)) & low_bits(width);
  }
  const double value = number.number();
  if (type == ElementType::kF64) return std::bit_cast<std::uint64_t>(value);
  const bool half = type == ElementType::kF16;
  if (std::isfinite(value) &&
      std::isinf(half ? static_cast<double>(Half(value)) : static_cast<float>(value))) {
    number.fail(fmt::format("'{}' is {}, which is too large for {}", number.name(), value, name_of(type)));
  }
  return half ? Half(value).bits : std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

}  // namespace heddle
