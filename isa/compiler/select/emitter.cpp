#include "isa/compiler/select/emitter.h"

#include <bit>

#include "isa/support/bits.h"

namespace heddle::select {

using enum Opcode;

Operand float_immediate(float value) { return immediate(std::bit_cast<std::uint32_t>(value)); }

WordPair double_immediate(double value) {
  const auto bits = std::bit_cast<std::uint64_t>(value);
  return {immediate(static_cast<std::uint32_t>(bits)), immediate(static_cast<std::uint32_t>(bits >> 32))};
}

void Emitter::emit(Op op, Operands results, Operands sources, Operand guard) {
  Instruction instruction = make_instruction(op.opcode, op.modifiers);
  instruction.results = results;
  instruction.sources = sources;
  instruction.guard = guard;
  emit(instruction);
}

void Emitter::emit(Instruction instruction) {
  // The chips without a 32-bit multiplier convert words on their ordinary lanes.
  const Opcode opcode = opcode_of(instruction);
  const bool converts_word =
      opcode >= kI2f && opcode <= kFrnd && instruction.sources.size() + instruction.results.size() == 2;
  if (converts_word && !builder_.options().native_multiply) instruction.unit = Unit::kInteger;
  builder_.emit(instruction);
}

Operand Emitter::word(Op op, Operands sources) {
  const Operand result = builder_.fresh_register();
  emit(op, {result}, sources);
  return result;
}

Operand Emitter::flag(Op op, Operands sources) {
  const Operand result = builder_.fresh_predicate();
  emit(op, {result}, sources);
  return result;
}

WordPair Emitter::pair(Op op, Operands sources) {
  const WordPair result = {builder_.fresh_register(), builder_.fresh_register()};
  emit(op, {result[0], result[1]}, sources);
  return result;
}

WordPair Emitter::word_and_flag(Op op, Operands sources) {
  const WordPair result = {builder_.fresh_register(), builder_.fresh_predicate()};
  emit(op, {result[0], result[1]}, sources);
  return result;
}

Operand Emitter::amend(Operand value, Operand guard, Op op, Operands sources) {
  const Operand result = builder_.fresh_register();
  builder_.copy(result, value);
  emit(op, {result}, sources, guard);
  return result;
}

Builder::Label Emitter::begin_rare(Operand condition, WordPair& value) {
  for (Operand& part : value) {
    if (part.kind == Operand::Kind::kNone) continue;
    const Operand merged = builder_.fresh_register();
    builder_.copy(merged, part);
    part = merged;
  }
  const Builder::Label slow = builder_.new_label(), done = builder_.new_label();
  builder_.branch(condition, slow, true);
  builder_.branch({}, done);
  builder_.bind(slow);
  return done;
}

WordPair Emitter::end_rare(Builder::Label done, WordPair value, WordPair slow) {
  builder_.copy(value[0], slow[0]);
  if (value[1].kind != Operand::Kind::kNone) builder_.copy(value[1], slow[1]);
  builder_.bind(done);
  return value;
}

Operand Emitter::subtract(Operand a, Operand b) {
  if (is_immediate(b)) return add(a, immediate(-b.value));
  return word({kIadd3, AddMode{.negate_b = true}}, {a, b, kZero});
}

Operand Emitter::logic(std::uint32_t table, Operand a, Operand b, Operand c) {
  return word({kLop3, table & 0xff}, {a, b, c});
}

Operand Emitter::shift_right(Operand a, Operand count, bool is_signed) {
  return word({kShr, IntegerMode{.is_signed = is_signed}}, {a, count});
}

Operand Emitter::compare(Compare relation, Number type, Operand a, Operand b) {
  return flag({is_float(type) ? kFsetp : kIsetp, CompareMode{.compare = relation, .type = type}},
              {a, b, kTrue});
}

Operand Emitter::extend(Operand a, unsigned bits, bool is_signed) {
  if (bits >= 32) return a;
  const auto mask = static_cast<std::uint32_t>(low_bits(bits)), sign = is_signed ? (mask + 1) / 2 : 0;
  if (is_immediate(a)) return immediate(((a.value & mask) ^ sign) - sign);
  return is_signed ? word({kSgxt, IntegerMode{.is_signed = true}}, {a, immediate(bits)}) : masked(a, mask);
}

WordPair Emitter::widen(Operand a, bool is_signed) {
  return {a, is_signed ? shift_right(a, immediate(31), true) : kZero};
}

WordPair Emitter::add(WordPair a, WordPair b, bool subtract) {
  const WordPair result = {builder_.fresh_register(), builder_.fresh_register()};
  builder_.add_wide(result, a, b, subtract);
  return result;
}

WordPair Emitter::logic(std::uint32_t table, WordPair a, WordPair b, WordPair c) {
  return {logic(table, a[0], b[0], c[0]), logic(table, a[1], b[1], c[1])};
}

WordPair Emitter::shift_left(WordPair a, Operand count) {
  if (is_immediate(count) && count.value >= 32) return {kZero, shift_left(a[0], immediate(count.value - 32))};
  return {shift_left(a[0], count), word({kShf, FunnelMode{.high = true, .wide = true}}, {a[0], a[1], count})};
}

WordPair Emitter::shift_right(WordPair a, Operand count, bool is_signed) {
  if (is_immediate(count) && count.value >= 32) {
    return {shift_right(a[1], immediate(count.value - 32), is_signed), widen(a[1], is_signed)[1]};
  }
  return {word({kShf, FunnelMode{.right = true, .wide = true, .is_signed = is_signed}}, {a[0], a[1], count}),
          shift_right(a[1], count, is_signed)};
}

WordPair Emitter::choose(Operand condition, WordPair a, WordPair b) {
  return {choose(condition, a[0], b[0]), choose(condition, a[1], b[1])};
}

Operand Emitter::compare(CompareMode mode, WordPair a, WordPair b, Operand combined) {
  return flag({kIsetpEx, mode}, {a[1], b[1], combined, compare(mode.compare, Number::kU32, a[0], b[0])});
}

}  // namespace heddle::select
