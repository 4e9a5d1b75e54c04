// The modifier fields of the asynchronous instructions.
#include "isa/machine/bulk_copy.h"
#include "isa/machine/mbarrier.h"
#include "isa/machine/modifier_fields.h"
#include "isa/machine/warpgroup.h"
#include "isa/machine/word_coder.h"

namespace heddle::fields {

void mbarrier(WordCoder& word, const Instruction& given, Instruction& held) {
  held.access = {.space = Space::kShared,
                 .bytes = 8,
                 .addressing = word.up_to("indexed", given.access.addressing, Addressing::kIndexed)};
  if (opcode_of(held) == Opcode::kMbarrierTest) held.modifiers = word.flag("suspends", given.modifiers != 0);
  if (opcode_of(held) != Opcode::kMbarrierUpdate) return;
  const auto mode = decode<MbarrierMode>(given.modifiers);
  held.modifiers =
      encode(MbarrierMode{word.up_to("arrivals", mode.arrivals, MbarrierMode::Arrivals::kOperand),
                          word.up_to("bytes", mode.bytes, MbarrierMode::Bytes::kCompleteOne),
                          word.flag("drops", mode.drops), word.flag("after_copies", mode.after_copies)});
}

void bulk(WordCoder& word, const Instruction& given, Instruction& held) {
  const auto wanted = decode<BulkMode>(given.modifiers);
  const bool is_tensor = opcode_of(held) == Opcode::kTensorCopy;
  BulkMode mode{.route = word.up_to("route", wanted.route, BulkRoute::kPrefetch),
                .multicast = word.flag("multicast", wanted.multicast),
                .once = word.flag("once", wanted.once),
                .reduces = word.flag("reduces", wanted.reduces),
                .op = word.up_to("op", wanted.op, AtomicOp::kXor)};
  if (is_tensor) {
    mode.dimensions = word.up_to<std::uint8_t>("dimensions", wanted.dimensions - 1, 4) + 1;
    mode.im2col = word.flag("im2col", wanted.im2col);
  } else {
    mode.type = word.up_to("type", wanted.type, AtomicType::kF64);
    mode.wide = word.flag("wide", wanted.wide);
  }
  const bool between = mode.route == BulkRoute::kBetweenBlocks;
  word.require(!mode.multicast || mode.route == BulkRoute::kLoad);
  word.require(!mode.reduces || mode.route == BulkRoute::kStore || between);
  word.require(!between || (!is_tensor && mode.type <= AtomicType::kSigned));
  word.require(!mode.im2col || mode.dimensions >= 3);
  held.modifiers = encode(mode);
}

void store_async(WordCoder& word, const Instruction& given, Instruction& held) {
  held.access = {.kind = word.one_of("reduces", given.access.kind, {AccessKind::kStore, AccessKind::kReduce}),
                 .space = Space::kShared,
                 .bytes = word.one_of<std::uint8_t>("size", given.access.bytes, {4, 8, 16}),
                 .atomic_op = word.up_to("op", given.access.atomic_op, AtomicOp::kXor),
                 .atomic_type = word.up_to("signed", given.access.atomic_type, AtomicType::kSigned)};
  word.require(held.access.kind == AccessKind::kStore || held.access.bytes <= 8);
}

void warpgroup(WordCoder& word, const Instruction& given, Instruction& held) {
  using enum Number;
  using Types = std::pair<Number, Number>;
  const auto wanted = decode<WarpgroupMode>(given.modifiers);
  const auto [a, b] = word.one_of<Types>("types", {wanted.a, wanted.b},
                                         {{kF16, kF16},
                                          {kBf16, kBf16},
                                          {kTf32, kTf32},
                                          {kE4m3, kE4m3},
                                          {kE4m3, kE5m2},
                                          {kE5m2, kE4m3},
                                          {kE5m2, kE5m2},
                                          {kU8, kU8},
                                          {kU8, kS8},
                                          {kS8, kU8},
                                          {kS8, kS8},
                                          {kU4, kU4}});
  const WarpgroupMode mode{.a = a,
                           .b = b,
                           .steps = static_cast<std::uint8_t>(word.up_to("steps", wanted.steps - 1, 31) + 1),
                           .selector = word.flag("selector", wanted.selector != 0),
                           .sparse = word.flag("sparse", wanted.sparse),
                           .a_in_registers = word.flag("a_in_registers", wanted.a_in_registers),
                           .half_accumulator = word.flag("f16_sums", wanted.half_accumulator),
                           .saturate = word.flag("sat", wanted.saturate),
                           .negate_a = word.flag("nega", wanted.negate_a),
                           .negate_b = word.flag("negb", wanted.negate_b),
                           .transpose_a = word.flag("transpose_a", wanted.transpose_a),
                           .transpose_b = word.flag("transpose_b", wanted.transpose_b),
                           .commits = word.flag("commits", wanted.commits)};
  word.require(!mode.half_accumulator || a == kF16 || a == kE4m3 || a == kE5m2);
  word.require(is_float(a) ? !mode.saturate : !mode.negate_a && !mode.negate_b);
  word.require(bits_of(a) == 16 || (!mode.transpose_a && !mode.transpose_b));
  word.require(!(mode.a_in_registers && mode.transpose_a) && !(mode.sparse && a == kU4));
  held.modifiers = encode(mode);
}

void set_registers(WordCoder& word, const Instruction& given, Instruction& held) {
  held.modifiers = word.up_to("registers", given.modifiers, 256U);
}

}  // namespace heddle::fields
