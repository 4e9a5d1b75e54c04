
#include "isa/compiler/select/forms.h"
#include "isa/compiler/select/selection.h"

namespace heddle::select {
namespace {

using enum Opcode;

ConvertMode mode_of(const Selection& s) {
  return {.to = s.type(0).number,
          .from = s.type(1).number,
          .rounding = s.rounding(),
          .flush = s.has("ftz"),
          .saturate = s.has("sat") && is_float(s.type(0).number),
          .relu = s.has("relu"),
          .finite = s.has("satfinite")};
}

// One instruction, with a pair on each side that has 64 bits.
WordPair converted(Emitter& out, Opcode opcode, ConvertMode mode, WordPair a) {
  Instruction instruction = make_instruction(opcode, encode(mode));
  const WordPair result = {out.builder().fresh_register(), out.builder().fresh_register()};
  for (unsigned word = 0; 32 * word < bits_of(mode.to); ++word) instruction.results.push_back(result[word]);
  for (unsigned word = 0; 32 * word < bits_of(mode.from); ++word) instruction.sources.push_back(a[word]);
  out.emit(instruction);
  return result;
}

WordPair source_of(Selection& s) { return s.value(1, s.type(1)); }

}  // namespace

void convert_integer(Selection& s) {
  const Type to = s.type(0), from = s.type(1);
  WordPair a = source_of(s);
  if (s.has("sat")) return s.set(converted(s, kI2i, mode_of(s), a));
  if (to.bits() > from.bits()) a[0] = s.extend(a[0], from.bits(), from.is_signed());
  s.set(to.wide() && !from.wide() ? s.widen(a[0], from.is_signed()) : a);
}

void integer_to_float(Selection& s) {
  ConvertMode mode = mode_of(s);
  WordPair a = source_of(s);
  const bool quick = mode.to == Number::kF32 && mode.rounding <= Rounding::kZero && !mode.saturate;
  if (quick && (mode.from == Number::kU8 || mode.from == Number::kU16)) {
    a[0] = s.extend(a[0], bits_of(mode.from), false);
    mode.from = Number::kU32;
  }
  s.set(converted(s, quick && bits_of(mode.from) == 32 ? kI2fp : kI2f, mode, a));
}

void float_to_integer(Selection& s) { s.set(converted(s, kF2i, mode_of(s), source_of(s))); }

void convert_within_type(Selection& s) {
  if (s.which({"", "rni", "rzi", "rmi", "rpi"}) == 0) return convert_float(s);
  s.set(converted(s, kFrnd, mode_of(s), source_of(s)));
}

void convert_float(Selection& s) {
  const ConvertMode mode = mode_of(s);
  const bool narrows = bits_of(mode.to) < bits_of(mode.from);
  WordPair a = source_of(s);
  const bool plain = !mode.flush && !mode.saturate;
  if (mode.to == mode.from && plain && bits_of(mode.to) > 16) return s.set(a);
  if (mode.to == Number::kF32 && bits_of(mode.from) <= 32) {
    if (mode.from == Number::kF16) a[0] = s.word({kHwiden, ConvertMode{.from = Number::kF16}}, {a[0]});
    if (mode.from == Number::kBf16) a[0] = s.shift_left(a[0], immediate(16));
    const FloatMode finish{.flush = mode.flush, .saturate = mode.saturate};
    return s.set(plain ? a[0] : s.word({kFadd, finish}, {a[0], immediate(kSignBit)}));
  }
  if (mode.from == Number::kF32 && narrows && mode.rounding <= Rounding::kZero)
    return s.set(s.word({kF2fp, mode}, {kZero, a[0]}));
  if (mode.to == Number::kF64 && mode.flush)
    a[0] = s.word({kFmul, FloatMode{.flush = true}}, {a[0], float_immediate(1)});
  s.set(converted(s, kF2f, mode, a));
}

void convert_to_tf32(Selection& s) {
  const ConvertMode mode = mode_of(s);
  const Operand a = source_of(s)[0];
  if (mode.rounding != Rounding::kNearestAway) return s.set(s.word({kF2fp, mode}, {kZero, a}));
  const auto is = [&](Compare relation, Operand value) {
    return s.compare(relation, Number::kF32, absolute(value), immediate(0x7f80'0000));
  };
  const Operand rounded =
      s.masked(s.amend(a, is(Compare::kLt, a), kIadd3, {a, immediate(0x1000), kZero}), 0xffff'e000);
  s.set(mode.finite
            ? s.amend(rounded, is(Compare::kGeu, rounded), kIadd3, {rounded, immediate(-0x2000), kZero})
            : rounded);
}

void convert_packed(Selection& s) {
  const ConvertMode mode = mode_of(s);
  const Operand a = source_of(s)[0];
  if (bits_of(mode.from) == 8) return s.set(s.word({kHwiden, mode}, {a}));
  if (s.type(1).packed) return s.set(s.word({kF2fp, mode}, {s.shift_right(a, immediate(16)), a}));
  s.set(s.word({kF2fp, mode}, {a, s.source(2, s.type(1))}));
}

void pack_integers(Selection& s) {
  s.set(kWord, {s.word({kI2ip, mode_of(s)}, {s.source(1, kWord), s.source(2, kWord),
                                             s.operand_count() == 4 ? s.source(3, kWord) : kZero})});
}

}  // namespace heddle::select
