// wgmma and setmaxnreg. A product counts as finished at once, until backend/products.cpp makes that safe.

#include "isa/machine/warpgroup.h"

#include <algorithm>
#include <string>

#include "isa/compiler/lower/translator.h"
#include "isa/compiler/select/selection.h"

namespace heddle::lower {
namespace {

constexpr std::uint64_t kMostPendingProducts = 0xffff;  // that a wait can allow

void gather_warp(Translator& translator) {
  translator.append(ir::Pseudo::kConverge, 0, {}, {immediate(kAllLanes)});
}

unsigned columns_of(const ptx::Instruction& product) {
  constexpr std::string_view kRows = "m64n";
  const std::string_view shape = *std::ranges::find_if(
      product.modifiers, [&](std::string_view modifier) { return modifier.starts_with(kRows); });
  return std::stoul(std::string(shape.substr(kRows.size())));
}

WarpgroupMode product_mode(const select::Selection& s) {
  const bool bits = s.has("b1");
  WarpgroupMode mode{.a = bits ? Number::kU4 : s.type(1).number, .b = bits ? Number::kU4 : s.type(2).number};
  mode.steps = columns_of(s.ptx()) / 8;
  mode.sparse = s.has("sp");
  mode.half_accumulator = s.type().number == Number::kF16;
  mode.saturate = s.has("satfinite");
  return mode;
}

// The vector is longer than Words, so it goes element by element.
void pass_accumulators(Translator& translator, ptx::Type type, ir::Node& product) {
  const ptx::Operand& vector = translator.operand(0);
  const std::span<const ptx::Operand> parts =
      vector.kind == ptx::Operand::Kind::kVector ? std::span(vector.items) : std::span(&vector, 1);
  auto& lists = translator.context().program.accumulators;
  std::vector<Operand>&addends = lists.emplace_back(), &sums = lists.emplace_back();
  for (const ptx::Operand& part : parts) {
    for (const Operand& word : translator.read(part, type)) addends.push_back(word);
    for (const Operand& word : translator.write(part, type)) sums.push_back(word);
  }
  product.addends = addends;
  product.sums = sums;
}

void lower_product(Translator& translator) {
  select::Selection s(translator.instruction(), translator);
  WarpgroupMode mode = product_mode(s);
  mode.a_in_registers = translator.elements_of(translator.operand(1)) != 0;
  const ptx::Type descriptor{ptx::Type::Kind::kUnsigned, 64};
  const Words a = translator.read(translator.operand(1), mode.a_in_registers ? ptx::kWordType : descriptor);
  const Words b = translator.read(translator.operand(2), descriptor);

  std::size_t next = 3;
  const auto literal = [&] { return static_cast<std::int32_t>(translator.operand(next++).value); };
  const Operand metadata = mode.sparse ? translator.read_word(translator.operand(next++)) : ir::kZero;
  if (mode.sparse) mode.selector = literal();
  const Operand adds = translator.fresh_predicate();
  translator.copy(adds, translator.read_predicate(translator.operand(next++)));
  if (is_float(mode.a)) {
    mode.negate_a = literal() < 0;
    mode.negate_b = literal() < 0;
  }
  if (bits_of(mode.a) == 16) {
    mode.transpose_a = !mode.a_in_registers && literal() != 0;
    mode.transpose_b = literal() != 0;
  }

  ir::Node product{make_instruction(Opcode::kGmma, encode(mode))};
  product.sources = {b[0], b[1], adds, metadata};
  for (const Operand& word : a) product.sources.push_back(word);
  pass_accumulators(translator, s.type().number == Number::kF32 ? s.type().operand : ptx::kWordType, product);
  ir::Node& node = translator.append(product);
  node.addends = product.addends;
  node.sums = product.sums;
}

// A warp that wants more registers asks until the pool has them.
void lower_register_request(Translator& translator, bool increases) {
  const auto registers = static_cast<std::uint32_t>(translator.operand(0).value);
  gather_warp(translator);
  if (!increases) {
    translator.append(Opcode::kSetRegisters, registers, {Operand{}}, {});
    return;
  }
  const Builder::Label again = translator.new_label();
  const Operand granted = translator.fresh_predicate();
  translator.bind(again);
  translator.append(Opcode::kSetRegisters, registers, {granted}, {});
  translator.branch(negated(granted), again);
}

}  // namespace

bool lower_warpgroup(Translator& translator, Qualifiers& qualifiers) {
  const ptx::Instruction& instruction = translator.instruction();
  if (instruction.mnemonic != "wgmma" && instruction.mnemonic != "setmaxnreg") return false;
  if (!translator.options().is_like_hopper()) translator.fail("this GPU has no warpgroup instructions");
  if (instruction.mnemonic == "setmaxnreg") {
    lower_register_request(translator, qualifiers.take("inc"));
  } else if (!qualifiers.take("fence")) {  // a product waits for its registers anyway
    gather_warp(translator);
    if (qualifiers.take("commit_group")) {
      translator.append(Opcode::kGmmaCommit, 0, {}, {});
    } else if (qualifiers.take("wait_group")) {
      translator.append(Opcode::kGmmaWait, std::min(translator.operand(0).value, kMostPendingProducts), {},
                        {});
    } else {
      lower_product(translator);
    }
  }
  for (const std::string_view modifier : instruction.modifiers) qualifiers.take(modifier);
  return true;
}

}  // namespace heddle::lower
