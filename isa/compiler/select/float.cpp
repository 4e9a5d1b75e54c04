
#include "isa/compiler/select/forms.h"
#include "isa/compiler/select/selection.h"

namespace heddle::select {
namespace {

using enum Opcode;

Operand is_subnormal(Emitter& out, Operand a) {
  return out.compare(Compare::kLt, Number::kF32, absolute(a), float_immediate(0x1p-126F));
}

// Whether a reciprocal would be subnormal.
Operand is_huge(Emitter& out, Operand a) {
  return out.compare(Compare::kGt, Number::kF32, absolute(a), float_immediate(0x1p126F));
}

Operand scaled_if(Emitter& out, Operand condition, Operand a, float factor, FloatMode mode = {}) {
  return out.amend(a, condition, {kFmul, mode}, {a, float_immediate(factor)});
}

// Every BF16 is an FP32, so rounding twice in one direction is as good as rounding once.
Operand directed_bfloat_fma(Selection& s, HalfMode mode, Operand a, Operand b, Operand c) {
  const auto of_half = [&](bool upper) {
    const auto widen = [&](Operand halves) {
      return upper ? s.masked(halves, 0xffff'0000) : s.shift_left(halves, immediate(16));
    };
    const Operand wide = s.word({kFfma, FloatMode{.rounding = s.rounding()}}, {widen(a), widen(b), widen(c)});
    return s.word({kF2f, ConvertMode{.to = Number::kBf16, .from = Number::kF32, .rounding = s.rounding()}},
                  {wide});
  };
  Operand result = of_half(false);
  if (s.type().packed) result = s.join_halves(result, of_half(true));
  return mode.relu ? s.word({kHfma2, mode}, {result, immediate(0x3f80'3f80), immediate(0x8000'8000)})
                   : result;
}

SfuFunction function_of(const Selection& s) {
  // In the order of SfuFunction.
  static constexpr std::string_view kNames[] = {"rcp", "rsqrt", "sqrt", "ex2", "lg2", "sin", "cos", "tanh"};
  unsigned index = 0;
  while (!s.is(kNames[index])) ++index;
  return static_cast<SfuFunction>(index);
}

Operand on_sfu(Emitter& out, SfuFunction function, Operand a) {
  // The chips that lack a 32-bit multiplier also reduce an exponent's range in an instruction of its own.
  if (function == SfuFunction::kEx2 && !out.builder().options().native_multiply) a = out.word(kRro, {a});
  return out.word({kMufu, SfuMode{function}}, {a});
}

// The SFU flushes subnormals, so they are scaled into its range and back.
Operand with_subnormals(Emitter& out, SfuFunction function, Operand a) {
  if (function == SfuFunction::kEx2) {
    const Operand tiny = out.compare(Compare::kLt, Number::kF32, a, float_immediate(-126));
    const Operand root = on_sfu(out, function, scaled_if(out, tiny, a, 0.5F));
    return out.amend(root, tiny, kFmul, {root, root});
  }
  const Operand tiny = is_subnormal(out, a);
  if (function == SfuFunction::kRcp) {
    const Operand upward = out.choose(tiny, float_immediate(0x1p24F), float_immediate(1));
    const Operand scale = out.choose(is_huge(out, a), float_immediate(0.25F), upward);
    return out.word(kFmul, {scale, on_sfu(out, function, out.word(kFmul, {a, scale}))});
  }
  const Operand result = on_sfu(out, function, scaled_if(out, tiny, a, 0x1p24F));
  if (function == SfuFunction::kLg2) return out.amend(result, tiny, kFadd, {result, float_immediate(-24)});
  return scaled_if(out, tiny, result, function == SfuFunction::kRsq ? 0x1p12F : 0x1p-12F);
}

// A tensor copy fills what lies out of bounds with a NaN of its own. Either half of a product with it gives
// 0.
Operand zero_if_out_of_bounds(Emitter& out, Operand result, Operand factor) {
  constexpr std::uint32_t kFiller = 0x7ff7;
  for (const unsigned shift : {0, 16}) {
    const Operand is_filler = out.compare(Compare::kEq, Number::kU32, out.masked(factor, 0x7fffU << shift),
                                          immediate(kFiller << shift));
    result = out.choose(is_filler, out.masked(result, ~(0xffffU << shift)), result);
  }
  return result;
}

}  // namespace

void float_arithmetic(Selection& s) {
  const FloatMode mode{s.rounding(), s.has("ftz"), s.has("sat")};
  const bool wide = s.type().wide();
  const WordPair a = s.value(1);
  WordPair b = s.value(2);
  if (s.operand_count() == 4) {
    const WordPair c = s.value(3);
    if (wide) return s.set(s.pair({kDfma, mode}, {a[0], a[1], b[0], b[1], c[0], c[1]}));
    return s.set(s.word({kFfma, mode}, {a[0], b[0], c[0]}));
  }
  if (s.is("sub")) b[wide] = negated(b[wide]);
  if (wide) return s.set(s.pair({s.is("mul") ? kDmul : kDadd, mode}, {a[0], a[1], b[0], b[1]}));
  s.set(s.word({s.is("mul") ? kFmul : kFadd, mode}, {a[0], b[0]}));
}

// Adding -0 changes no number.
void float_sign(Selection& s) {
  const bool wide = s.type().wide();
  WordPair a = s.value(1);
  a[wide] = s.is("abs") ? absolute(a[wide]) : negated(a[wide]);
  if (wide) return s.set(s.pair(kDadd, {a[0], a[1], kZero, immediate(kSignBit)}));
  s.set(s.word({kFadd, FloatMode{.flush = s.has("ftz")}}, {a[0], immediate(kSignBit)}));
}

void float_min_max(Selection& s) {
  const MinMaxMode mode{.type = s.type().number,
                        .maximum = s.is("max"),
                        .flush = s.has("ftz"),
                        .keep_nan = s.has("NaN"),
                        .xor_sign = s.has("xorsign")};
  const WordPair a = s.value(1), b = s.value(2);
  if (s.type().wide()) return s.set(s.pair({kDmnmx, mode}, {a[0], a[1], b[0], b[1]}));
  s.set(s.word({mode.type == Number::kF32 ? kFmnmx : kHmnmx2, mode}, {a[0], b[0]}));
}

void half_arithmetic(Selection& s) {
  const HalfMode mode{.bfloat = s.type().number == Number::kBf16,
                      .flush = s.has("ftz"),
                      .saturate = s.has("sat"),
                      .relu = s.has("relu"),
                      .negate_a = s.is("neg"),
                      .negate_b = s.is("sub"),
                      .absolute_a = s.is("abs")};
  if (s.is("fma")) {
    const Operand a = s.source(1), b = s.source(2), c = s.source(3);
    const Operand result = s.rounding() == Rounding::kNearestEven ? s.word({kHfma2, mode}, {a, b, c})
                                                                  : directed_bfloat_fma(s, mode, a, b, c);
    return s.set(s.has("oob") ? zero_if_out_of_bounds(s, zero_if_out_of_bounds(s, result, a), b) : result);
  }
  s.set(s.word({s.is("mul") ? kHmul2 : kHadd2, mode},
               {s.source(1), s.operand_count() == 2 ? immediate(0x8000'8000) : s.source(2)}));
}

void copy_sign(Selection& s) {
  const bool wide = s.type().wide();
  const Operand sign = s.value(1)[wide];
  WordPair result = s.value(2);
  result[wide] = s.logic((kTruthA & kTruthB) | (kTruthC & ~kTruthB), sign, immediate(kSignBit), result[wide]);
  s.set(result);
}

void approximate(Selection& s) {
  const SfuFunction function = function_of(s);
  const Operand a = s.source(1);
  if (function == SfuFunction::kSin || function == SfuFunction::kCos) {
    const Operand turns_per_radian = float_immediate(0.15915494F);
    return s.set(
        on_sfu(s, function, s.word({kFmul, FloatMode{.rounding = Rounding::kZero}}, {a, turns_per_radian})));
  }
  s.set(s.has("ftz") || function == SfuFunction::kTanh ? on_sfu(s, function, a)
                                                       : with_subnormals(s, function, a));
}

void approximate_half(Selection& s) {
  const Op op(kMufu, SfuMode{function_of(s), s.type().number});
  const Operand a = s.source(1), low = s.word(op, {a});
  s.set(s.type().packed ? s.join_halves(low, s.word(op, {s.shift_right(a, immediate(16))})) : low);
}

void approximate_double(Selection& s) {
  s.set({kZero, s.word({kMufu, SfuMode{function_of(s), Number::kF64}}, {s.value(1)[1]})});
}

void approximate_divide(Selection& s) {
  const FloatMode mode{.flush = s.has("ftz")};
  Operand a = s.source(1), b = s.source(2);
  const Operand tiny = is_subnormal(s, b);
  const auto scale_both = [&](Operand condition, float factor) {
    b = scaled_if(s, condition, b, factor, mode);
    a = scaled_if(s, condition, a, factor, mode);
  };
  if (s.has("full")) scale_both(is_huge(s, b), 0.25F);
  if (!mode.flush) scale_both(tiny, 0x1p24F);
  s.set(s.word({kFmul, mode}, {on_sfu(s, SfuFunction::kRcp, b), a}));
}

}  // namespace heddle::select
