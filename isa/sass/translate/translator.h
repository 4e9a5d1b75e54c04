#pragma once

#include <array>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>

#include "isa/machine/instruction_table.h"
#include "isa/sass/statement.h"

namespace heddle::sass {

// Until a kernel's registers are counted, each class has a fixed first row. In the order of
// RegisterName::Class.
inline constexpr std::array<std::uint32_t, 4> kFirstRows = {0, 256, 320, 336};

// What an instruction's operands name in the kernel around it. Each call throws Refusal.
class Surroundings {
 public:
  virtual ~Surroundings() = default;
  // Of an expression, in which code has its absolute address.
  virtual std::uint64_t value_of(std::string_view expression) = 0;
  // The instruction that a label or a function's name stands for.
  virtual std::uint32_t target_of(std::string_view expression) = 0;
  // The instruction that would have the absolute address 0. It may wrap.
  virtual std::uint32_t absolute_origin() = 0;
  // Where these bytes of a bank lie among the launch's constants. With 0 bytes, it may read all of the bank.
  virtual std::uint32_t constant_offset(std::uint32_t bank, std::uint32_t offset, unsigned bytes) = 0;
};

using WordPair = std::array<Operand, 2>;

constexpr Operand number(std::uint32_t value) { return {.kind = Operand::Kind::kImmediate, .value = value}; }
inline constexpr Operand kZero = number(0), kTrue = number(1);

// Hands out one statement's modifiers by name and its arguments in order. What does not fit the request, and
// whatever is left at the end, is refused.
class Translator {
 public:
  Translator(const Statement& statement, std::uint64_t encoding, std::uint32_t pc, Surroundings& around)
      : statement_(statement),
        modifiers_(statement.modifiers),
        encoding_(encoding),
        pc_(pc),
        around_(around) {}

  std::string_view mnemonic() const { return statement_.mnemonic; }
  std::uint32_t pc() const { return pc_; }
  Surroundings& around() const { return around_; }
  [[noreturn]] void refuse_operands() const;

  bool take(std::string_view modifier);
  void need(std::string_view modifier);
  void ignore(std::initializer_list<std::string_view> modifiers);
  // The position in the list of the first modifier that is in it.
  std::optional<unsigned> take_one_of(std::initializer_list<std::string_view> choices);
  unsigned need_one_of(std::initializer_list<std::string_view> choices);
  // The first type among the modifiers, if it passes the test.
  std::optional<Number> take_type(bool (*is_wanted)(Number) = nullptr);
  Rounding take_rounding();

  std::size_t arguments_left() const { return statement_.arguments.size() - next_; }
  const Argument& peek() const;
  const Argument& next();
  bool next_is_predicate() const;
  bool take_name(std::string_view name);

  // The guard, which the instruction then no longer has.
  Operand take_guard();
  bool is_guarded() const { return statement_.guard && !guard_taken_; }

  // The `place`th register from a named one, or `none` for RZ and its like.
  static Operand row(const RegisterName& name, unsigned place = 0, Operand none = kZero);
  Operand result() { return results(1)[0]; }
  InlineVector<Operand, 4> results(unsigned words);
  Operand predicate_result();
  Operand predicate_result_if_any() { return next_is_predicate() ? predicate_result() : Operand{}; }
  void dropped_predicate();

  Operand predicate();
  Operand word();
  // `negated` tells whether it had a minus or, if `extended`, a tilde.
  Operand term(bool extended, bool& negated);
  WordPair pair_term(bool extended, bool& negated);
  // With its minus or tilde as the operand's reading.
  Operand integer();
  // Consecutive registers or constants.
  InlineVector<Operand, 4> words(unsigned count, std::string_view part = "");
  std::uint32_t immediate();

  Operand float32();
  WordPair float64();
  Operand halves(Number type);
  // The source of a conversion: one or two words, or a part of one.
  InlineVector<Operand, 2> typed(Number type);

  // Adds the guard, and checks that nothing is left.
  Instruction finish(Instruction instruction);

 private:
  InlineVector<Operand, 4> words_of(const Argument& argument, unsigned count);
  Operand predicate_of(const Argument& argument) const;
  Operand with_signs(const Argument& argument, Operand operand) const;
  std::uint64_t float_bits(const Argument& argument, Number type, std::uint64_t nan) const;

  const Statement& statement_;
  std::vector<std::string_view> modifiers_;  // that are left
  std::uint64_t encoding_;                   // its low half
  std::uint32_t pc_;
  Surroundings& around_;
  std::size_t next_ = 0;
  bool guard_taken_ = false;
};

Instruction make(Opcode opcode, std::uint32_t modifiers, const InlineVector<Operand, kMaxResults>& results,
                 const InlineVector<Operand, kMaxSources>& sources);
// A move that drops its result.
Instruction no_operation();

// How one of NVIDIA's mnemonics becomes an instruction of ours.
struct Rule {
  std::string_view mnemonic;
  Instruction (*translate)(Translator&);
  bool has_uniform_twin = false;  // whose mnemonic has a U in front
};
std::span<const Rule> integer_rules(), float_rules(), conversion_rules(), memory_rules(), warp_rules(),
    control_rules(), asynchronous_rules(), warpgroup_rules();

// Gives all but the control bits and the origin. Throws Refusal.
Instruction translate(const Statement& statement, std::uint64_t encoding, std::uint32_t pc,
                      Surroundings& around);

}  // namespace heddle::sass
