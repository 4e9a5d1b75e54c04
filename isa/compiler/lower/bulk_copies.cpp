// The copies that the tensor memory accelerator makes.

#include <bit>

#include "isa/compiler/lower/ordering.h"
#include "isa/machine/bulk_copy.h"
#include "isa/machine/tensor_map.h"

namespace heddle::lower {
namespace {

constexpr ptx::Type kShortType{ptx::Type::Kind::kUnsigned, 16};

BulkRoute take_route(Qualifiers& qualifiers) {
  const bool is_global = qualifiers.take("global");
  qualifiers.ignore({"shared::cta", "shared::cluster", "L2", "mbarrier::complete_tx::bytes"});
  if (qualifiers.take("prefetch")) return BulkRoute::kPrefetch;
  if (qualifiers.take("bulk_group")) return BulkRoute::kStore;
  return is_global ? BulkRoute::kLoad : BulkRoute::kBetweenBlocks;
}

BulkMode take_bulk_mode(Qualifiers& qualifiers) {
  qualifiers.ignore({"async", "tensor", "tile", "noftz"});
  take_cache_hints(qualifiers);
  BulkMode mode{.route = take_route(qualifiers),
                .im2col = qualifiers.take_one_of({"im2col", "im2col_no_offs"}).has_value(),
                .multicast = qualifiers.take("multicast::cluster"),
                .reduces = qualifiers.take("reduce"),
                .op = take_atomic_op(qualifiers).value_or(AtomicOp::kAdd)};
  if (const auto index = qualifiers.take_one_of({"1d", "2d", "3d", "4d", "5d"})) {
    mode.dimensions = *index + 1;
  } else if (mode.reduces) {
    const unsigned bits = qualifiers.take_type().bits;
    mode.type = atomic_type_named(qualifiers.type_name());
    mode.wide = bits == 64 && mode.type != AtomicType::kF64;
  }
  return mode;
}

WordPair read_far_address(Translator& translator, const ptx::Operand& operand, BulkRoute route) {
  if (route == BulkRoute::kBetweenBlocks) return {translator.read_shared_word(operand), immediate(0)};
  const Address address = translator.read_address(operand, Space::kGlobal);
  return translator.add_pairs(address.base, immediate_pair(std::int64_t{address.offset}));
}

// They share 16 bits.
Operand pack_im2col_offsets(Translator& translator, const ptx::Operand& operand) {
  const Words offsets = translator.read(operand, kShortType);
  const unsigned bits = im2col_bits(offsets.size() + 2);
  Operand packed = immediate(0);
  for (unsigned index = 0; index < offsets.size(); ++index) {
    const Operand offset = translator.mask(offsets[index], low_bits(bits));
    packed = translator.add(packed, translator.compute(Opcode::kShl, 0, {offset, immediate(index * bits)}));
  }
  return packed;
}

}  // namespace

bool lower_bulk_copy(Translator& translator, Qualifiers& qualifiers) {
  // The waits and commits have no address.
  if (translator.instruction().mnemonic != "cp" || translator.operand_count() == 0 ||
      translator.operand(0).is_literal() || !qualifiers.take("bulk")) {
    return false;
  }
  const BulkMode mode = take_bulk_mode(qualifiers);
  const bool is_tensor = mode.dimensions != 0;
  const bool signals = mode.route == BulkRoute::kLoad || mode.route == BulkRoute::kBetweenBlocks;

  // The operands are the destination, the source, and those of the rest that the form has.
  std::size_t taken = 0;
  const auto next = [&]() -> const ptx::Operand& { return translator.operand(taken++); };
  Operand shared = signals ? translator.read_shared_word(next()) : immediate(0);
  const ptx::Operand& far_operand = next();
  const WordPair far = read_far_address(translator, far_operand, mode.route);
  if (mode.route == BulkRoute::kStore) shared = translator.read_shared_word(next());
  Operand extras = immediate(0);
  if (!is_tensor) {
    extras = translator.compute(Opcode::kShr, 0,
                                {translator.read_word(next()), immediate(std::countr_zero(kGranuleBytes))});
  }
  const Operand mbarrier = signals ? translator.read_shared_word(next()) : immediate(0);
  if (mode.im2col && mode.route != BulkRoute::kStore) extras = pack_im2col_offsets(translator, next());
  if (mode.multicast) extras = translator.insert(extras, translator.read(next(), kShortType)[0], 2, 2);
  const Words coordinates = is_tensor ? translator.read(far_operand.items[0], ptx::kWordType) : Words{};

  ir::Node& node = translator.append(is_tensor ? Opcode::kTensorCopy : Opcode::kBulkCopy, encode(mode), {},
                                     {far[0], far[1], shared, mbarrier, extras});
  for (const Operand& coordinate : coordinates) node.sources.push_back(coordinate);
  return true;
}

}  // namespace heddle::lower
