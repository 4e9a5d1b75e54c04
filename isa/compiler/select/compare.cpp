
#include "isa/compiler/select/forms.h"
#include "isa/compiler/select/selection.h"

namespace heddle::select {
namespace {

using enum Opcode;

// A `set` or `setp`: its operands, read once, and what it asks of them.
class Comparison {
 public:
  Comparison(Selection& s, Type type) : s_(s), type_(type), a_(s.value(1, type)), b_(s.value(2, type)) {
    constexpr unsigned kNone = 3;
    const unsigned combine = s.which({"and", "or", "xor"}, kNone),
                   unsigned_order = s.which({"", "lo", "", "ls", "hi", "", "hs"});
    if (combine != kNone) combined_ = s.source(3, kPredicate);
    mode_ = {.compare = static_cast<Compare>(s.which({"", "lt", "eq", "le", "gt", "ne", "ge", "num", "nan",
                                                      "ltu", "equ", "leu", "gtu", "neu", "geu"},
                                                     unsigned_order)),
             .combine = static_cast<Combine>(combine % kNone),
             .type = is_float(type.number) ? type.number
                     : type.is_signed()    ? Number::kS32
                                           : Number::kU32,
             .flush = s.has("ftz")};
    if (!is_float(type.number)) {
      a_[0] = s.extend(a_[0], type.bits(), type.is_signed());
      b_[0] = s.extend(b_[0], type.bits(), type.is_signed());
    }
  }

  // The comparison, or its opposite, joined with the fourth operand.
  Operand result(bool opposite = false) const {
    CompareMode mode = mode_;
    if (opposite)
      mode.compare =
          static_cast<Compare>(static_cast<unsigned>(mode.compare) ^ (is_float(mode.type) ? 15 : 7));
    if (mode.type == Number::kF64) return s_.flag({kDsetp, mode}, {a_[0], a_[1], b_[0], b_[1], combined_});
    if (type_.wide()) return s_.compare(mode, a_, b_, combined_);
    return s_.flag({mode.type == Number::kF32 ? kFsetp
                    : is_float(mode.type)     ? kHsetp2
                                              : kIsetp,
                    mode},
                   {a_[0], b_[0], combined_});
  }

  // Of a packed type: the low halves' result, then the high halves'.
  WordPair results() const {
    const WordPair flags = {s_.builder().fresh_predicate(), s_.builder().fresh_predicate()};
    s_.emit({kHsetp2, mode_}, {flags[0], flags[1]}, {a_[0], b_[0], combined_});
    return flags;
  }

 private:
  Selection& s_;
  Type type_;
  WordPair a_, b_;
  Operand combined_ = kTrue;
  CompareMode mode_;
};

void set_chosen(Selection& s, Operand condition) {
  const WordPair a = s.value(1), b = s.value(2);
  if (s.type().wide()) return s.set(s.choose(condition, a, b));
  s.set(s.choose(condition, a[0], b[0]));
}

}  // namespace

void set_predicate(Selection& s) {
  const Comparison comparison(s, s.type());
  const WordPair flags =
      s.type().packed
          ? comparison.results()
          : WordPair{comparison.result(), s.has_second_result() ? comparison.result(true) : Operand{}};
  s.set_with_flag(kPredicate, flags[0], flags[1]);
}

void set_value(Selection& s) {
  const Number type = s.type().number;
  const std::uint32_t truth = type == Number::kF32    ? 0x3f80'0000
                              : type == Number::kF16  ? 0x3c00
                              : type == Number::kBf16 ? 0x3f80
                                                      : ~0U;
  const Comparison comparison(s, s.type(1));
  if (!s.type(1).packed) return s.set(s.choose(comparison.result(), immediate(truth), kZero));
  const WordPair flags = comparison.results();
  const Operand low = s.choose(flags[0], immediate(truth & 0xffff), kZero);
  s.set(s.amend(low, flags[1], kIadd3, {low, immediate(truth << 16), kZero}));
}

void select_by_predicate(Selection& s) { set_chosen(s, s.source(3, kPredicate)); }

void select_by_sign(Selection& s) {
  const CompareMode mode{.compare = Compare::kGe, .type = s.type(1).number, .flush = s.has("ftz")};
  set_chosen(s,
             s.flag({is_float(mode.type) ? kFsetp : kIsetp, mode}, {s.source(3, s.type(1)), kZero, kTrue}));
}

void test_class(Selection& s) {
  const bool wide = s.type().wide();
  const WordPair a = s.value(1);
  const Operand infinity = immediate(wide ? 0x7ff0'0000 : 0x7f80'0000);
  Operand size = s.masked(a[wide], ~kSignBit);
  if (wide)
    size = s.logic(kTruthA | kTruthB, size,
                   s.word(kImnmx, {a[0], immediate(1)}));  // the low word counts as one bit
  if (!s.has("normal") && !s.has("subnormal")) {
    const auto relation = static_cast<Compare>(s.which({"", "finite", "infinite", "number", "notanumber"}));
    return s.set(kPredicate, {s.compare(relation, Number::kU32, size, infinity)});
  }
  const Operand subnormal =
      s.compare(Compare::kLt, Number::kU32, s.add(size, kOnes), immediate(wide ? 0x000f'ffff : 0x007f'ffff));
  if (s.has("subnormal")) return s.set(kPredicate, {subnormal});
  // Zero counts as normal.
  s.set(kPredicate, {s.flag({kIsetp, CompareMode{.compare = Compare::kLt, .type = Number::kU32}},
                            {size, infinity, negated(subnormal)})});
}

}  // namespace heddle::select
