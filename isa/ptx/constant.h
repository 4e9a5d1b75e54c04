#pragma once

#include <cstdint>
#include <string_view>

#include "isa/ptx/lexer.h"

namespace heddle::ptx {

// The value of a constant expression.
struct Constant {
  enum class Type : std::uint8_t { kSigned, kUnsigned, kFloat32, kFloat64 };
  Type type = Type::kSigned;
  std::uint64_t bits = 0;

  bool is_integer() const { return type <= Type::kUnsigned; }
  // Of a floating-point number. As in ptxas, the bits of a 0f literal count as the low half of a double's.
  double real() const;
};

// Whether the next token names a register, variable, function or label.
bool at_symbol(const Lexer& lexer);

Constant parse_constant(Lexer& lexer);
std::uint64_t parse_integer(Lexer& lexer);
// The "+8" or "+-4*2" that may follow a symbol.
std::uint64_t parse_offset(Lexer& lexer);
// One integer literal of at most `limit`; `what` names it for errors.
std::uint64_t parse_count(Lexer& lexer, std::string_view what, std::uint64_t limit = ~std::uint32_t{0});

}  // namespace heddle::ptx
