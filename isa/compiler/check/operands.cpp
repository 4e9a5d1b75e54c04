// Registers, literals and results.

#include <bit>
#include <fmt/format.h>
#include <tuple>

#include "isa/compiler/check/oddities.h"
#include "isa/compiler/check/operand_checker.h"

namespace heddle::check {
namespace {

constexpr OperandType kPredicateOperand{"pred", OperandType::Kind::kPredicate, 1};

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
  if (const std::size_t both = values.find('&'); both != values.npos) {
    const Verdict verdict = check_number(operand, values.substr(0, both));
    return verdict ? verdict : check_number(operand, values.substr(both + 1));
  }
  if (values == "share") {
    const double share = operand.kind == ptx::Operand::Kind::kFloat32 ? std::bit_cast<float>(value)
                                                                      : std::bit_cast<double>(operand.value);
    return share > 0 && share <= 1 ? Verdict{}
                                   : object(operand, "this number must be above 0, and at most 1");
  }
  if (values == "positive") {
    return static_cast<std::int64_t>(operand.value) > 0 ? Verdict{}
                                                        : object(operand, "this number must be above 0");
  }
  if (values == "natural")
    return operand.value >> 63 == 0 ? Verdict{} : object(operand, "this number cannot be negative");
  if (values == "sign")
    return value == 1 || value == ~0U ? Verdict{} : object(operand, "this number must be 1 or -1");
  if (values == "bit") return operand.value <= 1 ? Verdict{} : object(operand, "this number must be 0 or 1");
  if (values == "2^n")
    return std::has_single_bit(value) ? Verdict{} : object(operand, "this number must be a power of two");
  if (values.ends_with('n')) {
    if (value % leading_number(values) == 0) return {};
    return object(operand, fmt::format("this number must be a multiple of {}", leading_number(values)));
  }
  if (const std::size_t dots = values.find(".."); dots != values.npos) {
    const unsigned low = leading_number(values), high = leading_number(values.substr(dots + 2));
    if (operand.value >= low && operand.value <= high) return {};
    return object(operand, fmt::format("this number must be from {} to {}", low, high));
  }
  const Choices choices = choices_of(values);
  if (std::ranges::count(choices, value, leading_number) != 0) return {};
  return object(operand, fmt::format("this number must be {}", fmt::join(choices, " or ")));
}

}  // namespace

Verdict OperandChecker::check(const ptx::Operand& operand, const Signature& signature) {
  if (operand.minus && signature.minus == Presence::kNever)
    return object(operand, ptx::quoted(operand.name) + " cannot be negated here");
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
    case Role::kTensor:
      return check_tensor(operand);
    case Role::kResult:
      return check_result(operand, signature);
    case Role::kSource:
      break;
  }
  return signature.type.starts_with("label") ? check_target(operand, signature)
                                             : check_value(operand, signature);
}

Verdict OperandChecker::check_scalar(const ptx::Operand& operand, const Signature& signature,
                                     OperandType type) const {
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
    if (signature.values == "size" && operand.kind == Kind::kInteger) {
      return operand.value <= instruction_.operands[2].value
                 ? Verdict{}
                 : object(operand, "this number cannot exceed the size of the copy");
    }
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
  // In a SIMD video instruction, a suffix can only select bytes or halves.
  if (instruction_.mnemonic.starts_with('v') &&
      (instruction_.mnemonic.ends_with('2') || instruction_.mnemonic.ends_with('4')) &&
      (meaning.function != nullptr || (meaning.variable != nullptr && meaning.variable->vector > 1))) {
    return object(operand, "a register of one word is needed");
  }
  if (!is_result && (meaning.function != nullptr ||
                     (meaning.variable != nullptr && meaning.variable->space != StateSpace::kReg))) {
    return check_symbol(operand, signature, type, meaning);
  }
  Register found;
  if (Verdict verdict = find_register(operand, meaning, signature, found)) return verdict;
  if (found.count != 1)
    return object_to_shape(operand, ptx::quoted(operand.name) + " is a vector, but one value is needed");
  if (operand.minus && found.type.kind == OperandType::Kind::kHalves)
    return object(operand, "only an integer can be negated");
  if (operand.has_offset) {
    if (!found.type.is_whole() || type.kind == OperandType::Kind::kPredicate)
      return object(operand, "only an integer can take an offset");
    if (has_own_type(signature) && !type.name.starts_with("bf16")) found.type.bits = type.bits;
    found.special = nullptr;
  }
  return check_register(operand, signature, type, found);
}

Verdict OperandChecker::object_to_literal(const ptx::Operand& operand, OperandType type) {
  if (operand.kind == Kind::kInteger && literal_fits(type, Kind::kFloat64)) {
    return object(operand,
                  fmt::format("an integer cannot stand for a .{}; write it with a decimal point", type.name));
  }
  return object(
      operand,
      fmt::format("{} cannot stand for a .{}",
                  operand.kind == Kind::kInteger ? "an integer" : "this floating-point number", type.name));
}

Verdict OperandChecker::object_to_undeclared(const ptx::Operand& operand) {
  return object(operand, ptx::quoted(operand.name) + " is not declared");
}

OperandType OperandChecker::type_for(std::string_view name) const {
  if (name == "wide") return *find_operand_type(type_for("1").bits == 16 ? "u32" : "u64");
  unsigned index = leading_number(name);
  if (index == 0) return *find_operand_type(name);
  return *find_operand_type(
      modifier_like([&](std::string_view modifier) { return find_operand_type(modifier) && --index == 0; }));
}

Verdict OperandChecker::find_register(const ptx::Operand& operand, const Names::Meaning& meaning,
                                      const Signature& signature, Register& found) {
  const ptx::Variable* variable = meaning.variable;
  if (meaning.declared.line == 0) {
    found.special = find_special_register(operand.name);
    if (found.special == nullptr) return object_to_undeclared(operand);
    if (signature.role == Role::kResult) return object(operand, "a special register cannot be written");
    variable = &found.special->variable;
  }
  if (variable == nullptr || variable->space != StateSpace::kReg)
    return object(operand, ptx::quoted(operand.name) + " is not a register");
  if (operand.indexed) return object(operand, ptx::quoted(operand.name) + " is not an array");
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
    return object(operand, fmt::format("{} cannot take the suffix {} here", ptx::quoted(operand.name),
                                       ptx::quoted(fmt::format(".{}", suffix))));
  }
  return {};
}

Verdict OperandChecker::check_register(const ptx::Operand& operand, const Signature& signature,
                                       OperandType type, const Register& found) {
  const bool is_predicate = type.kind == OperandType::Kind::kPredicate;
  // An .f16x2 passes for an integer only where the instruction names the type.
  const bool is_stray = found.type.kind == OperandType::Kind::kHalves && signature.type == "u32";
  if (found.special != nullptr && !signature.special) {
    return object(operand, "only mov and cvt can read a special register, and only as an integer");
  }
  if (!is_stray && register_fits(type, found.type,
                                 signature.wider || (found.special != nullptr && found.special->narrows)))
    return {};
  if (is_predicate) return object(operand, ptx::quoted(operand.name) + " is not a predicate");
  return object(operand, fmt::format("{} is a .{}, which cannot stand for a .{}", ptx::quoted(operand.name),
                                     found.type.name, type.name));
}

Verdict OperandChecker::check_result(const ptx::Operand& operand, const Signature& signature) const {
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

Verdict check_guard(const Site& site) {
  if (!site.instruction.guard) return {};
  return OperandChecker(site).check_scalar(*site.instruction.guard, {.special = true}, kPredicateOperand);
}

Verdict OperandChecker::check_all(const Pattern& pattern) {
  Verdict oddity;
  const ptx::Operand* next = instruction_.operands.data();
  for (const Signature* signature : pattern.signatures(instruction_)) {
    const ptx::Operand& operand = *next++;
    Verdict verdict = check(operand, *signature);
    if (!verdict) continue;
    const bool has_type = (signature->role == Role::kResult || signature->role == Role::kSource) &&
                          !signature->type.starts_with("label");
    const std::string_view name =
        odd_operand(site_, operand, *signature, has_type ? type_for(signature->type).name : "");
    if (name.empty()) return verdict;
    oddity = {
        .position = operand.position, .cause = fmt::format("{} are not supported", name), .is_oddity = true};
  }
  return oddity;
}

Verdict check_operands(const Site& site, std::span<const Pattern* const> patterns) {
  const auto nearness = [](const Objection& objection) {
    return std::tuple(objection.is_oddity, !objection.of_shape, objection.position);
  };
  Verdict best;
  for (const Pattern* pattern : patterns) {
    Verdict verdict = pattern->is_call() ? check_call(site) : OperandChecker(site).check_all(*pattern);
    if (!verdict) return {};
    if (!best || nearness(*verdict) > nearness(*best)) best = std::move(verdict);
  }
  return best;
}

bool is_one_of(const ptx::Variable& variable, const std::vector<ptx::Variable>& variables) {
  return !std::less()(&variable, variables.data()) &&
         std::less()(&variable, variables.data() + variables.size());
}

}  // namespace heddle::check
