#include "isa/sass/translate/translator.h"

#include <algorithm>
#include <fmt/format.h>
#include <unordered_map>

#include "isa/machine/lanes/soft_float.h"
#include "isa/sass/text.h"
#include "isa/support/bits.h"

namespace heddle::sass {
namespace {

using Kind = Argument::Kind;

// In the order of Number.
constexpr std::array<std::string_view, 19> kTypeNames = {"F32", "F64", "F16", "BF16", "TF32", "E4M3", "E5M2",
                                                         "U2",  "S2",  "U4",  "S4",   "U8",   "S8",   "U16",
                                                         "S16", "U32", "S32", "U64",  "S64"};

bool is_decorated(const Argument& argument) {
  return argument.minus || argument.inverted || argument.absolute || !argument.part.empty();
}

}  // namespace

void Translator::refuse_operands() const {
  if (next_ == 0) throw Refusal(fmt::format("these operands of {} are not supported", mnemonic()));
  throw Refusal(fmt::format("{} is not supported as operand {} of {}",
                            quote(statement_.arguments[next_ - 1].text), next_, statement_.opcode));
}

bool Translator::take(std::string_view modifier) { return take_one_of({modifier}).has_value(); }

void Translator::need(std::string_view modifier) { need_one_of({modifier}); }

void Translator::ignore(std::initializer_list<std::string_view> modifiers) {
  while (take_one_of(modifiers)) {
  }
}

std::optional<unsigned> Translator::take_one_of(std::initializer_list<std::string_view> choices) {
  const auto found = std::ranges::find_first_of(modifiers_, choices);
  if (found == modifiers_.end()) return std::nullopt;
  const auto position = static_cast<unsigned>(std::ranges::find(choices, *found) - choices.begin());
  modifiers_.erase(found);
  return position;
}

unsigned Translator::need_one_of(std::initializer_list<std::string_view> choices) {
  if (const auto position = take_one_of(choices)) return *position;
  throw Refusal(fmt::format("{} is not supported: {} needs .{}", quote(statement_.opcode), mnemonic(),
                            fmt::join(choices, " or .")));
}

std::optional<Number> Translator::take_type(bool (*is_wanted)(Number)) {
  for (const std::string_view modifier : modifiers_) {
    const auto* name = std::ranges::find(kTypeNames, modifier);
    const auto type = static_cast<Number>(name - kTypeNames.begin());
    if (name != kTypeNames.end() && (is_wanted == nullptr || is_wanted(type)) && take(modifier)) return type;
  }
  return std::nullopt;
}

Rounding Translator::take_rounding() {
  return static_cast<Rounding>(take_one_of({"RN", "RZ", "RM", "RP"}).value_or(0));
}

const Argument& Translator::peek() const {
  if (arguments_left() == 0) throw Refusal(fmt::format("{} has too few operands", statement_.opcode));
  return statement_.arguments[next_];
}

const Argument& Translator::next() {
  const Argument& argument = peek();
  ++next_;
  return argument;
}

bool Translator::next_is_predicate() const {
  return arguments_left() != 0 && peek().kind == Kind::kRegister && peek().base.is_predicate();
}

bool Translator::take_name(std::string_view name) {
  if (arguments_left() == 0 || peek().text != name) return false;
  ++next_;
  return true;
}

Operand Translator::take_guard() {
  guard_taken_ = true;
  return statement_.guard ? predicate_of(*statement_.guard) : kTrue;
}

Operand Translator::row(const RegisterName& name, unsigned place, Operand none) {
  if (!name.number) return none;
  if (*name.number + place >= (name.of == RegisterName::Class::kUniform ? 63U : 255U))
    throw Refusal("a value runs past the last register");
  return {.kind = name.is_predicate() ? Operand::Kind::kPredicate : Operand::Kind::kRegister,
          .value = kFirstRows[static_cast<unsigned>(name.of)] + *name.number + place};
}

InlineVector<Operand, 4> Translator::results(unsigned words) {
  const Argument& argument = next();
  if (argument.kind != Kind::kRegister || argument.base.is_predicate() || is_decorated(argument))
    refuse_operands();
  InlineVector<Operand, 4> rows;
  for (unsigned place = 0; place < words; ++place) rows.push_back(row(argument.base, place, {}));
  return rows;
}

Operand Translator::predicate_result() {
  const Operand result = predicate();
  if (result.negate || result == kZero) refuse_operands();
  return result.is_row() ? result : Operand{};
}

void Translator::dropped_predicate() {
  if (predicate_result().is_row()) refuse_operands();
}

Operand Translator::predicate_of(const Argument& argument) const {
  if (argument.kind != Kind::kRegister || !argument.base.is_predicate() || argument.minus ||
      argument.absolute || !argument.part.empty()) {
    throw Refusal(
        fmt::format("{} needs a predicate in place of {}", statement_.opcode, quote(argument.text)));
  }
  Operand operand = row(argument.base, 0, number(!argument.inverted));
  operand.negate = operand.is_row() && argument.inverted;
  return operand;
}

Operand Translator::predicate() { return predicate_of(next()); }

InlineVector<Operand, 4> Translator::words_of(const Argument& argument, unsigned count) {
  InlineVector<Operand, 4> operands;
  if (argument.kind == Kind::kRegister && !argument.base.is_predicate()) {
    for (unsigned place = 0; place < count; ++place) operands.push_back(row(argument.base, place));
  } else if (argument.kind == Kind::kConstant && !argument.base.number && !argument.index &&
             argument.offset % 4 == 0) {
    const std::uint32_t offset = around_.constant_offset(argument.bank, argument.offset, 4 * count);
    for (unsigned place = 0; place < count; ++place)
      operands.push_back({.kind = Operand::Kind::kConstant, .value = offset + 4 * place});
  } else if (argument.kind == Kind::kOther && count == 1) {
    const std::uint64_t value = around_.value_of(argument.text);
    if (value + 0x8000'0000 > 0x1'7fff'ffff) refuse_operands();
    operands.push_back(number(value));
  } else {
    refuse_operands();
  }
  return operands;
}

InlineVector<Operand, 4> Translator::words(unsigned count, std::string_view part) {
  const Argument& argument = next();
  if (argument.minus || argument.inverted || argument.absolute || argument.part != part) refuse_operands();
  return words_of(argument, count);
}

Operand Translator::word() { return words(1)[0]; }

std::uint32_t Translator::immediate() {
  if (peek().kind != Kind::kOther) {
    next();
    refuse_operands();
  }
  return word().value;
}

Operand Translator::term(bool extended, bool& negated) {
  const Argument& argument = next();
  negated = extended ? argument.inverted : argument.minus;
  if ((extended ? argument.minus : argument.inverted) || argument.absolute || !argument.part.empty())
    refuse_operands();
  return words_of(argument, 1)[0];
}

WordPair Translator::pair_term(bool extended, bool& negated) {
  const Argument& argument = peek();
  term(extended, negated);
  const auto pair = words_of(argument, 2);
  return {pair[0], pair[1]};
}

Operand Translator::integer() {
  const bool inverted = peek().inverted;
  bool negated = false;
  Operand operand = term(inverted, negated);
  if (negated) operand.reading = inverted ? Reading::kInverted : Reading::kMinus;
  return operand;
}

// nvdisasm prints enough digits for any number, but not a NaN's payload.
std::uint64_t Translator::float_bits(const Argument& argument, Number type, std::uint64_t nan) const {
  std::string_view text = argument.text;
  if (text == "+QNAN" || text == "-QNAN" || text == "+SNAN" || text == "-SNAN") {
    const std::uint64_t infinity =
        type == Number::kF64
            ? std::bit_cast<std::uint64_t>(std::numeric_limits<double>::infinity())
            : lanes::round_float(type, std::numeric_limits<double>::infinity(), Rounding::kNearestEven);
    if ((nan & (bit(bits_of(type) - 1) - 1)) <= infinity) throw Refusal("its encoding holds no NaN");
    return nan;
  }
  take_prefix(text, "+");
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value != value) refuse_operands();
  return type == Number::kF64 ? std::bit_cast<std::uint64_t>(value)
                              : lanes::round_float(type, value, Rounding::kNearestEven);
}

Operand Translator::with_signs(const Argument& argument, Operand operand) const {
  if (argument.inverted) refuse_operands();
  operand.negate = argument.minus;
  operand.absolute = argument.absolute;
  return operand;
}

Operand Translator::float32() {
  const Argument& argument = next();
  if (argument.kind == Kind::kOther) return number(float_bits(argument, Number::kF32, encoding_ >> 32));
  if (!argument.part.empty()) refuse_operands();
  return with_signs(argument, words_of(argument, 1)[0]);
}

WordPair Translator::float64() {
  const Argument& argument = next();
  if (argument.kind == Kind::kOther) {
    const std::uint64_t bits = float_bits(argument, Number::kF64, encoding_ >> 32 << 32);
    if (static_cast<std::uint32_t>(bits) != 0) refuse_operands();
    return {kZero, number(bits >> 32)};
  }
  if (!argument.part.empty()) refuse_operands();
  const auto pair = words_of(argument, 2);
  return {pair[0], with_signs(argument, pair[1])};
}

// An immediate is two arguments, the high half first.
Operand Translator::halves(Number type) {
  const Argument& argument = next();
  if (argument.kind == Kind::kOther) {
    const std::uint64_t high = float_bits(argument, type, encoding_ >> 48);
    return number(high << 16 | float_bits(next(), type, encoding_ >> 32 & 0xffff));
  }
  Operand operand = with_signs(argument, words_of(argument, 1)[0]);
  if (argument.part == "H0_H0" || argument.part == "H1_H1") {
    operand.reading = argument.part == "H0_H0" ? Reading::kLowHalves : Reading::kHighHalves;
  } else if (!argument.part.empty() && argument.part != "H1_H0") {
    refuse_operands();
  } else if (operand.negate || operand.absolute) {
    operand.reading = Reading::kHalves;
  }
  return operand;
}

InlineVector<Operand, 2> Translator::typed(Number type) {
  if (type == Number::kF32) return {float32()};
  if (type == Number::kF64) {
    const auto [low, high] = float64();
    return {low, high};
  }
  if (bits_of(type) == 64) {
    const auto pair = words(2);
    return {pair[0], pair[1]};
  }
  if (bits_of(type) == 32) return {word()};
  const Argument& argument = next();
  const bool has_sign = type == Number::kF16 || type == Number::kBf16;
  if ((is_float(type) && argument.kind == Kind::kOther) ||
      (!has_sign && (argument.minus || argument.absolute)))
    refuse_operands();
  Operand operand = with_signs(argument, words_of(argument, 1)[0]);
  const std::string_view part = argument.part;
  if (has_sign) operand.reading = Reading::kHalves;
  if (part == "H1" || part == "H1_H1" || part == "B2") {
    operand.reading = Reading::kHighHalves;
  } else if (bits_of(type) == 8 && (part == "B1" || part == "B3")) {
    operand.reading = part == "B1" ? Reading::kFromByte1 : Reading::kFromByte3;
  } else if (!part.empty() && part != "H0" && part != "H0_H0" && part != "B0") {
    refuse_operands();
  }
  return {operand};
}

Instruction Translator::finish(Instruction instruction) {
  if (!modifiers_.empty())
    throw Refusal(fmt::format("the modifier {} of {} is not supported",
                              quote("." + std::string(modifiers_[0])), mnemonic()));
  if (arguments_left() != 0) {
    next();
    refuse_operands();
  }
  const Operand guard = is_guarded() ? take_guard() : kTrue;
  if (guard.is_row()) instruction.guard = guard;
  return guard == kZero ? no_operation() : instruction;
}

Instruction make(Opcode opcode, std::uint32_t modifiers, const InlineVector<Operand, kMaxResults>& results,
                 const InlineVector<Operand, kMaxSources>& sources) {
  Instruction instruction = make_instruction(opcode, modifiers);
  instruction.results = results;
  instruction.sources = sources;
  return instruction;
}

Instruction no_operation() { return make(Opcode::kMov, 0, {Operand{}}, {kZero}); }

// Only the uniform datapath writes uniform registers, and it writes no others.
static void check_results(const Statement& statement, const Instruction& instruction) {
  using enum RegisterName::Class;
  const std::string_view name = statement.mnemonic;
  const bool crosses = name.ends_with("2UR") || name == "VOTEU" || name == "REDUX" || name == "ELECT";
  for (const Operand& result : instruction.results) {
    if (crosses || !result.is_row()) continue;
    const auto from = [&](RegisterName::Class of) {
      return result.value >= kFirstRows[static_cast<unsigned>(of)];
    };
    const bool is_uniform = from(kUniformPredicate) || (from(kUniform) && !from(kPredicate));
    if (is_uniform != name.starts_with('U'))
      throw Refusal(fmt::format("the results of {} must {}be uniform", name, is_uniform ? "not " : ""));
  }
}

Instruction translate(const Statement& statement, std::uint64_t encoding, std::uint32_t pc,
                      Surroundings& around) {
  static const auto kRules = [] {
    std::unordered_map<std::string_view, const Rule*> rules;
    for (const auto family : {integer_rules(), float_rules(), conversion_rules(), memory_rules(),
                              warp_rules(), control_rules(), asynchronous_rules(), warpgroup_rules()}) {
      for (const Rule& rule : family) rules[rule.mnemonic] = &rule;
    }
    return rules;
  }();
  std::string_view mnemonic = statement.mnemonic;
  const bool is_twin = !kRules.contains(mnemonic) && take_prefix(mnemonic, "U");
  const auto rule = kRules.find(mnemonic);
  if (rule == kRules.end() || (is_twin && !rule->second->has_uniform_twin))
    throw Refusal("the instruction " + quote(statement.mnemonic) + " is not supported");
  Translator translator(statement, encoding, pc, around);
  Instruction instruction = rule->second->translate(translator);
  if (is_twin) instruction.unit = Unit::kUniform;
  check_results(statement, instruction);
  return translator.finish(instruction);
}

}  // namespace heddle::sass
