#include "isa/compiler/select/selection.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

namespace heddle::select {
namespace {

std::optional<Type> find_type(std::string_view name) {
  // In the order of Number.
  static constexpr std::string_view kNames[] = {"f32", "f64", "f16", "bf16", "tf32", "e4m3", "e5m2",
                                                "u2",  "s2",  "u4",  "s4",   "u8",   "s8",   "u16",
                                                "s16", "u32", "s32", "u64",  "s64"};
  if (name == "pred") return kPredicate;
  const bool packed = name.ends_with("x2"), untyped = name == "b16" || name == "b32" || name == "b64";
  if (packed) name.remove_suffix(2);
  const auto* found = std::ranges::find_if(kNames, [&](std::string_view candidate) {
    return untyped ? candidate[0] == 'u' && candidate.substr(1) == name.substr(1) : candidate == name;
  });
  if (found == std::end(kNames)) return std::nullopt;
  const auto number = static_cast<Number>(found - kNames);
  using Kind = ptx::Type::Kind;
  const Kind kind = packed || untyped           ? Kind::kBits
                    : number <= Number::kF16    ? Kind::kFloat
                    : is_float(number)          ? Kind::kBits
                    : is_signed_integer(number) ? Kind::kSigned
                                                : Kind::kUnsigned;
  return Type{number, packed, {kind, static_cast<std::uint8_t>(bits_of(number) << packed)}};
}

}  // namespace

Type type_named(std::string_view name) { return find_type(name).value(); }

bool Selection::has(std::string_view modifier) const {
  return std::ranges::find(ptx_.modifiers, modifier) != ptx_.modifiers.end();
}

unsigned Selection::which(std::initializer_list<std::string_view> names, unsigned otherwise) const {
  for (const std::string_view modifier : ptx_.modifiers) {
    if (const auto* found = std::ranges::find(names, modifier); found != names.end())
      return found - names.begin();
  }
  return otherwise;
}

Rounding Selection::rounding() const {
  return static_cast<Rounding>(which({"rn", "rz", "rm", "rp", "rna"}, which({"rni", "rzi", "rmi", "rpi"})));
}

Type Selection::type(unsigned index) const {
  for (const std::string_view modifier : ptx_.modifiers) {
    if (const std::optional<Type> found = find_type(modifier); found && index-- == 0) return *found;
  }
  fail("a type is missing");
}

unsigned Selection::type_count() const {
  return std::ranges::count_if(ptx_.modifiers,
                               [](std::string_view modifier) { return find_type(modifier).has_value(); });
}

WordPair Selection::value(const ptx::Operand& operand, Type type) {
  const Words words = builder().read(operand, type.operand);
  return {words[0], type.wide() ? words[1] : Operand{}};
}

Operand Selection::extended(unsigned index) {
  return extend(source(index), type().bits(), type().is_signed());
}

void Selection::set(const ptx::Operand& operand, Type type, WordPair result) {
  const Words words = builder().write(operand, type.operand);
  for (unsigned index = 0; index < words.size(); ++index) builder().copy(words[index], result[index]);
}

void Selection::set_with_flag(Type type, Operand result, Operand second) {
  if (!has_second_result()) return set(type, {result});
  set(ptx_.operands[0].items[0], type, {result});
  set(ptx_.operands[0].items[1], kPredicate, {second});
}

void Selection::fail(const std::string& cause) const {
  builder().fail(cause);
  std::abort();  // the compiler does not believe that a virtual function never returns
}

}  // namespace heddle::select
