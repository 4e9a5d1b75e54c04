// Integer quotients and remainders, from a reciprocal that is a little too small. Dividing by zero gives all
// ones.

#include <bit>

#include "isa/compiler/select/forms.h"
#include "isa/compiler/select/selection.h"
#include "isa/support/bits.h"

namespace heddle::select {
namespace {

using enum Opcode;

template <class Value>
struct Division {
  Value quotient, remainder;
};

// The SFU's reciprocal of an unsigned divisor, times 2^scale, and two units in the last place below it.
Operand low_reciprocal(Emitter& out, Number type, Operands divisor, unsigned scale) {
  const Operand rounded_up = out.word({kI2f, ConvertMode{.from = type, .rounding = Rounding::kUp}}, divisor);
  return out.add(out.word(kMufu, {rounded_up}), immediate((scale << 23) - 2));
}

Op truncate_to(Number type) { return {kF2i, ConvertMode{.to = type, .rounding = Rounding::kZero}}; }

// Corrects a quotient that may be one too small.
Division<Operand> corrected(Emitter& out, Division<Operand> guess, Operand b) {
  const Operand short_by_one = out.compare(Compare::kGe, Number::kU32, guess.remainder, b);
  return {out.amend(guess.quotient, short_by_one, kIadd3, {guess.quotient, immediate(1), kZero}),
          out.amend(guess.remainder, short_by_one, {kIadd3, AddMode{.negate_b = true}},
                    {guess.remainder, b, kZero})};
}

Operand quotient_by_constant(Emitter& out, Operand a, std::uint32_t divisor) {
  const unsigned shift = std::bit_width(divisor) - 1;
  if (std::has_single_bit(divisor)) return out.shift_right(a, immediate(shift));
  const std::uint64_t factor = bit(32 + shift) / divisor + 1;
  if (factor * divisor - bit(32 + shift) <= bit(shift))
    return out.shift_right(out.multiply_high(a, immediate(factor)), immediate(shift));
  // The factor needs 33 bits. Its top one is added by halves, which cannot overflow.
  const Operand part = out.multiply_high(a, immediate(((bit(shift + 1) - divisor) << 32) / divisor + 1));
  return out.shift_right(out.add(out.shift_right(out.subtract(a, part), immediate(1)), part),
                         immediate(shift));
}

// Without a quick high product, floats give the quotient 22 bits at a time.
Operand quotient_by_floats(Emitter& out, Operand a, Operand b) {
  const Operand reciprocal = low_reciprocal(out, Number::kU32, {b}, 0);
  const auto estimate = [&](Operand dividend) {
    const Operand rounded =
        out.word({kI2fp, ConvertMode{.from = Number::kU32, .rounding = Rounding::kZero}}, {dividend});
    return out.word(truncate_to(Number::kU32),
                    {out.word({kFmul, FloatMode{.rounding = Rounding::kZero}}, {rounded, reciprocal})});
  };
  const Operand first = estimate(a);
  const Operand second = out.add(first, estimate(out.subtract(a, out.multiply_low(first, b))));
  const Operand short_by_one =
      out.compare(Compare::kGe, Number::kU32, out.subtract(a, out.multiply_low(second, b)), b);
  return out.add(second, out.choose(short_by_one, immediate(1), kZero));
}

Division<Operand> divide_unsigned(Emitter& out, Operand a, Operand b) {
  if (is_immediate(b) && b.value != 0) {
    const Operand quotient = quotient_by_constant(out, a, b.value);
    return {quotient, std::has_single_bit(b.value) ? out.masked(a, b.value - 1)
                                                   : out.multiply_low(quotient, immediate(-b.value), a)};
  }
  if (!out.builder().options().native_multiply) {
    const Operand quotient = quotient_by_floats(out, a, b);
    return {quotient, out.subtract(a, out.multiply_low(quotient, b))};
  }
  const Operand estimate = out.word(truncate_to(Number::kU32), {low_reciprocal(out, Number::kU32, {b}, 32)});
  const Operand error = out.multiply_low(out.subtract(kZero, estimate), b);
  const Operand quotient = out.multiply_high(out.multiply_high(estimate, error, false, estimate), a);
  const Operand remainder = out.multiply_low(out.subtract(kZero, quotient), b, a);
  return corrected(out, corrected(out, {quotient, remainder}, b), b);
}

Division<WordPair> divide_unsigned(Emitter& out, WordPair a, WordPair b) {
  WordPair reciprocal =
      out.pair(truncate_to(Number::kU64), {low_reciprocal(out, Number::kU64, {b[0], b[1]}, 64)});
  for (unsigned step = 0; step < 2; ++step) {
    const WordPair error = out.subtract(kZeroPair, out.multiply_low(reciprocal, b));
    reciprocal = out.add(reciprocal, out.multiply_high(reciprocal, error));
  }
  WordPair quotient = out.multiply_high(reciprocal, a);
  WordPair remainder = out.subtract(a, out.multiply_low(quotient, b));
  for (unsigned step = 0; step < 2; ++step) {
    const Operand short_by_one = out.compare({.compare = Compare::kGe, .type = Number::kU32}, remainder, b);
    quotient = out.choose(short_by_one, out.add(quotient, {immediate(1), kZero}), quotient);
    remainder = out.choose(short_by_one, out.subtract(remainder, b), remainder);
  }
  return {quotient, remainder};
}

Operand is_negative(Emitter& out, Operand word) {
  return out.compare(Compare::kLt, Number::kS32, word, kZero);
}

// A quotient is negative if the signs differ; a remainder has the dividend's sign.
Operand result_is_negative(Selection& s, Operand a, Operand b) {
  return is_negative(s, s.is("div") ? s.logic(kTruthA ^ kTruthB, a, b) : a);
}

WordPair negated_if(Emitter& out, Operand condition, WordPair value) {
  return out.choose(condition, out.subtract(kZeroPair, value), value);
}

// ptxas calls a subroutine, which knows nothing of its arguments. These copies are anchored.
void divide_pairs(Selection& s) {
  const auto argument = [&](WordPair value) {
    return WordPair{s.word(kMov, {value[0]}), s.word(kMov, {value[1]})};
  };
  const WordPair a = argument(s.value(1)), b = argument(s.value(2));
  s.builder().mark_call();
  const bool is_signed = s.type().is_signed();
  const WordPair top = is_signed ? negated_if(s, is_negative(s, a[1]), a) : a;
  const WordPair bottom = is_signed ? negated_if(s, is_negative(s, b[1]), b) : b;
  const Division<WordPair> division = divide_unsigned(s, top, bottom);
  WordPair result = s.is("div") ? division.quotient : division.remainder;
  if (is_signed) result = negated_if(s, result_is_negative(s, a[1], b[1]), result);
  s.set(s.choose(s.compare({.compare = Compare::kEq, .type = Number::kU32}, b, kZeroPair), {kOnes, kOnes},
                 result));
  s.builder().mark_call();
}

Operand magnitude(Emitter& out, Operand word) {
  if (is_immediate(word)) return immediate(word.value >= kSignBit ? -word.value : word.value);
  return out.word(kIabs, {word});
}

}  // namespace

Operand Emitter::quotient(Operand a, Operand b) { return divide_unsigned(*this, a, b).quotient; }

void integer_divide(Selection& s) {
  if (s.type().wide()) return divide_pairs(s);
  const Operand a = s.extended(1), b = s.extended(2);
  const bool is_signed = s.type().is_signed();
  const Operand top = is_signed ? magnitude(s, a) : a, bottom = is_signed ? magnitude(s, b) : b;
  const Division<Operand> division = divide_unsigned(s, top, bottom);
  Operand result = s.is("div") ? division.quotient : division.remainder;
  if (is_signed)
    result = s.amend(result, result_is_negative(s, a, b), {kIadd3, AddMode{.negate_b = true}},
                     {kZero, result, kZero});
  if (!is_immediate(b) || b.value == 0)
    result = s.choose(s.compare(Compare::kEq, Number::kU32, b, kZero), kOnes, result);
  s.set(result);
}

}  // namespace heddle::select
