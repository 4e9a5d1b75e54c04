#include "isa/compiler/lower/ordering.h"
#include "isa/machine/mbarrier.h"

namespace heddle::lower {
namespace {

using Arrivals = MbarrierMode::Arrivals;
using Bytes = MbarrierMode::Bytes;

constexpr auto kCountMask = static_cast<std::uint32_t>(low_bits(MbarrierState::kCountBits));

// The low word of a generic address is the shared one.
ir::Node& at_mbarrier(Translator& translator, const ptx::Operand& place, Opcode opcode,
                      std::uint32_t modifiers, std::initializer_list<Operand> operands) {
  const Address address = translator.read_address(place, Space::kShared);
  ir::Node& node = translator.append(opcode, modifiers, {}, {address.base[0]});
  node.access = {.space = Space::kShared, .bytes = 8, .offset = address.offset};
  for (const Operand& operand : operands) node.sources.push_back(operand);
  return node;
}

ir::Node& update_mbarrier(Translator& translator, const ptx::Operand& place, MbarrierMode mode,
                          Operand operand = immediate(0)) {
  return at_mbarrier(translator, place, Opcode::kMbarrierUpdate, encode(mode), {operand});
}

// The state holds its counts negated.
Operand negated_count(Translator& translator, Operand count) {
  return translator.mask(translator.compute(Opcode::kIadd3, encode(AddMode{.negate_b = true}),
                                            {immediate(0), count, immediate(0)}),
                         kCountMask);
}

void initialize_mbarrier(Translator& translator) {
  const Operand count = negated_count(translator, translator.read_word(translator.operand(1)));
  at_mbarrier(translator, translator.operand(0), Opcode::kMbarrierInit, 0,
              {translator.compute(Opcode::kShl, 0, {count, immediate(MbarrierState::kExpectedShift)}),
               translator.compute(Opcode::kShl, 0, {count, immediate(MbarrierState::kPendingShift - 32)})});
}

void count_pending(Translator& translator) {
  const Operand high = translator.read_pointer(translator.operand(1))[1];
  const Operand field =
      translator.compute(Opcode::kShr, 0, {high, immediate(MbarrierState::kPendingShift - 32)});
  translator.set_result(ptx::kWordType, negated_count(translator, field));
}

void test_phase(Translator& translator, Qualifiers& qualifiers, const Ordering& ordering, bool suspends) {
  const ptx::Operand& phase = translator.operand(2);
  const Operand parity =
      qualifiers.take("parity")
          ? translator.compute(Opcode::kShl, 0, {translator.read_word(phase), immediate(31)})
          : translator.read_pointer(phase)[1];
  const Operand passed = translator.fresh_predicate();
  ir::Node& test = at_mbarrier(translator, translator.operand(1), Opcode::kMbarrierTest, suspends, {parity});
  test.results = {passed};
  test.polls = true;
  if (ordering.acquires && ordering.scope != FenceScope::kBlock) {
    const Builder::Label done = translator.new_label();
    translator.branch(negated(passed), done);
    ordering.acquire_if(true, translator);
    translator.bind(done);
  }
  translator.set_result(ptx::kPredicateType, passed);
}

void arrive_at_mbarrier(Translator& translator, Qualifiers& qualifiers, const Ordering& ordering,
                        bool drops) {
  qualifiers.ignore({"noComplete"});
  const bool expects = qualifiers.take("expect_tx"), has_number = translator.operand_count() == 3;
  const Operand number = has_number ? translator.read_word(translator.operand(2)) : immediate(0);
  const MbarrierMode mode{.arrivals = has_number && !expects ? Arrivals::kOperand : Arrivals::kOne,
                          .bytes = expects ? Bytes::kExpectOperand : Bytes::kNone,
                          .drops = drops};
  ordering.fence_if(ordering.releases, translator);
  ir::Node& node = update_mbarrier(translator, translator.operand(1), mode, number);
  if (translator.operand(0).kind == ptx::Operand::Kind::kSink) return;
  const WordPair state{translator.fresh_register(), translator.fresh_register()};
  node.results = {state[0], state[1]};
  translator.write_pointer(translator.operand(0), ptx::kPairType, state);
}

// Without .noinc the phase must wait for the copies and count no arrival, so it is told to expect a byte.
void arrive_after_copies(Translator& translator, Qualifiers& qualifiers) {
  qualifiers.ignore({"async", "arrive"});
  const ptx::Operand& place = translator.operand(0);
  if (qualifiers.take("noinc")) {
    update_mbarrier(translator, place, {.arrivals = Arrivals::kOne, .after_copies = true});
    return;
  }
  update_mbarrier(translator, place, {.bytes = Bytes::kExpectOne});
  update_mbarrier(translator, place, {.bytes = Bytes::kCompleteOne, .after_copies = true});
}

}  // namespace

bool lower_mbarrier(Translator& translator, Qualifiers& qualifiers) {
  const bool follows_copies = translator.instruction().mnemonic == "cp" && qualifiers.take("mbarrier");
  if (!follows_copies && translator.instruction().mnemonic != "mbarrier") return false;
  const Ordering ordering = Ordering::take(qualifiers);
  qualifiers.take_space();
  qualifiers.ignore({"b64"});
  if (follows_copies) {
    arrive_after_copies(translator, qualifiers);
  } else if (const auto suspends = qualifiers.take_one_of({"test_wait", "try_wait"})) {
    test_phase(translator, qualifiers, ordering, *suspends == 1);
  } else if (const auto drops = qualifiers.take_one_of({"arrive", "arrive_drop"})) {
    arrive_at_mbarrier(translator, qualifiers, ordering, *drops == 1);
  } else if (const auto completes = qualifiers.take_one_of({"expect_tx", "complete_tx"})) {
    update_mbarrier(translator, translator.operand(0),
                    {.bytes = *completes == 1 ? Bytes::kCompleteOperand : Bytes::kExpectOperand},
                    translator.read_word(translator.operand(1)));
  } else if (qualifiers.take("init")) {
    initialize_mbarrier(translator);
  } else if (qualifiers.take("inval")) {
    at_mbarrier(translator, translator.operand(0), Opcode::kMbarrierInvalidate, 0, {});
    // The memory is free for other uses now, so the unit's last write to it must have landed.
    translator.append(Opcode::kFence, encode(FenceScope::kBlock), {}, {});
  } else if (qualifiers.take("pending_count")) {
    count_pending(translator);
  }
  return true;
}

}  // namespace heddle::lower
