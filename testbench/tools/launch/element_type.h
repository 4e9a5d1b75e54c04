#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

namespace heddle {

enum class ElementType : std::uint8_t { kU8, kS8, kU16, kS16, kU32, kS32, kU64, kS64, kF16, kF32, kF64 };

// IEEE 754 binary16, to store only.
struct Half {
  Half() = default;
  // Rounds once, to nearest even.
  explicit Half(double value);
  explicit operator double() const;

  std::uint16_t bits = 0;
};

// Calls `visit` with a zero of the C++ type.
template <class Visit>
decltype(auto) with_type(ElementType type, Visit&& visit) {
  switch (type) {  // clang-format off
    case ElementType::kU8: return visit(std::uint8_t{});
    case ElementType::kS8: return visit(std::int8_t{});
    case ElementType::kU16: return visit(std::uint16_t{});
    case ElementType::kS16: return visit(std::int16_t{});
    case ElementType::kU32: return visit(std::uint32_t{});
    case ElementType::kS32: return visit(std::int32_t{});
    case ElementType::kU64: return visit(std::uint64_t{});
    case ElementType::kS64: return visit(std::int64_t{});
    case ElementType::kF16: return visit(Half{});
    case ElementType::kF32: return visit(float{});
    default: return visit(double{});
  }  // clang-format on
}

// In the order of the enumeration.
const std::vector<std::string>& element_type_names();
inline const std::string& name_of(ElementType type) {
  return element_type_names()[static_cast<unsigned>(type)];
}

inline unsigned size_of(ElementType type) {
  return with_type(type, [](auto zero) { return unsigned{sizeof zero}; });
}
inline bool is_float(ElementType type) { return type >= ElementType::kF16; }

// The element at `bytes`, in the fewest digits that tell it from its neighbours.
std::string element_text(ElementType type, const char* bytes);

class TomlValue;
// The bits of a user's number as an element. Throws InputError if it does not fit. As in C, an integer may be
// written signed or unsigned.
std::uint64_t element_bits(ElementType type, const TomlValue& number);

}  // namespace heddle
