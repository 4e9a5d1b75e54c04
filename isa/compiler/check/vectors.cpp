// Operands of several elements: vectors, the parts of a value, and fragments of matrices.

#include <bit>
#include <cctype>
#include <fmt/core.h>

#include "isa/compiler/check/operand_checker.h"

namespace heddle::check {

// The number in .v4 or .x2, or 1.
unsigned OperandChecker::counted_by(char letter) const {
  const std::string_view modifier =
      modifier_like([&](std::string_view each) { return each.size() == 2 && each[0] == letter; });
  return modifier.empty() ? 1 : leading_number(modifier.substr(1));
}

// Outside gradients and most matrices of 32 bits, ptxas takes a vector of integers for one of floats.
bool OperandChecker::elements_fit(OperandType wanted, OperandType found, const Signature& signature) const {
  using enum OperandType::Kind;
  if (instruction_.mnemonic == "wmma" && wanted.name == "u32" && found.kind == kHalves) return false;
  const bool is_lax_product = instruction_.mnemonic == "mma" && has_any(instruction_, choices_of("SP")) &&
                              !has_any(instruction_, choices_of("FP8"));
  const bool is_strict_product =
      instruction_.mnemonic.ends_with("mma") && wanted.bits != 64 && !is_lax_product;
  const bool is_lax = !is_strict_product && signature.count != "G";
  return (is_lax && wanted.kind == kFloat && found.kind == kInteger && wanted.bits == found.bits) ||
         register_fits(wanted, found, signature.wider);
}

// The elements in braces must have one size, and each must be of a kind with its neighbour. One .b register
// among them makes them all bits.
Verdict OperandChecker::check_elements(const ptx::Operand& vector, const Signature& signature,
                                       OperandType type) const {
  using enum OperandType::Kind;
  unsigned bits = 0;
  OperandType::Kind before = kBits;
  std::optional<OperandType> common;
  for (const ptx::Operand& item : vector.items) {
    if (item.kind == Kind::kSink && instruction_.mnemonic != "wgmma" &&
        (signature.role == Role::kResult || (instruction_.mnemonic == "mov" && type_for("1").name == "b32")))
      continue;
    if (item.kind == Kind::kSink) return object(item, "_ cannot be read");
    if (item.is_literal() && signature.role == Role::kResult)
      return object(item, "a result must be a register");
    if (item.is_literal() && (type.kind == kFormat || (type.kind == kHalves && signature.count == "V")))
      return object_to_literal(item, type);
    Register found{.type = {.kind = item.kind == Kind::kInteger ? kInteger : kFloat}};
    if (!item.is_literal()) {
      if (Verdict verdict = find_register(item, site_.find(item.name), {.role = signature.role}, found))
        return verdict;
      if (found.count != 1) return object(item, "a vector cannot hold a vector");
      if (bits != 0 && bits != found.type.bits)
        return object(item, "the elements of a vector must have one size");
      bits = found.type.bits;
      if (!common || found.type.kind == kBits) common = found.type;
      if (signature.wider ? bits < type.bits : bits != type.bits) {
        return object(item, fmt::format("{} is a .{}, but each element needs {} bits", ptx::quoted(item.name),
                                        found.type.name, type.bits));
      }
    }
    if (before != kBits && found.type.kind != kBits && before != found.type.kind)
      return object(item, "the elements of a vector must have one type");
    before = found.type.kind;
  }
  if (common) {
    if (elements_fit(type, *common, signature)) return {};
    return object(vector,
                  fmt::format("a vector of .{} cannot stand for one of .{}", common->name, type.name));
  }
  const auto literal = std::ranges::find_if(vector.items, &ptx::Operand::is_literal);
  if (literal == vector.items.end()) return object(vector, "a vector needs at least one register");
  if (instruction_.mnemonic == "mma" && type.kind == kBits) type = type_for("u32");
  if (instruction_.mnemonic == "mma" && type.name == "f32" && literal->kind == Kind::kFloat64)
    return object(*literal, "an .f32 is needed; write it as in 0f00000000");
  return literal_fits(type, literal->kind) ? Verdict{} : object_to_literal(*literal, type);
}

Verdict OperandChecker::check_vector(const ptx::Operand& operand, const Signature& signature,
                                     OperandType type, unsigned count) const {
  const auto object_to_count = [&] {
    return object_to_shape(operand,
                           fmt::format("expected a vector of {} element{}", count, count == 1 ? "" : "s"));
  };
  if (operand.kind == Kind::kVector)
    return operand.items.size() == count ? check_elements(operand, signature, type) : object_to_count();
  if (operand.kind == Kind::kSink && signature.sinks) return {};
  if (operand.kind != Kind::kName || operand.negated || operand.has_offset) return object_to_count();
  Register found;
  if (Verdict verdict = find_register(operand, site_.find(operand.name), signature, found)) return verdict;
  if (found.count != count || count == 1) return object_to_count();
  if (found.special == nullptr && elements_fit(type, found.type, signature)) return {};
  return check_register(operand, signature, type, found);
}

// The vector that mov packs into one value, or unpacks from it.
Verdict OperandChecker::check_parts(const ptx::Operand& operand, const Signature& signature,
                                    OperandType whole) const {
  std::size_t count = operand.kind == Kind::kVector ? operand.items.size() : 0;
  if (Register found; operand.kind == Kind::kName &&
                      !find_register(operand, site_.find(operand.name), signature, found) && found.count > 1)
    count = found.count;
  if (count == 0) return object_to_shape(operand, "expected a vector");
  if (count == 3 || count > 4 || whole.bits / count < 8)
    return object(operand, fmt::format("a value of {} bits cannot have {} parts", whole.bits, count));
  return check_vector(operand, signature, *find_operand_type(fmt::format("b{}", whole.bits / count)), count);
}

// A lane's share of the matrix A, B or C.
Verdict OperandChecker::check_fragment(const ptx::Operand& operand, const Signature& signature,
                                       OperandType type) const {
  const std::string_view shape = modifier_like(
      [](std::string_view modifier) { return modifier[0] == 'm' && !modifier.starts_with("mma"); });
  const auto size = [&](char letter) { return leading_number(shape.substr(shape.find(letter) + 1)); };
  const bool of_warpgroup = instruction_.mnemonic == "wgmma";
  unsigned elements = size(signature.count == "B" ? 'n' : 'm') * size(signature.count == "C" ? 'n' : 'k');
  if (of_warpgroup) elements /= 4;
  const bool is_sparse = has_any(instruction_, choices_of("SP"));
  if (signature.count == "A" && is_sparse) elements /= 2;
  // Bytes and nibbles may lie in any word, but wmma wants integers, except where it loads nibbles.
  const bool in_any_word =
      instruction_.mnemonic != "wmma" || (type.bits <= 4 && has_any(instruction_, {{"load"}}));
  const std::string_view packed = type.name == "f16"    ? "f16x2"
                                  : type.name == "bf16" ? "bf16x2"
                                  : in_any_word         ? "b32"
                                                        : "u32";
  OperandType word = type.bits >= 32 ? type : *find_operand_type(packed);
  if (is_sparse && !of_warpgroup && word.kind == OperandType::Kind::kFormat) word = type_for("b32");
  if (of_warpgroup && type.name.starts_with('e')) word = {type.name, type.kind, 32};
  const bool repeats = instruction_.mnemonic == "wmma" && type.name == "f16" && signature.count != "C";
  const unsigned count = repeats ? 8 : elements * type.bits / 32 / word.bits;
  if (Verdict verdict = check_vector(operand, signature, word, count)) return verdict;

  // ptxas takes some fragments apart, and then mostly wants each element to fit by itself.
  const bool is_factor = signature.count != "C";
  const bool is_taken_apart = instruction_.mnemonic == "wmma"
                                  ? has_any(instruction_, {{"mma"}}) && is_factor && type.name != "f16"
                              : is_factor ? count == 1 && type.bits < 16
                                          : type.name == "f16" && has_any(instruction_, choices_of("FP8"));
  if (signature.role != Role::kSource || !is_taken_apart || of_warpgroup) return {};
  const OperandType each = type.bits < 16 ? type_for("u32") : word;
  for (const ptx::Operand& item : operand.items) {
    if (check_scalar(item, {.type = each.name, .only_register = type.bits != 64}, each)) {
      return Objection{.position = item.position,
                       .cause = fmt::format(
                           "elements other than .{} registers are not supported in this fragment", each.name),
                       .is_oddity = true};
    }
  }
  return {};
}

// The coordinates of a tensor, or of a texture's geometry without the layer.
unsigned OperandChecker::dimensions() const {
  const std::string_view geometry = modifier_like([](std::string_view modifier) {
    return modifier.size() > 1 && modifier.size() < 4 && modifier.back() == 'd' &&
           std::isdigit(modifier[modifier.size() - 2]);
  });
  return geometry.empty() ? 3 : geometry[geometry.size() - 2] - '0';
}

Verdict OperandChecker::check_value(const ptx::Operand& operand, const Signature& signature) const {
  const OperandType type = type_for(signature.type);
  if (signature.count.empty()) return check_scalar(operand, signature, type);
  switch (signature.count[0]) {
    case 'P':
      return check_parts(operand, signature, type);
    case 'A':
    case 'B':
    case 'C':
      return check_fragment(operand, signature, type);
    case 'X':
      return check_vector(operand, signature, type, counted_by('x'));
    case 'G':
      return check_vector(operand, signature, type, std::bit_ceil(dimensions()));
    case 'O':
      return check_vector(operand, signature, type, dimensions() - 2);
    case 'V':
      break;
    default:
      return check_vector(operand, signature, type, leading_number(signature.count));
  }
  const unsigned count = counted_by('v');
  if (count == 1 && operand.kind != Kind::kVector) return check_scalar(operand, signature, type);
  // Chips from sm_100 on load and store 256 bits of global memory at once.
  const bool doubled = signature.wider && instruction_.mnemonic != "ldu" &&
                       space_of(0).value_or(StateSpace::kGlobal) == StateSpace::kGlobal &&
                       count * type.bits == 256 && (type.bits == 32 || type.bits == 64);
  if (!doubled && count * type.bits > 128) {
    return object(operand, fmt::format("there is no vector of {} .{} here", count, type.name));
  }
  return check_vector(operand, signature, type, count);
}

}  // namespace heddle::check
