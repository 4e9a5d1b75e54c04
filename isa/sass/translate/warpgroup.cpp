#include "isa/machine/warpgroup.h"

#include <fmt/format.h>

#include "isa/sass/text.h"
#include "isa/sass/translate/translator.h"

// The products of a warpgroup, and its share of the registers.
namespace heddle::sass {
namespace {

using enum Opcode;

void take_product_types(Translator& t, WarpgroupMode& mode) {
  using enum Number;
  const std::string_view name = t.mnemonic();
  if (name == "BGMMA") {
    t.need("AND");
    t.need("POPC");
    mode.a = mode.b = kU4;
  } else if (name == "IGMMA") {
    for (Number* type : {&mode.a, &mode.b}) *type = t.need_one_of({"U8", "S8"}) == 1 ? kS8 : kU8;
    mode.saturate = t.take("SAT");
  } else {
    mode.half_accumulator = t.need_one_of({"F32", "F16"}) == 1;
    if (name == "HGMMA") {
      mode.a = mode.b = t.take("BF16") ? kBf16 : t.take("TF32") ? kTf32 : kF16;
    } else {
      for (Number* type : {&mode.a, &mode.b}) *type = t.need_one_of({"E4M3", "E5M2"}) == 1 ? kE5m2 : kE4m3;
    }
  }
}

// A row of A stores 256 bits.
void take_product_shape(Translator& t, WarpgroupMode& mode) {
  const unsigned depth = (mode.sparse ? 512 : 256) / (mode.a == Number::kU4 ? 1 : bits_of(mode.a));
  for (mode.steps = 1; mode.steps <= 32; ++mode.steps) {
    if (t.take(fmt::format("64x{}x{}", 8 * mode.steps, depth))) return;
  }
  throw Refusal(
      fmt::format("with these types, {0} needs a shape from .64x8x{1} to .64x256x{1}", t.mnemonic(), depth));
}

// "gdesc[UR4].negA.tnspB": A's descriptor is in the first two registers, and B's in the next two.
RegisterName take_descriptors(Translator& t, WarpgroupMode& mode) {
  std::string_view text = t.next().text;
  if (!take_prefix(text, "gdesc[UR") || text.find(']') == std::string_view::npos) t.refuse_operands();
  const std::string_view name = take_until(text, "]");
  const std::optional<std::uint64_t> first = digits(name, 10);
  if (name != "Z" && first.value_or(63) >= 63) t.refuse_operands();
  if (take_prefix(text, ".negA")) mode.negate_a = true;
  mode.negate_b = take_prefix(text, ".negB");
  mode.transpose_a = take_prefix(text, ".tnspA");
  mode.transpose_b = take_prefix(text, ".tnspB");
  if (!text.empty()) t.refuse_operands();
  return {RegisterName::Class::kUniform, first};
}

RegisterName take_register_run(Translator& t, bool* negated = nullptr) {
  const Argument& run = t.next();
  if (run.kind != Argument::Kind::kRegister || run.base.of != RegisterName::Class::kGeneral || run.inverted ||
      run.absolute || !run.part.empty() || (run.minus && negated == nullptr)) {
    t.refuse_operands();
  }
  if (negated != nullptr) *negated = run.minus;
  return run.base;
}

// D, perhaps A, the descriptors, C, perhaps a predicate, the metadata and its selector, and perhaps "gsb0".
Instruction warpgroup_product(Translator& t) {
  WarpgroupMode mode{.sparse = t.take("SP")};
  take_product_types(t, mode);
  take_product_shape(t, mode);
  const RegisterName d = take_register_run(t);
  Translator::row(d, mode.accumulators() - 1);
  mode.a_in_registers = t.peek().kind == Argument::Kind::kRegister;
  bool negate_a = false;
  const RegisterName a = mode.a_in_registers ? take_register_run(t, &negate_a) : RegisterName{};
  mode.negate_a = negate_a;
  const RegisterName descriptors = take_descriptors(t, mode), c = take_register_run(t);
  if (c.number && c.number != d.number) t.refuse_operands();
  const Operand adds = t.next_is_predicate() ? t.predicate() : kTrue;
  const Operand metadata = mode.sparse ? t.word() : kZero;
  const std::uint32_t selector = mode.sparse && t.mnemonic() == "HGMMA" ? t.immediate() : 0;
  if (selector > 1) t.refuse_operands();
  mode.selector = selector;
  mode.commits = t.take_name("gsb0");
  // Where no product is at hand to close a group, ptxas makes one that has no result.
  if (!d.number) return mode.commits ? make(kGmmaCommit, 0, {}, {}) : no_operation();

  Instruction product = make(
      kGmma, encode(mode), {},
      {Translator::row(descriptors, 2), Translator::row(descriptors, 3), c.number ? adds : kZero, metadata});
  for (unsigned place = 0; place < (mode.a_in_registers ? 4 : 2); ++place)
    product.sources.push_back(Translator::row(mode.a_in_registers ? a : descriptors, place));
  product.target = *d.number;
  return product;
}

// A product starts when all four warps have issued it, so their arrival has only its control bits to add.
Instruction order_warpgroup(Translator& t) {
  if (t.need_one_of({"ARRIVE", "DEPBAR"}) == 0) return no_operation();
  t.need("LE");
  if (t.next().text != "gsb0") t.refuse_operands();
  return make(kGmmaWait, t.immediate(), {}, {});
}

Instruction set_register_limit(Translator& t) {
  t.need("CTAPOOL");
  const Operand granted = t.need_one_of({"DEALLOC", "TRY_ALLOC"}) == 1 ? t.predicate_result() : Operand{};
  const std::uint32_t registers = t.immediate();
  if (registers < 24 || registers > 256 || registers % 8 != 0) t.refuse_operands();
  return make(kSetRegisters, registers, {granted}, {});
}

constexpr Rule kWarpgroupRules[] = {
    {"HGMMA", warpgroup_product}, {"QGMMA", warpgroup_product},   {"IGMMA", warpgroup_product},
    {"BGMMA", warpgroup_product}, {"WARPGROUP", order_warpgroup}, {"USETMAXREG", set_register_limit},
};

}  // namespace

std::span<const Rule> warpgroup_rules() { return kWarpgroupRules; }

}  // namespace heddle::sass
