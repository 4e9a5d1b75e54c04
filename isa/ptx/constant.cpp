#include "isa/ptx/constant.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <fmt/core.h>
#include <optional>
#include <utility>

#include "isa/machine/warp.h"
#include "isa/support/bits.h"

namespace heddle::ptx {
namespace {

using Type = Constant::Type;

constexpr std::string_view kLoneFloat32 = "a literal that starts with 0f cannot take a sign or an operator";

Constant truth(bool value) { return {Type::kSigned, value ? 1U : 0U}; }
Constant from_real(double value) { return {Type::kFloat64, std::bit_cast<std::uint64_t>(value)}; }

template <class Number, class... Format>
Number read_digits(const Lexer& lexer, const Token& token, std::string_view digits, Format... format) {
  Number value{};
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value, format...);
  if (stop != end || error == std::errc::invalid_argument) {
    lexer.fail(token.position, quoted(token.text) + " is not a number");
  }
  if (error != std::errc{}) lexer.fail(token.position, quoted(token.text) + " does not fit in 64 bits");
  return value;
}

// As in ptxas, the last digit may carry out of the 64 bits.
std::uint64_t read_integer(const Lexer& lexer, const Token& token, std::string_view digits, int base) {
  const std::size_t last = std::max<std::size_t>(digits.size(), 1) - 1;
  const auto leading = last == 0 ? 0 : read_digits<std::uint64_t>(lexer, token, digits.substr(0, last), base);
  if (leading >= bit(63)) lexer.fail(token.position, quoted(token.text) + " does not fit in 64 bits");
  return leading * base + read_digits<std::uint64_t>(lexer, token, digits.substr(last), base);
}

bool at_float32(const Lexer& lexer) {
  return lexer.at(Token::Kind::kNumber) &&
         (lexer.peek().text.starts_with("0f") || lexer.peek().text.starts_with("0F"));
}

Constant parse_literal(Lexer& lexer) {
  const Token token = lexer.expect(Token::Kind::kNumber, "a number");
  std::string_view text = token.text;
  const char prefix = text.size() > 1 && text[0] == '0' ? static_cast<char>(text[1] | ' ') : '\0';
  if (prefix == 'f' || prefix == 'd') {
    const std::size_t digits = prefix == 'f' ? 8 : 16;
    if (text.size() != digits + 2) {
      lexer.fail(token.position, fmt::format("{} needs {} hexadecimal digits", quoted(text), digits));
    }
    return {prefix == 'f' ? Type::kFloat32 : Type::kFloat64,
            read_digits<std::uint64_t>(lexer, token, text.substr(2), 16)};
  }
  if (prefix != 'x' && text.find_first_of(".eE") != std::string_view::npos) {
    const auto value = read_digits<double>(lexer, token, text);
    if (std::fpclassify(value) == FP_SUBNORMAL)
      lexer.fail(token.position, quoted(text) + " is too small for a decimal literal");
    return from_real(value);
  }
  const bool is_unsigned = text.ends_with('U');
  if (is_unsigned) text.remove_suffix(1);
  int base = text[0] == '0' ? 8 : 10;
  if (prefix == 'x' || prefix == 'b') {
    base = prefix == 'x' ? 16 : 2;
    text.remove_prefix(2);
  }
  const std::uint64_t value = read_integer(lexer, token, text, base);
  return {is_unsigned || value >= bit(63) ? Type::kUnsigned : Type::kSigned, value};
}

std::uint64_t integer_of(const Lexer& lexer, Position position, Constant value) {
  if (!value.is_integer()) lexer.fail(position, "expected an integer, but found a floating-point number");
  return value.bits;
}

Constant parse_unary(Lexer& lexer) {
  const Lexer::Nested nested(lexer);
  const Position position = lexer.peek().position;
  const auto integer_operand = [&] { return integer_of(lexer, position, parse_unary(lexer)); };
  if (at_float32(lexer)) lexer.fail(position, kLoneFloat32);
  if (lexer.accept("+")) return parse_unary(lexer);
  if (lexer.accept("!")) return truth(integer_operand() == 0);
  if (lexer.accept("~")) return {Type::kUnsigned, ~integer_operand()};
  if (lexer.accept("-")) {
    const Constant value = parse_unary(lexer);
    if (value.is_integer()) return {value.type, -value.bits};
    return {Type::kFloat64, value.bits ^ bit(63)};
  }
  if (lexer.accept("WARP_SZ")) return {Type::kSigned, kWarpSize};
  if (!lexer.accept("(")) return parse_literal(lexer);
  if (lexer.at(".s64") || lexer.at(".u64")) {
    const Type type = lexer.take().text == ".s64" ? Type::kSigned : Type::kUnsigned;
    lexer.expect(")");
    return {type, integer_operand()};
  }
  const Constant value = parse_constant(lexer);
  lexer.expect(")");
  return value;
}

// As in C; 0 for a token that is no binary operator.
int precedence(const Token& token) {
  static constexpr std::pair<std::string_view, int> kOperators[] = {
      {"||", 1}, {"&&", 2}, {"|", 3},  {"^", 4},  {"&", 5}, {"==", 6}, {"!=", 6}, {"<", 7},  {">", 7},
      {"<=", 7}, {">=", 7}, {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9},  {"*", 10}, {"/", 10}, {"%", 10}};
  if (token.kind != Token::Kind::kPunctuation || token.text == "," || token.text == ";") return 0;
  for (const auto& [text, level] : kOperators) {
    if (text == token.text) return level;
  }
  return 0;
}

template <class Number>
std::optional<Constant> compare(std::string_view op, Number a, Number b) {
  if (op == "==") return truth(a == b);
  if (op == "!=") return truth(a != b);
  if (op == "<") return truth(a < b);
  if (op == ">") return truth(a > b);
  if (op == "<=") return truth(a <= b);
  if (op == ">=") return truth(a >= b);
  return std::nullopt;
}

Constant apply_to_reals(const Lexer& lexer, const Token& op, double a, double b) {
  if (const auto result = compare(op.text, a, b)) return *result;
  if (op.text == "+") return from_real(a + b);
  if (op.text == "-") return from_real(a - b);
  if (op.text == "*") return from_real(a * b);
  if (op.text == "/" && b == 0) lexer.fail(op.position, "division by zero");
  if (op.text == "/") return from_real(a / b);
  lexer.fail(op.position, quoted(op.text) + " needs integers");
}

// As ptxas computes them: a remainder is unsigned, and a shift takes its count modulo 64.
Constant apply_to_integers(const Lexer& lexer, const Token& token, Constant left, Constant right) {
  const std::string_view op = token.text;
  const bool is_signed = left.type == Type::kSigned && right.type == Type::kSigned;
  const Type type = is_signed ? Type::kSigned : Type::kUnsigned;
  const std::uint64_t a = left.bits;
  const std::uint64_t b = right.bits;
  const auto signed_a = static_cast<std::int64_t>(a);
  const auto signed_b = static_cast<std::int64_t>(b);
  if (const auto result = is_signed ? compare(op, signed_a, signed_b) : compare(op, a, b)) return *result;
  if (op == "+") return {type, a + b};
  if (op == "-") return {type, a - b};
  if (op == "*") return {type, a * b};
  if (op == "&") return {type, a & b};
  if (op == "|") return {type, a | b};
  if (op == "^") return {type, a ^ b};
  if (op == "&&") return truth(a != 0 && b != 0);
  if (op == "||") return truth(a != 0 || b != 0);
  if (op == "<<") return {left.type, a << b % 64};
  if (op == ">>" && left.type == Type::kUnsigned) return {left.type, a >> b % 64};
  if (op == ">>") return {left.type, static_cast<std::uint64_t>(signed_a >> b % 64)};
  if (b == 0) lexer.fail(token.position, "division by zero");
  if (op == "%") return {Type::kUnsigned, a % b};
  if (!is_signed) return {type, a / b};
  return {type, signed_b == -1 ? -a : static_cast<std::uint64_t>(signed_a / signed_b)};
}

Constant parse_binary(Lexer& lexer, int weakest) {
  Constant left = parse_unary(lexer);
  while (precedence(lexer.peek()) >= weakest) {
    const Token op = lexer.take();
    const Constant right = parse_binary(lexer, precedence(op) + 1);
    if (left.is_integer() != right.is_integer()) {
      lexer.fail(op.position, quoted(op.text) + " cannot mix an integer with a floating-point number");
    }
    left = left.is_integer() ? apply_to_integers(lexer, op, left, right)
                             : apply_to_reals(lexer, op, left.real(), right.real());
  }
  return left;
}

}  // namespace

double Constant::real() const { return std::bit_cast<double>(bits); }

bool at_symbol(const Lexer& lexer) { return lexer.at(Token::Kind::kName) && !lexer.at("WARP_SZ"); }

Constant parse_constant(Lexer& lexer) {
  const Position position = lexer.peek().position;
  if (at_float32(lexer)) {
    const Constant literal = parse_literal(lexer);
    if (precedence(lexer.peek()) != 0) lexer.fail(position, kLoneFloat32);
    return literal;
  }
  const Constant first = parse_binary(lexer, 1);
  if (!lexer.accept("?")) return first;
  const Lexer::Nested nested(lexer);
  const Constant if_true = parse_constant(lexer);
  lexer.expect(":");
  const Constant if_false = parse_constant(lexer);
  for (const Constant& choice : {if_true, if_false}) integer_of(lexer, position, choice);
  return integer_of(lexer, position, first) != 0 ? if_true : if_false;
}

std::uint64_t parse_integer(Lexer& lexer) {
  const Position position = lexer.peek().position;
  return integer_of(lexer, position, parse_constant(lexer));
}

std::uint64_t parse_offset(Lexer& lexer) {
  if (lexer.at("-"))
    lexer.fail(lexer.peek().position, "a negative offset is written with both signs, as in +-4");
  return lexer.accept("+") ? parse_integer(lexer) : 0;
}

std::uint64_t parse_count(Lexer& lexer, std::string_view what, std::uint64_t limit) {
  if (!lexer.at(Token::Kind::kNumber)) lexer.fail_expecting(what);
  const Position position = lexer.peek().position;
  const std::uint64_t value = integer_of(lexer, position, parse_literal(lexer));
  if (value > limit)
    lexer.fail(position, fmt::format("{} is too large for {}: the limit is {}", value, what, limit));
  return value;
}

}  // namespace heddle::ptx
