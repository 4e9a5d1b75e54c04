#include "isa/sass/translate/translator.h"

// Conversions. A type that the mnemonic leaves out is F32 or S32.
namespace heddle::sass {
namespace {

using enum Opcode;

bool is_integer(Number type) { return !is_float(type); }
Number float_type(Translator& t) { return t.take_type(is_float).value_or(Number::kF32); }
Number integer_type(Translator& t) { return t.take_type(is_integer).value_or(Number::kS32); }

Rounding rounding_to_whole(Translator& t) {
  return static_cast<Rounding>(t.take_one_of({"ROUND", "TRUNC", "FLOOR", "CEIL"}).value_or(0));
}

Instruction convert(Translator& t, Opcode opcode, ConvertMode mode) {
  Instruction conversion = make(opcode, encode(mode), t.results(bits_of(mode.to) == 64 ? 2 : 1), {});
  for (const Operand word : t.typed(mode.from)) conversion.sources.push_back(word);
  return conversion;
}

template <Opcode kOpcode>
Instruction integer_to_float(Translator& t) {
  return convert(t, kOpcode, {float_type(t), integer_type(t), t.take_rounding()});
}

Instruction float_to_integer(Translator& t) {
  const ConvertMode mode{integer_type(t), float_type(t), rounding_to_whole(t), t.take("FTZ")};
  // Our instruction turns a NaN into zero just where ptxas asks for that.
  if (mode.from != Number::kF64 && bits_of(mode.to) != 64) t.need("NTZ");
  return convert(t, kF2i, mode);
}

Instruction float_to_float(Translator& t) {
  return convert(t, kF2f, {float_type(t), float_type(t), t.take_rounding(), t.take("FTZ")});
}

Instruction round_to_whole(Translator& t) {
  const Number type = float_type(t);
  return convert(t, kFrnd, {type, type, rounding_to_whole(t), t.take("FTZ")});
}

Instruction saturate(Translator& t) {
  t.need("SAT");
  return convert(t, kI2i, {integer_type(t), integer_type(t)});
}

Instruction pack_integers(Translator& t) {
  const bool from_floats = t.mnemonic() == "F2IP";
  t.need(from_floats ? "NTZ" : "SAT");
  const ConvertMode mode{integer_type(t), from_floats ? float_type(t) : integer_type(t),
                         from_floats ? rounding_to_whole(t) : Rounding::kNearestEven};
  // Beside values of less than a byte, it says how many bits of the last source stay.
  const std::string_view kept = bits_of(mode.to) == 2 ? "28" : bits_of(mode.to) == 4 ? "24" : "";
  const Operand d = t.result();
  return make(kI2ip, encode(mode), {d}, {t.typed(mode.from)[0], t.typed(mode.from)[0], t.words(1, kept)[0]});
}

Instruction pack_floats(Translator& t) {
  enum Layout : std::uint8_t { kBoth, kOne, kUnpack, kBothMerged, kOneMerged, kHalvesMerged };
  const unsigned layout =
      t.need_one_of({"PACK_AB", "PACK_B", "UNPACK_B", "PACK_AB_MERGE_C", "MERGE_C", "UNPACK_B_MERGE_C"});
  const ConvertMode mode{.to = float_type(t),
                         .from = float_type(t),
                         .rounding = t.take_rounding(),
                         .relu = t.take("RELU"),
                         .finite = t.take("SATFINITE")};
  const Operand d = t.result();
  if (layout == kUnpack) return make(kHwiden, encode(mode), {d}, {t.typed(mode.from)[0]});
  const Operand a = layout == kBoth || layout == kBothMerged ? t.float32() : kZero;
  const Operand b = layout == kHalvesMerged ? t.word() : t.float32();
  if (layout < kBothMerged) return make(kF2fp, encode(mode), {d}, {a, b});
  return make(kF2fpMerge, encode(mode), {d}, {a, b, t.word()});
}

constexpr Rule kConversionRules[] = {
    {"I2F", integer_to_float<kI2f>}, {"I2FP", integer_to_float<kI2fp>}, {"F2I", float_to_integer},
    {"F2F", float_to_float},         {"FRND", round_to_whole},          {"I2I", saturate},
    {"I2IP", pack_integers},         {"F2IP", pack_integers},           {"F2FP", pack_floats},
};

}  // namespace

std::span<const Rule> conversion_rules() { return kConversionRules; }

}  // namespace heddle::sass
