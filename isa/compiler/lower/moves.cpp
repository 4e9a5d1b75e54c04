#include <algorithm>
#include <cstddef>

#include "isa/compiler/lower/translator.h"
#include "isa/machine/launch.h"

namespace heddle::lower {
namespace {

void move(Translator& translator, Qualifiers& qualifiers) {
  const bool is_scalar = qualifiers.take_vector() == 1;
  const ptx::Type type = qualifiers.take_type();
  // A vector on one side of a scalar move holds the value's parts.
  const auto type_of = [&](const ptx::Operand& side) {
    const unsigned parts = is_scalar ? translator.elements_of(side) : 0;
    return parts == 0 ? type
                      : ptx::Type{ptx::Type::Kind::kBits, static_cast<std::uint8_t>(type.bits / parts)};
  };
  const auto bytes_of = [&](ptx::Type part) { return part == type ? 4U : std::min(part.bits / 8U, 4U); };
  const ptx::Operand &to = translator.operand(0), &from = translator.operand(1);
  const Words words = translator.pack(translator.read(from, type_of(from)), bytes_of(type_of(from)));
  const Words results = translator.write(to, type_of(to));
  const unsigned bytes = bytes_of(type_of(to));
  for (unsigned index = 0; index < results.size(); ++index) {
    const Operand word = words[index * bytes / 4];
    const unsigned byte = index * bytes % 4;
    translator.copy(results[index], byte == 0 ? word : translator.extract(word, byte, bytes, false));
  }
}

bool take_parameter_space(Qualifiers& qualifiers) {
  return qualifiers.take_one_of({"param", "param::entry"}).has_value();
}

std::uint32_t window_of(Space space) {
  return space == Space::kShared ? kSharedWindow : space == Space::kLocal ? kLocalWindow : 0;
}

void convert_address(Translator& translator, Qualifiers& qualifiers) {
  const bool from_generic = qualifiers.take("to");
  const ptx::Type type = qualifiers.take_type();
  WordPair address = translator.read_pointer(translator.operand(1));
  const bool is_parameter = take_parameter_space(qualifiers);
  // A function's own parameter lies in local memory once its address is taken.
  const ptx::Variable* named = translator.variable_of(translator.operand(1));
  const bool is_own = !translator.is_kernel() && named != nullptr && named->space == ptx::StateSpace::kParam;
  if (is_parameter && !is_own) {
    address =
        translator.add_pairs(address, constant_pair(offsetof(LaunchConstants, bank_address)), from_generic);
  } else if (const std::uint32_t window = window_of(is_parameter ? Space::kLocal : qualifiers.take_space());
             window != 0) {
    address[1] = translator.add(address[1], immediate(from_generic ? -window : window));
  }
  translator.write_pointer(translator.operand(0), type, address);
}

// Whether the address lies within `bytes` of `start`.
Operand is_within(Translator& translator, WordPair address, WordPair start, std::uint32_t bytes) {
  const WordPair distance = translator.add_pairs(address, start, true);
  return translator.compare(distance[0], Compare::kLt, immediate(bytes),
                            translator.compare(distance[1], Compare::kEq, immediate(0)));
}

void test_space(Translator& translator, Qualifiers& qualifiers) {
  const WordPair address = translator.read_pointer(translator.operand(1));
  const auto in_window = [&](Space space, Compare relation, Operand also) {
    return translator.compare(address[1], relation, immediate(window_of(space)), also);
  };
  const bool in_any_block = !translator.knows_clusters() ||
                            std::ranges::count(translator.instruction().modifiers, "shared::cluster") != 0;
  Operand answer = immediate(0);
  if (take_parameter_space(qualifiers)) {
    const std::uint32_t bytes = kParameterOffset + translator.context().program.kernel.parameter_bytes;
    answer = is_within(translator, address, constant_pair(offsetof(LaunchConstants, bank_address)), bytes);
  } else if (const Space space = qualifiers.take_space(); space == Space::kGlobal) {
    answer = in_window(Space::kShared, Compare::kNe, in_window(Space::kLocal, Compare::kNe, immediate(1)));
  } else if (space == Space::kShared && !in_any_block) {
    const Operand rank = translator.compute(Opcode::kShr, 0, {address[0], immediate(kRankShift)});
    answer =
        in_window(space, Compare::kEq,
                  translator.compare(rank, Compare::kEq, translator.special(SpecialRegister::kClusterRank)));
  } else if (space != Space::kConstant) {
    answer = in_window(space, Compare::kEq, immediate(1));
  } else {
    for (const Symbol& symbol : translator.context().module.symbols()) {
      if (!symbol.constant) continue;
      const Operand inside = is_within(translator, address, immediate_pair(symbol.address), symbol.bytes);
      answer = translator
                   .append(Opcode::kPlop3, kTruthA | kTruthB, {translator.fresh_predicate()},
                           {answer, inside, immediate(0)})
                   .results[0];
    }
  }
  translator.set_result(ptx::kPredicateType, answer);
}

void manage_stack(Translator& translator, Qualifiers& qualifiers) {
  const std::string_view mnemonic = translator.instruction().mnemonic;
  const ptx::Type type = qualifiers.take_type();
  const WordPair pointer = immediate_pair(Context::kAllocaPointer);
  const Access store{.kind = AccessKind::kStore, .space = Space::kLocal};
  if (mnemonic == "stackrestore") {
    translator.access(store, pointer, {translator.read_pointer(translator.operand(0))[0]});
    return;
  }
  Operand top = translator.fresh_register();
  translator.access({.space = Space::kLocal}, pointer, {top});
  if (mnemonic == "alloca") {
    const std::uint64_t alignment = translator.operand_count() == 3 ? translator.operand(2).value : 8;
    if (alignment > ir::kMaxLocalBytes) translator.fail("an alignment above 512 KiB is not supported");
    const auto slack = static_cast<std::uint32_t>(std::max<std::uint64_t>(alignment, 8) - 1);
    top = translator.mask(translator.add(top, immediate(slack)), ~slack);
    const WordPair end =
        translator.add_pairs({top, immediate(0)}, translator.read_pointer(translator.operand(1)));
    const Operand fits = is_within(translator, end, immediate_pair(0), translator.context().alloca_end + 1);
    translator.trap_if(negated(fits), TrapCause::kStackOverflow);
    translator.access(store, pointer, {end[0]});
  }
  translator.write_pointer(translator.operand(0), type, {top, immediate(0)});
}

}  // namespace

bool lower_move(Translator& translator, Qualifiers& qualifiers) {
  const std::string_view mnemonic = translator.instruction().mnemonic;
  if (mnemonic == "mov") {
    move(translator, qualifiers);
  } else if (mnemonic == "cvta") {
    convert_address(translator, qualifiers);
  } else if (mnemonic == "isspacep") {
    test_space(translator, qualifiers);
  } else if (mnemonic == "alloca" || mnemonic == "stacksave" || mnemonic == "stackrestore") {
    manage_stack(translator, qualifiers);
  } else {
    return false;
  }
  return true;
}

}  // namespace heddle::lower
