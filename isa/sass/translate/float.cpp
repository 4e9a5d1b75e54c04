#include "isa/sass/translate/translator.h"

// Floating-point arithmetic of every width, and matrix products.
namespace heddle::sass {
namespace {

using enum Opcode;

CompareMode float_comparison(Translator& t, Number type) {
  const unsigned relation = t.need_one_of(
      {"F", "LT", "EQ", "LE", "GT", "NE", "GE", "NUM", "NAN", "LTU", "EQU", "LEU", "GTU", "NEU", "GEU", "T"});
  return {static_cast<Compare>(relation), static_cast<Combine>(t.need_one_of({"AND", "OR", "XOR"})), type,
          type != Number::kF64 && t.take("FTZ")};
}

template <Opcode kOpcode, unsigned kSources>
Instruction float_arithmetic(Translator& t) {
  FloatMode mode{t.take_rounding(), t.take("FTZ"), t.take("SAT")};
  if (const auto scale =
          kOpcode == kFmul ? t.take_one_of({"D8", "D4", "D2", "M1", "M2", "M4", "M8"}) : std::nullopt)
    mode.scale = static_cast<std::int8_t>(*scale - 3);
  Instruction instruction = make(mode.scale != 0 ? kFmulScaled : kOpcode, encode(mode), {t.result()}, {});
  for (unsigned index = 0; index < kSources; ++index) instruction.sources.push_back(t.float32());
  return instruction;
}

Instruction compare_floats(Translator& t) {
  const CompareMode mode = float_comparison(t, Number::kF32);
  const Operand p = t.predicate_result();
  t.dropped_predicate();
  return make(kFsetp, encode(mode), {p}, {t.float32(), t.float32(), t.predicate()});
}

Instruction set_from_floats(Translator& t) {
  CompareMode mode = float_comparison(t, Number::kF32);
  mode.gives_one = t.take("BF");
  const Operand d = t.result();
  return make(kFset, encode(mode), {d}, {t.float32(), t.float32(), t.predicate()});
}

Instruction select_float(Translator& t) {
  const Operand d = t.result();
  return make(kSel, 0, {d}, {t.float32(), t.float32(), t.predicate()});
}

Instruction check_division(Translator& t) {
  const Operand p = t.predicate_result();
  return make(kFchk, 0, {p}, {t.float32(), t.float32()});
}

Instruction approximate(Translator& t) {
  const auto of_high_word = t.take_one_of({"RCP64H", "RSQ64H"});
  const unsigned function = of_high_word
                                ? *of_high_word
                                : t.need_one_of({"RCP", "RSQ", "SQRT", "EX2", "LG2", "SIN", "COS", "TANH"});
  const auto is_half = [](Number type) { return type == Number::kF16 || type == Number::kBf16; };
  const Number type = of_high_word ? Number::kF64 : t.take_type(is_half).value_or(Number::kF32);
  const Operand d = t.result();
  const bool is_literal = t.peek().kind == Argument::Kind::kOther;
  const Operand a = !of_high_word ? t.typed(type)[0] : is_literal ? t.float64()[1] : t.float32();
  return make(kMufu, encode(SfuMode{static_cast<SfuFunction>(function), type}), {d}, {a});
}

Number half_type(Translator& t) { return t.take("BF16_V2") ? Number::kBf16 : Number::kF16; }

Instruction float_min_or_max(Translator& t) {
  const bool on_halves = t.mnemonic() == "HMNMX2";
  MinMaxMode mode{.type = on_halves ? half_type(t) : Number::kF32,
                  .flush = t.take("FTZ"),
                  .keep_nan = t.take("NAN"),
                  .xor_sign = t.take("XORSIGN")};
  const auto source = [&] {
    Operand operand = on_halves ? t.halves(mode.type) : t.float32();
    // Our instruction takes the magnitudes itself, and needs the signs.
    const std::uint32_t signs = on_halves ? 0x8000'8000 : 0x8000'0000;
    const bool is_positive = operand.kind == Operand::Kind::kImmediate && (operand.value & signs) == 0;
    if (mode.xor_sign && (operand.negate || (!operand.absolute && !is_positive))) t.refuse_operands();
    operand.absolute &= !mode.xor_sign;
    return operand;
  };
  const Operand d = t.result(), a = source(), b = source(), least = t.predicate();
  if (least.is_row()) return make(on_halves ? kHmnmx2Chosen : kFmnmxChosen, encode(mode), {d}, {a, b, least});
  mode.maximum = least == kZero;
  return make(on_halves ? kHmnmx2 : kFmnmx, encode(mode), {d}, {a, b});
}

// A sum with -0 in FP32 is how a half is widened.
Instruction widen_half(Translator& t) {
  const ConvertMode mode{.from = Number::kF16, .saturate = t.take("SAT")};
  const Operand d = t.result();
  if (!t.take_name("-RZ")) t.refuse_operands();
  Instruction widened = make(mode.saturate ? kF2f : kHwiden, encode(mode), {d}, {t.typed(Number::kF16)[0]});
  if (mode.saturate) widened.unit = Unit::kInteger;
  return widened;
}

template <Opcode kOpcode, unsigned kSources>
Instruction half_arithmetic(Translator& t) {
  if (kOpcode == kHadd2 && t.take("F32")) return widen_half(t);
  t.take("MMA");  // the same, on the tensor core's pipe
  const Number type = half_type(t);
  const HalfMode mode{type == Number::kBf16, t.take("FTZ"), t.take("SAT"), t.take("RELU")};
  Instruction instruction = make(kOpcode, encode(mode), {t.result()}, {});
  for (unsigned index = 0; index < kSources; ++index) instruction.sources.push_back(t.halves(type));
  return instruction;
}

template <Opcode kOpcode>
Instruction compare_halves(Translator& t) {
  CompareMode mode = float_comparison(t, half_type(t));
  mode.gives_one = kOpcode == kHset2 && t.take("BF");
  using Results = InlineVector<Operand, kMaxResults>;
  const Results results =
      kOpcode == kHset2 ? t.results(1) : Results{t.predicate_result(), t.predicate_result()};
  return make(kOpcode, encode(mode), results, {t.halves(mode.type), t.halves(mode.type), t.predicate()});
}

void add_doubles(Translator& t, Instruction& instruction, unsigned count) {
  for (unsigned index = 0; index < count; ++index) {
    for (const Operand word : t.float64()) instruction.sources.push_back(word);
  }
}

template <Opcode kOpcode, unsigned kSources>
Instruction double_arithmetic(Translator& t) {
  Instruction instruction = make(kOpcode, encode(FloatMode{t.take_rounding()}), t.results(2), {});
  add_doubles(t, instruction, kSources);
  return instruction;
}

Instruction compare_doubles(Translator& t) {
  if (const auto maximum = t.take_one_of({"MIN", "MAX"})) {
    t.need("AND");
    Instruction choice =
        make(kDsetpMinMax, encode(MinMaxMode{.type = Number::kF64, .maximum = *maximum == 1}),
             {t.predicate_result(), t.predicate_result()}, {});
    add_doubles(t, choice, 2);
    if (t.predicate() != kTrue) t.refuse_operands();
    return choice;
  }
  Instruction test = make(kDsetp, encode(float_comparison(t, Number::kF64)), {t.predicate_result()}, {});
  t.dropped_predicate();
  add_doubles(t, test, 2);
  test.sources.push_back(t.predicate());
  return test;
}

// `mode` comes with B's depth, of which a sparse A stores half.
Instruction matrix_product(Translator& t, Opcode opcode, MatrixMode mode) {
  mode.sparse = opcode != kBmma && t.take("SP");
  if (mode.sparse) mode.depth /= 2;
  if (mode.a_words() > 4 || mode.b_words() > (mode.sparse ? 4 : 2) || mode.a_words() == 0 ||
      mode.b_words() == 0)
    t.refuse_operands();
  const auto results = t.results(mode.c_words());
  const bool names_layouts = opcode != kHmma;
  InlineVector<Operand, kMaxSources> sources;
  for (const auto& fragment :
       {t.words(mode.a_words(), names_layouts ? "ROW" : ""),
        t.words(mode.b_words(), names_layouts ? "COL" : ""), t.words(mode.c_words())}) {
    for (const Operand word : fragment) sources.push_back(word);
  }
  if (mode.sparse) {
    sources.push_back(t.word());
    const std::uint32_t selector = t.immediate();
    if (selector > 3) t.refuse_operands();
    mode.selector = selector;
  }
  return make(opcode, encode(mode), results, sources);
}

Instruction float_product(Translator& t) {
  const auto depth = static_cast<std::uint8_t>(4 << t.need_one_of({"1684", "1688", "16816", "16832"}));
  const bool half_sums = t.need_one_of({"F32", "F16"}) == 1;
  const Number type = t.take("BF16") ? Number::kBf16 : t.take("TF32") ? Number::kTf32 : Number::kF16;
  return matrix_product(
      t, kHmma,
      MatrixMode{.a = type, .b = type, .depth = depth, .sixteen_rows = true, .half_accumulator = half_sums});
}

Instruction integer_product(Translator& t) {
  const unsigned shape = t.need_one_of({"8816", "16816", "16832", "16864"});
  const auto type = [&] { return t.need_one_of({"U8", "S8"}) == 1 ? Number::kS8 : Number::kU8; };
  return matrix_product(t, kImma,
                        MatrixMode{.a = type(),
                                   .b = type(),
                                   .depth = static_cast<std::uint8_t>(8 << std::max(shape, 1U)),
                                   .sixteen_rows = shape != 0,
                                   .saturate = t.take("SAT")});
}

// Its depth counts groups of four bits.
Instruction bit_product(Translator& t) {
  const unsigned shape = t.need_one_of({"88128", "168128", "168256"});
  t.need("AND");
  t.need("POPC");
  return matrix_product(t, kBmma,
                        MatrixMode{.a = Number::kU4,
                                   .b = Number::kU4,
                                   .depth = static_cast<std::uint8_t>(shape == 2 ? 64 : 32),
                                   .sixteen_rows = shape != 0});
}

Instruction double_product(Translator& t) {
  t.need("8x8x4");
  const MatrixMode mode{.a = Number::kF64, .b = Number::kF64, .depth = 4, .rounding = t.take_rounding()};
  Instruction product = make(kDmma, encode(mode), t.results(4), {});
  add_doubles(t, product, 3);
  // C has a second element, in the next two registers.
  for (const unsigned index : {4, 5}) {
    Operand word = product.sources[index];
    if (word.is_row()) word.value += 2;
    product.sources.push_back(word);
  }
  return product;
}

constexpr Rule kFloatRules[] = {
    {"FADD", float_arithmetic<kFadd, 2>},
    {"FMUL", float_arithmetic<kFmul, 2>},
    {"FFMA", float_arithmetic<kFfma, 3>},
    {"FMNMX", float_min_or_max},
    {"FSETP", compare_floats},
    {"FSET", set_from_floats},
    {"FSEL", select_float},
    {"FCHK", check_division},
    {"MUFU", approximate},
    {"HADD2", half_arithmetic<kHadd2, 2>},
    {"HMUL2", half_arithmetic<kHmul2, 2>},
    {"HFMA2", half_arithmetic<kHfma2, 3>},
    {"HMNMX2", float_min_or_max},
    {"HSETP2", compare_halves<kHsetp2>},
    {"HSET2", compare_halves<kHset2>},
    {"DADD", double_arithmetic<kDadd, 2>},
    {"DMUL", double_arithmetic<kDmul, 2>},
    {"DFMA", double_arithmetic<kDfma, 3>},
    {"DSETP", compare_doubles},
    {"HMMA", float_product},
    {"IMMA", integer_product},
    {"BMMA", bit_product},
    {"DMMA", double_product},
};

}  // namespace

std::span<const Rule> float_rules() { return kFloatRules; }

}  // namespace heddle::sass
