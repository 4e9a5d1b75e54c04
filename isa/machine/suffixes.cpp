#include "isa/machine/suffixes.h"

#include <initializer_list>

#include "isa/machine/bulk_copy.h"
#include "isa/machine/instruction.h"
#include "isa/machine/mbarrier.h"
#include "isa/machine/modifiers.h"
#include "isa/machine/warpgroup.h"

namespace heddle::suffix {
namespace {

using Names = std::initializer_list<const char*>;

// The parts that are not empty, each after a dot.
std::string dotted(Names parts) {
  std::string text;
  for (const char* part : parts) {
    if (*part != '\0') text.append(".").append(part);
  }
  return text;
}

const char* when(bool present, const char* name) { return present ? name : ""; }

template <class Enum>
const char* name_of(Enum value, Names names) {
  return static_cast<std::size_t>(value) < names.size() ? names.begin()[static_cast<std::size_t>(value)]
                                                        : "?";
}

const char* name_of(Number type) {
  return name_of(type, {"F32", "F64", "F16", "BF16", "TF32", "E4M3", "E5M2", "U2", "S2", "U4", "S4", "U8",
                        "S8", "U16", "S16", "U32", "S32", "U64", "S64"});
}
const char* name_of(Rounding rounding) { return name_of(rounding, {"", "RZ", "RM", "RP", "RNA"}); }
const char* name_of(Compare compare) {
  return name_of(compare, {"F", "LT", "EQ", "LE", "GT", "NE", "GE", "NUM", "NAN", "LTU", "EQU", "LEU", "GTU",
                           "NEU", "GEU", "T"});
}
const char* sign_name(bool is_signed) { return is_signed ? "S" : "U"; }

}  // namespace

std::string add(std::uint32_t modifiers) {
  const auto mode = decode<AddMode>(modifiers);
  return dotted({when(mode.negate_a, "NEGA"), when(mode.negate_b, "NEGB"), when(mode.negate_c, "NEGC")});
}

std::string lea(std::uint32_t modifiers) {
  const auto mode = decode<LeaMode>(modifiers);
  return dotted({when(mode.sign_extend, "SX32")}) + number(mode.shift);
}

std::string integer(std::uint32_t modifiers) {
  const auto mode = decode<IntegerMode>(modifiers);
  return dotted({mode.is_signed ? "S32" : "U32", when(mode.high, "HI"), when(mode.wrap, "W")});
}

std::string min_max_integer(std::uint32_t modifiers) {
  const auto mode = decode<IntegerMode>(modifiers);
  return dotted({mode.high ? "MAX" : "MIN", mode.is_signed ? "S32" : "U32"});
}

std::string xmad(std::uint32_t modifiers) {
  const auto mode = decode<XmadMode>(modifiers);
  return dotted({mode.high_a ? "H1" : "H0", mode.high_b ? "H1" : "H0", when(mode.shift, "PSL")});
}

std::string dot(std::uint32_t modifiers) {
  const auto mode = decode<DotMode>(modifiers);
  return dotted(
      {mode.halves ? "2A" : "4A", when(mode.high, "HI"), sign_name(mode.signed_a), sign_name(mode.signed_b)});
}

std::string video(std::uint32_t modifiers) {
  const auto mode = decode<VideoMode>(modifiers);
  return dotted({name_of(mode.op,
                         {"ADD", "SUB", "AVG", "ABSDIFF", "MIN", "MAX", "SHL", "SHR", name_of(mode.compare)}),
                 name_of(mode.split, {"W", "H", "B"}), when(mode.scalar, "SCALAR"),
                 sign_name(mode.signed_result), sign_name(mode.signed_a), sign_name(mode.signed_b),
                 when(mode.saturate, "SAT"), name_of(mode.join, {"", "ACC", "MIN", "MAX"})}) +
         number(mode.mask);
}

std::string truth_table(std::uint32_t modifiers) {
  constexpr char kDigits[] = "0123456789abcdef";
  return {'.', '0', 'x', kDigits[modifiers >> 4 & 15], kDigits[modifiers & 15]};
}

std::string funnel(std::uint32_t modifiers) {
  const auto mode = decode<FunnelMode>(modifiers);
  return dotted({mode.right ? "R" : "L", when(mode.wrap, "W"),
                 name_of(2 * mode.wide + mode.is_signed, {"U32", "S32", "U64", "S64"}),
                 when(mode.high, "HI")});
}

std::string permute(std::uint32_t modifiers) {
  return dotted({name_of(modifiers, {"", "F4E", "B4E", "RC8", "ECL", "ECR", "RC16"})});
}

std::string compare(std::uint32_t modifiers) {
  const auto mode = decode<CompareMode>(modifiers);
  return dotted({name_of(mode.compare),
                 when(mode.type == Number::kU32 || mode.type == Number::kBf16, name_of(mode.type)),
                 when(mode.gives_one, "BF"), when(mode.flush, "FTZ"),
                 name_of(mode.combine, {"AND", "OR", "XOR"})});
}

std::string rounded(std::uint32_t modifiers) {
  const auto mode = decode<FloatMode>(modifiers);
  return dotted({name_of(mode.scale + 3, {"D8", "D4", "D2", "", "M2", "M4", "M8"}), name_of(mode.rounding),
                 when(mode.flush, "FTZ"), when(mode.saturate, "SAT")});
}

std::string half(std::uint32_t modifiers) {
  const auto mode = decode<HalfMode>(modifiers);
  return dotted({when(mode.bfloat, "BF16"), when(mode.flush, "FTZ"), when(mode.saturate, "SAT"),
                 when(mode.relu, "RELU"), when(mode.absolute_a, "ABSA"), when(mode.negate_a, "NEGA"),
                 when(mode.negate_b, "NEGB")});
}

std::string min_max(std::uint32_t modifiers) {
  const auto mode = decode<MinMaxMode>(modifiers);
  return dotted({mode.maximum ? "MAX" : "MIN", when(mode.type == Number::kBf16, "BF16"),
                 when(mode.flush, "FTZ"), when(mode.keep_nan, "NAN"), when(mode.xor_sign, "XORSIGN")});
}

std::string sfu(std::uint32_t modifiers) {
  const auto mode = decode<SfuMode>(modifiers);
  return dotted({name_of(mode.function, {"RCP", "RSQ", "SQRT", "EX2", "LG2", "SIN", "COS", "TANH"}),
                 when(mode.type != Number::kF32, name_of(mode.type))});
}

std::string convert(std::uint32_t modifiers) {
  const auto mode = decode<ConvertMode>(modifiers);
  return dotted({name_of(mode.to), name_of(mode.from), name_of(mode.rounding), when(mode.flush, "FTZ"),
                 when(mode.saturate, "SAT"), when(mode.relu, "RELU"), when(mode.finite, "SATFINITE")});
}

std::string shuffle(std::uint32_t modifiers) {
  return dotted({name_of(modifiers, {"IDX", "UP", "DOWN", "BFLY"})});
}
std::string vote(std::uint32_t modifiers) { return dotted({name_of(modifiers, {"ANY", "ALL", "EQ"})}); }

std::string reduce(std::uint32_t modifiers) {
  return dotted(
      {name_of(modifiers, {"SUM", "MIN.U32", "MIN.S32", "MAX.U32", "MAX.S32", "AND", "OR", "XOR"})});
}

std::string matrix(std::uint32_t modifiers) {
  const auto mode = decode<MatrixMode>(modifiers);
  const std::string sparse = mode.sparse ? ".SP" + std::to_string(mode.selector) : "";
  return sparse + number(mode.rows()) + "8" + std::to_string(mode.depth << mode.sparse) +
         dotted({when(is_float(mode.a) && mode.a != Number::kF64, mode.half_accumulator ? "F16" : "F32"),
                 name_of(mode.a), when(mode.b != mode.a, name_of(mode.b)), when(mode.saturate, "SAT"),
                 name_of(mode.rounding)});
}

std::string bit_matrix(std::uint32_t modifiers) {
  const auto mode = decode<MatrixMode>(modifiers);
  return number(mode.rows()) + "8" + std::to_string(4 * mode.depth);
}

std::string warpgroup(std::uint32_t modifiers) {
  const auto mode = decode<WarpgroupMode>(modifiers);
  return (mode.sparse ? ".SP" + std::to_string(mode.selector) : "") + ".N" + std::to_string(8 * mode.steps) +
         dotted({when(is_float(mode.a), mode.half_accumulator ? "F16" : "F32"),
                 mode.a == Number::kU4 ? "B1" : name_of(mode.a), when(mode.b != mode.a, name_of(mode.b)),
                 when(mode.saturate, "SAT"), when(mode.negate_a, "NEGA"), when(mode.negate_b, "NEGB"),
                 when(mode.transpose_a, "TA"), when(mode.transpose_b, "TB"), when(mode.commits, "COMMIT")});
}

std::string mbarrier(std::uint32_t modifiers) {
  const auto mode = decode<MbarrierMode>(modifiers);
  return dotted({name_of(mode.arrivals, {"", "ARRIVE", "ARRIVE.N"}),
                 name_of(mode.bytes, {"", "EXPECT", "COMPLETE", "EXPECT1", "COMPLETE1"}),
                 when(mode.drops, "DROP"), when(mode.after_copies, "LDGSTS")});
}
std::string suspends(std::uint32_t modifiers) { return dotted({when(modifiers != 0, "WAIT")}); }

std::string bulk(std::uint32_t modifiers) {
  const auto mode = decode<BulkMode>(modifiers);
  const bool has_type = mode.reduces && mode.dimensions == 0;
  return dotted(
      {name_of(mode.route, {"S.G", "G.S", "S.S", "L2"}),
       name_of(mode.dimensions, {"", "1D", "2D", "3D", "4D", "5D"}), when(mode.im2col, "IM2COL"),
       when(mode.multicast, "MULTICAST"),
       when(mode.reduces, name_of(mode.op, {"ADD", "MIN", "MAX", "INC", "DEC", "AND", "OR", "XOR"})),
       when(has_type, name_of(mode.type, {"U", "S", "F16", "BF16", "F32", "F64"})), when(mode.wide, "64")});
}

std::string barrier(std::uint32_t modifiers) {
  return dotted({name_of(modifiers, {"SYNC", "ARV", "RED.POPC", "RED.AND", "RED.OR"})});
}
std::string fence(std::uint32_t modifiers) {
  return dotted({name_of(modifiers, {"CTA", "GPU", "SYS", "ACQUIRE"})});
}
std::string trap(std::uint32_t modifiers) {
  return dotted({name_of(modifiers, {"", "ASSERT", "STACK", "CALL", "FREE"})});
}
std::string number(std::uint32_t modifiers) { return dotted({std::to_string(modifiers).c_str()}); }

std::string lea_carry(std::uint32_t modifiers) {
  const auto mode = decode<LeaCarryMode>(modifiers);
  return dotted({when(mode.high, "HI"), when(mode.sign_extend, "SX32"), when(mode.negate_a, "NEGA"),
                 when(mode.negate_b, "NEGB"), when(mode.extended, "EX")}) +
         number(mode.shift);
}

std::string multiply_carry(std::uint32_t modifiers) {
  const auto mode = decode<MultiplyCarryMode>(modifiers);
  return dotted({mode.is_signed ? "S32" : "U32", when(mode.negate_c, "NEGC"), when(mode.extended, "EX")});
}

std::string contest(std::uint32_t modifiers) {
  const auto mode = decode<IntegerMinMaxMode>(modifiers);
  return dotted({name_of(mode.contest, {"", "3", "ADD", "SUM"}),
                 name_of(2 * mode.halves + mode.is_signed, {"U32", "S32", "U16x2", "S16x2"}),
                 when(mode.relu, "RELU")});
}

std::string truth_tables(std::uint32_t modifiers) {
  const auto tables = decode<TruthTables>(modifiers);
  return truth_table(tables.first) + truth_table(tables.second);
}

std::string predicate_byte(std::uint32_t modifiers) {
  return dotted({name_of(decode<PredicateByteMode>(modifiers).byte, {"", "B1", "B2", "B3"})});
}

std::string branch(std::uint32_t modifiers) {
  return dotted({name_of(modifiers, {"", "ALL", "ANY", "CONV", "DIV"})});
}

}  // namespace heddle::suffix
