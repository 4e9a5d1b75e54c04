// Checks each operand of an instruction against its signature in the table of forms.

#include "isa/compiler/check/operands.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <fmt/format.h>

#include "isa/compiler/check/operand_type.h"
#include "isa/compiler/check/special_registers.h"
#include "isa/ptx/lexer.h"

namespace heddle::check {
namespace {

using Kind = ptx::Operand::Kind;
using Presence = Signature::Presence;
using Role = Signature::Role;
using ptx::quoted;
using ptx::StateSpace;

constexpr OperandType kPredicateOperand{"pred", OperandType::Kind::kPredicate, 1};

unsigned leading_number(std::string_view text) {
  unsigned value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

Verdict object(const ptx::Operand& operand, std::string cause) {
  return Objection{operand.position, std::move(cause)};
}
Verdict object_to_shape(const ptx::Operand& operand, std::string cause) {
  return Objection{operand.position, std::move(cause), true};
}

// "b0..b3" covers the suffixes whose every character lies between those of its ends.
bool covers(std::string_view choice, std::string_view suffix) {
  const std::string_view low = choice.substr(0, choice.find('.')),
                         high = choice.substr(choice.size() - low.size());
  return std::ranges::equal(low, suffix, std::less_equal()) &&
         std::ranges::equal(suffix, high, std::less_equal());
}

Verdict check_number(const ptx::Operand& operand, std::string_view values) {
  const auto value = static_cast<std::uint32_t>(operand.value);
  if (values.empty()) return {};
  if (values == "share") {
    const double share =
        operand.kind == Kind::kFloat32 ? std::bit_cast<float>(value) : std::bit_cast<double>(operand.value);
    return share > 0 && share <= 1 ? Verdict{}
                                   : object(operand, "this number must be above 0, and at most 1");
  }
  if (values == "2^n")
    return std::has_single_bit(value) ? Verdict{} : object(operand, "this number must be a power of two");
  if (values.ends_with('n')) {
    if (value % leading_number(values) == 0) return {};
    return object(operand, fmt::format("this number must be a multiple of {}", leading_number(values)));
  }
  if (const std::size_t dots = values.find(".."); dots != values.npos) {
    const unsigned low = leading_number(values), high = leading_number(values.substr(dots + 2));
    if (value >= low && value <= high) return {};
    return object(operand, fmt::format("this number must be from {} to {}", low, high));
  }
  const Choices choices = choices_of(values);
  if (std::ranges::count(choices, value, leading_number) != 0) return {};
  return object(operand, fmt::format("this number must be {}", fmt::join(choices, " or ")));
}

// Where an operand has one of the instruction's own types, ptxas does not look at the size of an address.
bool has_own_type(const Signature& signature) { return leading_number(signature.type) != 0; }

std::optional<StateSpace> space_named(std::string_view modifier) {
  static constexpr std::pair<std::string_view, StateSpace> kSpaces[] = {{"global", StateSpace::kGlobal},
                                                                        {"shared", StateSpace::kShared},
                                                                        {"local", StateSpace::kLocal},
                                                                        {"const", StateSpace::kConst},
                                                                        {"param", StateSpace::kParam}};
  for (const auto& [name, space] : kSpaces) {
    if (modifier.starts_with(name)) return space;
  }
  return std::nullopt;
}

// A declared or a special register, or one element of it.
struct Register {
  OperandType type;
  unsigned count = 1;
  const SpecialDeclaration* special = nullptr;
};

class OperandChecker {
 public:
  explicit OperandChecker(const Site& site) : site_(site), instruction_(site.instruction) {}

  Verdict check(const ptx::Operand& operand, const Signature& signature) {
    if (operand.minus && signature.minus == Presence::kNever)
      return object(operand, quoted(operand.name) + " cannot be negated here");
    if (!operand.minus && signature.minus == Presence::kNeeded)
      return object_to_shape(operand, "this operand must be negated");
    switch (signature.role) {
      case Role::kSink:
        return operand.kind == Kind::kSink ? Verdict{} : object(operand, "the result must be _");
      case Role::kConstant:
        if (operand.kind != Kind::kInteger) return object(operand, "an integer constant is needed");
        return check_number(operand, signature.values);
      case Role::kAddress:
        return check_address(operand, signature);
      case Role::kTexture:
        return check_texture(operand, signature);
      case Role::kResult:
        return check_result(operand, signature);
      case Role::kSource:
        break;
    }
    return signature.type.starts_with("label") ? check_target(operand, signature)
                                               : check_value(operand, signature);
  }

  Verdict check_scalar(const ptx::Operand& operand, const Signature& signature, OperandType type) const {
    const bool is_result = signature.role == Role::kResult;
    if (is_result && (operand.is_literal() || operand.negated || operand.minus || operand.has_offset))
      return object(operand, "a result must be a register");
    if (operand.kind == Kind::kSink) {
      return signature.sinks
                 ? Verdict{}
                 : object(operand, is_result ? "this result cannot be discarded" : "_ cannot be read");
    }
    if (operand.is_literal()) {
      if (signature.only_register) return object(operand, "a register is needed");
      return literal_fits(type, operand.kind) ? check_number(operand, signature.values)
                                              : object_to_literal(operand, type);
    }
    if (operand.has_offset && signature.only_register) return object(operand, "a register is needed");
    if (operand.kind != Kind::kName) {
      return object_to_shape(
          operand, is_result ? "the result must be one register" : "one register or number is needed");
    }
    if (operand.negated && type.kind != OperandType::Kind::kPredicate)
      return object(operand, "only a predicate can be negated with !");
    const Names::Meaning meaning = site_.find(operand.name);
    if (!is_result && (meaning.function != nullptr ||
                       (meaning.variable != nullptr && meaning.variable->space != StateSpace::kReg))) {
      return check_symbol(operand, signature, type, meaning);
    }
    Register found;
    if (Verdict verdict = find_register(operand, meaning, signature, found)) return verdict;
    if (found.count != 1)
      return object_to_shape(operand, quoted(operand.name) + " is a vector, but one value is needed");
    if (operand.has_offset) {
      if (!found.type.is_whole() || type.kind == OperandType::Kind::kPredicate)
        return object(operand, "only an integer can take an offset");
      if (has_own_type(signature)) found.type.bits = type.bits;
      found.special = nullptr;
    }
    return check_register(operand, signature, type, found);
  }

 private:
  static Verdict object_to_literal(const ptx::Operand& operand, OperandType type) {
    if (operand.kind == Kind::kInteger && literal_fits(type, Kind::kFloat64)) {
      return object(operand, fmt::format("an integer cannot stand for a .{}; write it with a decimal point",
                                         type.name));
    }
    return object(
        operand,
        fmt::format("{} cannot stand for a .{}",
                    operand.kind == Kind::kInteger ? "an integer" : "this floating-point number", type.name));
  }

  static Verdict object_to_undeclared(const ptx::Operand& operand) {
    return object(operand, quoted(operand.name) + " is not declared");
  }

  std::string_view modifier_like(auto test) const {
    const auto found = std::ranges::find_if(instruction_.modifiers, test);
    return found == instruction_.modifiers.end() ? "" : *found;
  }

  OperandType type_for(std::string_view name) const {
    if (name == "wide") return *find_operand_type(type_for("1").bits == 16 ? "u32" : "u64");
    unsigned index = leading_number(name);
    if (index == 0) return *find_operand_type(name);
    return *find_operand_type(modifier_like(
        [&](std::string_view modifier) { return find_operand_type(modifier) && --index == 0; }));
  }

  // The number in .v4 or .x2, or 1.
  unsigned counted_by(char letter) const {
    const std::string_view modifier =
        modifier_like([&](std::string_view each) { return each.size() == 2 && each[0] == letter; });
    return modifier.empty() ? 1 : leading_number(modifier.substr(1));
  }

  // The state space of the n-th address, of which a bulk copy has three. Empty for a generic one.
  std::optional<StateSpace> space_of(unsigned address) const {
    if (address == 2) return StateSpace::kShared;
    return space_named(
        modifier_like([&](std::string_view modifier) { return space_named(modifier) && address-- == 0; }));
  }

  static Verdict find_register(const ptx::Operand& operand, const Names::Meaning& meaning,
                               const Signature& signature, Register& found) {
    const ptx::Variable* variable = meaning.variable;
    if (meaning.declared.line == 0) {
      found.special = find_special_register(operand.name);
      if (found.special == nullptr) return object_to_undeclared(operand);
      if (signature.role == Role::kResult) return object(operand, "a special register cannot be written");
      variable = &found.special->variable;
    }
    if (variable == nullptr || variable->space != StateSpace::kReg)
      return object(operand, quoted(operand.name) + " is not a register");
    if (operand.indexed) return object(operand, quoted(operand.name) + " is not an array");
    found.type = type_of(*variable);
    found.count = variable->vector;
    const std::string_view suffix = operand.component;
    const std::size_t element = suffix.size() == 1 ? std::string_view("xyzwrgba").find(suffix) : suffix.npos;
    if (found.count > 1 && element != suffix.npos && element % 4 < found.count) {
      found.count = 1;
    } else if (!suffix.empty()) {
      if (std::ranges::any_of(signature.suffixes,
                              [&](std::string_view choice) { return covers(choice, suffix); }))
        return {};
      return object(operand, fmt::format("{} cannot take the suffix {} here", quoted(operand.name),
                                         quoted(fmt::format(".{}", suffix))));
    }
    return {};
  }

  static Verdict check_register(const ptx::Operand& operand, const Signature& signature, OperandType type,
                                const Register& found) {
    const bool is_predicate = type.kind == OperandType::Kind::kPredicate;
    // An .f16x2 passes for an integer only where the instruction names the type.
    const bool is_stray = found.type.kind == OperandType::Kind::kHalves && signature.type == "u32";
    if (found.special != nullptr && !signature.special) {
      return object(operand, "only mov and cvt can read a special register, and only as an integer");
    }
    if (!is_stray && register_fits(type, found.type,
                                   signature.wider || (found.special != nullptr && found.special->narrows)))
      return {};
    if (is_predicate) return object(operand, quoted(operand.name) + " is not a predicate");
    return object(operand, fmt::format("{} is a .{}, which cannot stand for a .{}", quoted(operand.name),
                                       found.type.name, type.name));
  }

  Verdict check_index(const ptx::Operand& operand, const ptx::Variable& variable) const {
    if (!operand.indexed) return {};
    if (!variable.is_array) return object(operand, quoted(operand.name) + " is not an array");
    return operand.items.empty() ? Verdict{}
                                 : check_pointer(operand.items[0], site_.find(operand.items[0].name));
  }

  // The address of a variable or function, as a value.
  Verdict check_symbol(const ptx::Operand& operand, const Signature& signature, OperandType type,
                       const Names::Meaning& meaning) const {
    if (meaning.function != nullptr ? type.kind >= OperandType::Kind::kPredicate || !has_own_type(signature)
                                    : !type.is_whole())
      return object(operand, fmt::format("an address cannot stand for a .{}", type.name));
    if (!operand.component.empty()) return object(operand, quoted(operand.name) + " is not a register");
    if (meaning.function != nullptr) {
      return operand.has_offset || operand.indexed
                 ? object(operand, "a function's address cannot take an offset")
                 : Verdict{};
    }
    const ptx::Variable& variable = *meaning.variable;
    if (!signature.symbol && !operand.has_offset)
      return object(operand, quoted(operand.name) + " is not a register; mov can take its address");
    if (signature.symbol && space_of(0).value_or(variable.space) != variable.space)
      return object(operand, quoted(operand.name) + " lies in another state space");
    if (is_argument(variable))
      return object(operand, quoted(operand.name) + " is an argument of a call, and has no address");
    return check_index(operand, variable);
  }

  bool is_argument(const ptx::Variable& variable) const {
    return variable.space == StateSpace::kParam && !is_one_of(variable, site_.function.parameters) &&
           !is_one_of(variable, site_.function.results);
  }

  // Outside gradients and matrices of 32 bits, ptxas takes a vector of integers for one of floats.
  bool elements_fit(OperandType wanted, OperandType found, const Signature& signature) const {
    using enum OperandType::Kind;
    const bool is_lax =
        (!instruction_.mnemonic.ends_with("mma") || wanted.bits == 64) && signature.count != "G";
    return (is_lax && wanted.kind == kFloat && found.kind == kInteger && wanted.bits == found.bits) ||
           register_fits(wanted, found, signature.wider);
  }

  // The elements in braces must have one size, and each must be of a kind with its neighbour. One .b register
  // among them makes them all bits.
  Verdict check_elements(const ptx::Operand& vector, const Signature& signature, OperandType type) const {
    using enum OperandType::Kind;
    unsigned bits = 0;
    OperandType::Kind before = kBits;
    std::optional<OperandType> common;
    for (const ptx::Operand& item : vector.items) {
      if (item.kind == Kind::kSink && (signature.role == Role::kResult || instruction_.mnemonic == "mov"))
        continue;
      if (item.kind == Kind::kSink) return object(item, "_ cannot be read");
      if (item.is_literal() && signature.role == Role::kResult)
        return object(item, "a result must be a register");
      if (item.is_literal() && type.kind == kFormat) return object_to_literal(item, type);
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
          return object(item, fmt::format("{} is a .{}, but each element needs {} bits", quoted(item.name),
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
    return literal_fits(type, literal->kind) ? Verdict{} : object_to_literal(*literal, type);
  }

  Verdict check_vector(const ptx::Operand& operand, const Signature& signature, OperandType type,
                       unsigned count) const {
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
  Verdict check_parts(const ptx::Operand& operand, const Signature& signature, OperandType whole) const {
    std::size_t count = operand.kind == Kind::kVector ? operand.items.size() : 0;
    if (Register found; operand.kind == Kind::kName &&
                        !find_register(operand, site_.find(operand.name), signature, found) &&
                        found.count > 1)
      count = found.count;
    if (count == 0) return object_to_shape(operand, "expected a vector");
    if (count == 3 || count > 4 || whole.bits / count < 8)
      return object(operand, fmt::format("a value of {} bits cannot have {} parts", whole.bits, count));
    return check_vector(operand, signature, *find_operand_type(fmt::format("b{}", whole.bits / count)),
                        count);
  }

  // A lane's share of the matrix A, B or C.
  Verdict check_fragment(const ptx::Operand& operand, const Signature& signature, OperandType type) const {
    const std::string_view shape =
        modifier_like([](std::string_view modifier) { return modifier[0] == 'm' && modifier != "mma"; });
    const auto size = [&](char letter) { return leading_number(shape.substr(shape.find(letter) + 1)); };
    const unsigned elements =
        size(signature.count == "B" ? 'n' : 'm') * size(signature.count == "C" ? 'n' : 'k');
    const OperandType word = type.bits >= 32 ? type
                                             : *find_operand_type(type.name == "f16"    ? "f16x2"
                                                                  : type.name == "bf16" ? "bf16x2"
                                                                                        : "u32");
    const bool repeats = instruction_.mnemonic == "wmma" && type.name == "f16" && signature.count != "C";
    return check_vector(operand, signature, word, repeats ? 8 : elements * type.bits / 32 / word.bits);
  }

  // The coordinates of a texture's geometry, without the layer.
  unsigned dimensions() const {
    const std::string_view geometry = modifier_like(
        [](std::string_view modifier) { return modifier.ends_with("1d") || modifier.ends_with("2d"); });
    return geometry.empty() ? 3 : geometry.ends_with("1d") ? 1 : 2;
  }

  Verdict check_value(const ptx::Operand& operand, const Signature& signature) const {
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

  Verdict check_result(const ptx::Operand& operand, const Signature& signature) const {
    if (operand.kind != Kind::kPair) {
      return signature.second == Presence::kNeeded ? object(operand, "two results are needed, as in d|p")
                                                   : check_value(operand, signature);
    }
    if (signature.second == Presence::kNever) return object(operand, "it has no second result");
    if (operand.items[0].kind == Kind::kSink && operand.items[1].kind == Kind::kSink)
      return object(operand, "only one result can be discarded");
    if (Verdict verdict = check_value(operand.items[0], signature)) return verdict;
    return check_scalar(operand.items[1], {.role = Role::kResult, .sinks = signature.second_sinks},
                        kPredicateOperand);
  }

  static Verdict check_pointer(const ptx::Operand& operand, const Names::Meaning& meaning) {
    Register found;
    if (Verdict verdict = find_register(operand, meaning, {}, found)) return verdict;
    if (found.type.is_whole() && found.type.bits <= 64 && found.count == 1) return {};
    return object(operand,
                  quoted(operand.name) + " cannot hold an address: it is not one integer of up to 64 bits");
  }

  Verdict check_address(const ptx::Operand& operand, const Signature& signature) {
    const std::optional<StateSpace> space = space_of(addresses_++);
    const bool stores = instruction_.mnemonic == "st",
               can_index = stores || instruction_.mnemonic == "ld" || instruction_.mnemonic == "ldu";
    if (operand.kind == Kind::kAddress ? !operand.items.empty() : !operand.indexed || !can_index)
      return object(operand, "an address in brackets is needed");
    if (operand.unified == signature.suffixes.empty())
      return object_to_shape(operand, operand.unified ? "this address cannot be .unified"
                                                      : "an address that is .unified is needed");
    if (operand.name.empty()) {
      return space == StateSpace::kLocal
                 ? Verdict{}
                 : object(operand, "only .local memory has addresses that are plain numbers");
    }
    const Names::Meaning meaning = site_.find(operand.name);
    const ptx::Variable* variable = meaning.variable;
    if (variable == nullptr || variable->space == StateSpace::kReg) {
      const bool is_atomic = instruction_.mnemonic == "atom" || instruction_.mnemonic == "red";
      if ((space ? space == StateSpace::kGlobal : is_atomic) && variable != nullptr &&
          variable->type_bytes == 4) {
        return object(operand, quoted(operand.name) + " has 32 bits, but this address needs 64");
      }
      return check_pointer(operand, meaning);
    }
    if (space ? space != variable->space
              : variable->space == StateSpace::kConst || variable->space == StateSpace::kParam) {
      return object(operand, quoted(operand.name) + " lies in another state space");
    }
    if (operand.unified) return object(operand, "an address that is .unified must be in a register");
    if (stores && is_one_of(*variable, site_.function.parameters))
      return object(operand, "a function cannot write its own parameters");
    if (!stores && is_one_of(*variable, site_.function.results))
      return object(operand, "a function cannot read its own result");
    if (instruction_.guard && is_argument(*variable))
      return object(operand, "an access to an argument of a call cannot have a guard");
    return check_index(operand, *variable);
  }

  Verdict check_texture(const ptx::Operand& operand, const Signature& signature) const {
    const bool samples = signature.name != "texture";
    if (operand.kind != Kind::kAddress || operand.name.empty() || operand.value != 0 || operand.unified ||
        operand.items.empty() == samples || operand.items.size() > 2) {
      return object(operand, samples ? "expected [texture, {coordinates}]" : "expected [texture]");
    }
    const ptx::Variable* variable = site_.find(operand.name).variable;
    if (variable == nullptr || variable->space == StateSpace::kReg) {
      if (Verdict verdict =
              check_scalar({.name = operand.name, .position = operand.position}, {}, type_for("u64")))
        return verdict;
    } else if (variable->space != StateSpace::kTex && !variable->type.ends_with("ref")) {
      return object(operand, quoted(operand.name) + " is not a texture");
    }
    if (!samples) return {};
    const ptx::Operand& coordinates = operand.items.back();
    const bool layered = !modifier_like([](std::string_view modifier) {
                            return modifier[0] == 'a' && modifier.size() > 1;
                          }).empty();
    const unsigned count = std::bit_ceil(dimensions() + layered);
    if (coordinates.kind != Kind::kVector) {
      return count == 1 ? check_scalar(coordinates, {}, type_for("2"))
                        : check_vector(coordinates, {}, type_for("2"), count);
    }
    const std::size_t given = coordinates.items.size();
    if (given < count || given == 3 || given > 4)
      return object(coordinates, fmt::format("expected {} coordinates", count));
    if (!layered) return check_elements(coordinates, {}, type_for("2"));
    ptx::Operand rest = coordinates;
    rest.items.erase(rest.items.begin());
    const Verdict verdict = check_scalar(coordinates.items[0], {}, type_for("u32"));
    return verdict ? verdict : check_elements(rest, {}, type_for("2"));
  }

  Verdict check_target(const ptx::Operand& operand, const Signature& signature) const {
    const bool is_plain = operand.kind == Kind::kName && !operand.negated && !operand.has_offset &&
                          !operand.indexed && operand.component.empty();
    if (!is_plain) return object(operand, "a label is needed");
    const Names::Meaning meaning = site_.find(operand.name);
    if (signature.type == "label")
      return meaning.label != nullptr
                 ? Verdict{}
                 : object(operand, quoted(operand.name) + " is not a label of this function");
    const auto is_label = [&](std::string_view name) { return site_.find(name).label != nullptr; };
    if (meaning.targets != nullptr && std::ranges::all_of(meaning.targets->targets, is_label)) return {};
    return object(operand,
                  quoted(operand.name) + " is not a .branchtargets list that stands before this instruction");
  }

  const Site& site_;
  const ptx::Instruction& instruction_;
  unsigned addresses_ = 0;  // checked so far
};

}  // namespace

Verdict check_guard(const Site& site) {
  if (!site.instruction.guard) return {};
  return OperandChecker(site).check_scalar(*site.instruction.guard, {.special = true}, kPredicateOperand);
}

Verdict check_operands(const Site& site, const Pattern& pattern) {
  if (pattern.is_call()) return check_call(site);
  OperandChecker checker(site);
  const ptx::Operand* operand = site.instruction.operands.data();
  for (const Signature* signature : pattern.signatures(site.instruction)) {
    if (Verdict verdict = checker.check(*operand++, *signature)) return verdict;
  }
  return {};
}

bool is_one_of(const ptx::Variable& variable, const std::vector<ptx::Variable>& variables) {
  return !std::less()(&variable, variables.data()) &&
         std::less()(&variable, variables.data() + variables.size());
}

}  // namespace heddle::check
