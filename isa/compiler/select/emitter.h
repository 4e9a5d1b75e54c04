#pragma once

#include <cstdint>
#include <initializer_list>

#include "isa/compiler/builder.h"
#include "isa/machine/instruction_table.h"

namespace heddle::select {

// An opcode with its modifiers.
struct Op {
  Op(Opcode code) : opcode(code) {}  // NOLINT(google-explicit-constructor)
  template <class Mode>
  Op(Opcode code, const Mode& mode) : opcode(code), modifiers(encode(mode)) {}

  Opcode opcode;
  std::uint32_t modifiers = 0;
};

using Operands = std::initializer_list<Operand>;

inline const Operand kZero = immediate(0), kTrue = immediate(1), kOnes = immediate(~0U);
inline const WordPair kZeroPair = {kZero, kZero};
inline constexpr std::uint32_t kSignBit = 0x8000'0000;

Operand float_immediate(float value);
WordPair double_immediate(double value);
inline bool is_immediate(Operand operand) { return operand.kind == Operand::Kind::kImmediate; }

inline Operand absolute(Operand operand) {
  operand.absolute = true;
  operand.negate = false;
  return operand;
}

// Writes machine instructions as expressions: each call emits, and returns the fresh registers of its result.
// Calls that emit must not be arguments of one function call, whose order C++ leaves open; braces keep it.
class Emitter {
 public:
  explicit Emitter(Builder& builder) : builder_(builder) {}

  Builder& builder() const { return builder_; }

  void emit(Instruction instruction);
  void emit(Op op, Operands results, Operands sources, Operand guard = {});
  Operand word(Op op, Operands sources);
  Operand flag(Op op, Operands sources);
  WordPair pair(Op op, Operands sources);
  WordPair word_and_flag(Op op, Operands sources);
  // `value`, but the operation's result where `guard` holds.
  Operand amend(Operand value, Operand guard, Op op, Operands sources);

  // Replaces `value` by the result of `slow` where `condition` holds, in code that lies out of the way.
  template <class Slow>
  WordPair rarely(Operand condition, WordPair value, Slow slow) {
    const Builder::Label done = begin_rare(condition, value);
    return end_rare(done, value, slow());
  }

  // Likewise for one word, but the `usual` one is computed only after the branch.
  template <class Slow, class Usual>
  WordPair either(Operand condition, Slow slow, Usual usual) {
    const Builder::Label rare = builder_.new_label(), done = builder_.new_label();
    const WordPair value{builder_.fresh_register()};
    builder_.branch(condition, rare, true);
    builder_.copy(value[0], usual()[0]);
    builder_.branch({}, done);
    builder_.bind(rare);
    return end_rare(done, value, slow());
  }

  Operand add(Operand a, Operand b) { return word(Opcode::kIadd3, {a, b, kZero}); }
  Operand subtract(Operand a, Operand b);
  Operand logic(std::uint32_t table, Operand a, Operand b = kZero, Operand c = kZero);
  Operand masked(Operand a, std::uint32_t mask) { return logic(kTruthA & kTruthB, a, immediate(mask)); }
  Operand shift_left(Operand a, Operand count) { return word(Opcode::kShl, {a, count}); }
  Operand shift_right(Operand a, Operand count, bool is_signed = false);
  Operand choose(Operand condition, Operand a, Operand b) { return word(Opcode::kSel, {a, b, condition}); }
  Operand compare(Compare relation, Number type, Operand a, Operand b);
  // The low `bits` of a word, extended to 32.
  Operand extend(Operand a, unsigned bits, bool is_signed);
  Operand join_halves(Operand low, Operand high) {
    return word(Opcode::kPrmt, {low, high, immediate(0x5410)});
  }

  WordPair widen(Operand a, bool is_signed);
  WordPair add(WordPair a, WordPair b, bool subtract = false);
  WordPair subtract(WordPair a, WordPair b) { return add(a, b, true); }
  WordPair logic(std::uint32_t table, WordPair a, WordPair b = kZeroPair, WordPair c = kZeroPair);
  WordPair shift_left(WordPair a, Operand count);
  WordPair shift_right(WordPair a, Operand count, bool is_signed = false);
  WordPair choose(Operand condition, WordPair a, WordPair b);
  // `mode.type` is kU32 or kS32.
  Operand compare(CompareMode mode, WordPair a, WordPair b, Operand combined = kTrue);

  // Products, by whatever multiplier the chip has. Defined in multiply.cpp.
  Operand multiply_low(Operand a, Operand b, Operand c = kZero);
  Operand multiply_high(Operand a, Operand b, bool is_signed = false, Operand c = kZero);
  WordPair multiply_wide(Operand a, Operand b, bool is_signed = false, WordPair c = kZeroPair);
  WordPair multiply_low(WordPair a, WordPair b, WordPair c = kZeroPair);
  WordPair multiply_high(WordPair a, WordPair b, bool is_signed = false);
  // Unsigned. Defined in integer_division.cpp.
  Operand quotient(Operand a, Operand b);

 private:
  Builder::Label begin_rare(Operand condition, WordPair& value);
  WordPair end_rare(Builder::Label done, WordPair value, WordPair slow);

  Builder& builder_;
};

}  // namespace heddle::select
