
#include "isa/compiler/select/forms.h"
#include "isa/compiler/select/selection.h"

namespace heddle::select {
namespace {

using enum Opcode;

constexpr std::uint32_t kWhereA = (kTruthA & kTruthB) | (~kTruthA & kTruthC);  // b where a has ones, else c

// A field's start or length, of which only the low byte counts.
Operand field_bound(Selection& s, unsigned index) { return s.extend(s.source(index, kWord), 8, false); }

WordPair wide_ones(Emitter& out, Operand count) {
  return out.logic(~kTruthA, out.shift_left(WordPair{kOnes, kOnes}, count));
}

}  // namespace

void bitwise(Selection& s) {
  const std::uint32_t table = s.is("and")   ? kTruthA & kTruthB
                              : s.is("or")  ? kTruthA | kTruthB
                              : s.is("xor") ? kTruthA ^ kTruthB
                                            : ~kTruthA & 0xff;
  const WordPair a = s.value(1), b = s.is("not") ? kZeroPair : s.value(2);
  if (s.type().is_predicate()) return s.set(s.flag({kPlop3, table}, {a[0], b[0], kZero}));
  if (s.type().wide()) return s.set(s.logic(table, a, b));
  s.set(s.logic(table, a[0], b[0]));
}

void logical_not(Selection& s) {
  const WordPair a = s.value(1);
  const Operand any =
      s.type().wide() ? s.logic(kTruthA | kTruthB, a[0], a[1]) : s.extend(a[0], s.type().bits(), false);
  s.set({s.choose(s.compare(Compare::kEq, Number::kU32, any, kZero), immediate(1), kZero), kZero});
}

void truth_table(Selection& s) {
  const Operand table = s.source(4);
  if (s.operand_count() == 5)
    return s.set(s.word({kLop3, table.value}, {s.source(1), s.source(2), s.source(3)}));
  const auto [result, any] = s.word_and_flag({kLop3, table.value}, {s.source(1), s.source(2), s.source(3)});
  const std::uint32_t join = s.has("and") ? kTruthA & kTruthB : kTruthA | kTruthB;
  s.set_with_flag(s.type(), result, s.flag({kPlop3, join}, {any, s.source(5, kPredicate), kZero}));
}

void shift(Selection& s) {
  const Operand count = s.source(2, kWord);
  const bool is_signed = s.type().is_signed();
  if (s.type().wide())
    return s.set(s.is("shl") ? s.shift_left(s.value(1), count) : s.shift_right(s.value(1), count, is_signed));
  s.set(s.is("shl") ? s.shift_left(s.source(1), count) : s.shift_right(s.extended(1), count, is_signed));
}

void funnel_shift(Selection& s) {
  const FunnelMode mode{.right = s.has("r"), .high = s.has("l"), .wrap = s.has("wrap")};
  s.set(s.word({kShf, mode}, {s.source(1), s.source(2), s.source(3)}));
}

void permute(Selection& s) {
  s.set(s.word({kPrmt, s.which({"", "f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})},
               {s.source(1), s.source(2), s.source(3)}));
}

void count_ones(Selection& s) {
  const WordPair a = s.value(1);
  const Operand low = s.word(kPopc, {a[0]});
  s.set(kWord, {s.type().wide() ? s.add(low, s.word(kPopc, {a[1]})) : low});
}

void find_leading(Selection& s) {
  const Type type = s.type();
  WordPair a = s.value(1);
  if (!type.wide()) {
    const Operand position =
        s.word({kFlo, IntegerMode{.is_signed = type.is_signed(), .high = s.has("shiftamt")}}, {a[0]});
    return s.set(kWord, {s.is("clz") ? s.subtract(immediate(31), position) : position});
  }
  if (type.is_signed()) {
    const Operand sign = s.widen(a[1], true)[1];
    a = s.logic(kTruthA ^ kTruthB, a, {sign, sign});
  }
  const Operand in_high = s.compare(Compare::kNe, Number::kU32, a[1], kZero);
  Operand position = s.word(kFlo, {s.choose(in_high, a[1], a[0])});
  position = s.amend(position, in_high, kIadd3, {position, immediate(32), kZero});
  if (s.is("clz")) return s.set(kWord, {s.subtract(immediate(63), position)});
  if (s.has("shiftamt")) {
    position = s.amend(position, s.compare(Compare::kNe, Number::kU32, position, kOnes),
                       {kLop3, kTruthA ^ kTruthB}, {position, immediate(63), kZero});
  }
  s.set(kWord, {position});
}

void find_nth(Selection& s) { s.set(s.word(kFns, {s.source(1), s.source(2), s.source(3)})); }

void reverse_bits(Selection& s) {
  const WordPair a = s.value(1);
  if (s.type().wide()) return s.set({s.word(kBrev, {a[1]}), s.word(kBrev, {a[0]})});
  s.set(s.word(kBrev, {a[0]}));
}

void extract_field(Selection& s) {
  const bool is_signed = s.type().is_signed();
  if (!s.type().wide()) {
    const Operand start = field_bound(s, 2), length = field_bound(s, 3);
    const Operand shifted = start == kZero ? s.source(1) : s.shift_right(s.source(1), start, is_signed);
    if (is_immediate(length)) return s.set(s.extend(shifted, length.value, is_signed));
    return s.set(s.word({kSgxt, IntegerMode{.is_signed = is_signed}}, {shifted, length}));
  }
  // With 64 bits, the hardware does not cut the start and the length to a byte.
  const Operand start = s.source(2, kWord), length = s.source(3, kWord);
  const WordPair mask = wide_ones(s, length);
  const WordPair field = s.logic(kTruthA & kTruthB, s.shift_right(s.value(1), start, is_signed), mask);
  if (!is_signed) return s.set(field);
  const Operand negative =
      s.compare(Compare::kNe, Number::kU32, s.shift_right(field, s.add(length, kOnes))[0], kZero);
  s.set(s.choose(negative, s.logic(kTruthA | ~kTruthB, field, mask), field));
}

void insert_field(Selection& s) {
  const WordPair field = s.value(1), base = s.value(2);
  if (s.type().wide()) {
    const Operand start = s.source(3, kWord);
    const WordPair mask = s.shift_left(wide_ones(s, s.source(4, kWord)), start);
    return s.set(s.logic(kWhereA, mask, s.shift_left(field, start), base));
  }
  const Operand start = field_bound(s, 3), mask = s.word(kBmsk, {start, field_bound(s, 4)});
  s.set(s.logic(kWhereA, mask, s.shift_left(field[0], start), base[0]));
}

void extend_bits(Selection& s) {
  s.set(s.word({kSgxt, IntegerMode{.is_signed = s.type().is_signed(), .wrap = s.has("wrap")}},
               {s.source(1), s.source(2)}));
}

void make_mask(Selection& s) {
  s.set(s.word({kBmsk, IntegerMode{.wrap = s.has("wrap")}}, {s.source(1), s.source(2)}));
}

}  // namespace heddle::select
