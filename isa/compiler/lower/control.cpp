#include <algorithm>

#include "isa/compiler/lower/translator.h"

namespace heddle::lower {
namespace {

void barrier(Translator& translator, Qualifiers& qualifiers) {
  if (qualifiers.take("warp")) {
    qualifiers.ignore({"sync"});
    translator.append(Opcode::kWarpSync, 0, {}, {translator.read_word(translator.operand(0))});
    return;
  }
  qualifiers.ignore({"cta", "aligned"});
  const bool reduces = qualifiers.take("red");
  const auto choice =
      reduces ? qualifiers.take_one_of({"popc", "and", "or"}) : qualifiers.take_one_of({"sync", "arrive"});
  const auto mode =
      static_cast<BarrierMode>(*choice + (reduces ? static_cast<unsigned>(BarrierMode::kCount) : 0));
  const unsigned first = reduces ? 1 : 0, least = reduces ? 3 : 1;
  const Operand number = translator.read_word(translator.operand(first));
  const Operand threads =
      translator.operand_count() > least ? translator.read_word(translator.operand(first + 1)) : immediate(0);
  const Operand vote =
      reduces ? translator.read_predicate(translator.instruction().operands.back()) : immediate(0);
  translator.append(Opcode::kBarrier, encode(mode), {}, {number, threads, vote});
  if (!reduces) return;
  const ptx::Type type = qualifiers.take_type();
  translator.set_result(type, translator.compute(Opcode::kBarrierResult, 0, {}));
}

// Copies and warpgroups reach memory by ways of their own, so a proxy fence waits until ordinary accesses
// have got as far as those read: this block's shared memory, or else the L2. A device's fence also makes the
// copy unit forget its tensor maps.
void fence(Translator& translator, Qualifiers& qualifiers) {
  qualifiers.ignore({"sc", "acq_rel", "acquire", "release", "proxy", "alias", "async::generic"});
  FenceScope scope = qualifiers.take("gl") ? FenceScope::kDevice : qualifiers.take_scope(FenceScope::kBlock);
  const bool own_block = qualifiers.take("shared::cta");
  qualifiers.take_space();
  if (qualifiers.take("tensormap::generic") || (qualifiers.take("async") && !own_block))
    scope = std::max(scope, FenceScope::kDevice);
  // No cache lies before shared memory, so there is nothing to acquire.
  if (qualifiers.take("sync_restrict::shared::cluster")) return;
  if (qualifiers.take_one_of({"mbarrier_init", "sync_restrict::shared::cta"})) scope = FenceScope::kBlock;
  translator.append(Opcode::kFence, encode(scope), {}, {});
}

// The lowest lane of those that take part is elected.
void elect(Translator& translator, Qualifiers& qualifiers) {
  qualifiers.ignore({"sync"});
  const Operand members =
      translator.compute(Opcode::kVote, 0, {immediate(1), translator.read_word(translator.operand(1))});
  const Operand leader = translator.compute(Opcode::kFlo, encode(IntegerMode{.high = true}),
                                            {translator.compute(Opcode::kBrev, 0, {members})});
  const Words results = translator.write(translator.operand(0), ptx::kWordType);
  translator.copy(results[0], leader);
  translator.copy(results[1],
                  translator.compare(translator.special(SpecialRegister::kLane), Compare::kEq, leader));
}

// The device library has two traps of its own, whose operands go into the message.
void trap(Translator& translator, Qualifiers& qualifiers) {
  const TrapCause cause = qualifiers.take("assertion") ? TrapCause::kAssertion
                          : qualifiers.take("free")    ? TrapCause::kBadFree
                                                       : TrapCause::kTrap;
  const std::size_t pointers = cause == TrapCause::kAssertion ? 3 : cause == TrapCause::kBadFree ? 1 : 0;
  Instruction instruction = make_instruction(Opcode::kTrap, encode(cause));
  for (std::size_t index = 0; index < translator.operand_count(); ++index) {
    const WordPair value = translator.read_pointer(translator.operand(index));
    instruction.sources.push_back(value[0]);
    if (index < pointers) instruction.sources.push_back(value[1]);
  }
  translator.append(instruction);
  translator.end_path();
}

}  // namespace

bool lower_control(Translator& translator, Qualifiers& qualifiers) {
  const std::string_view mnemonic = translator.instruction().mnemonic;
  if (mnemonic == "call") {
    qualifiers.ignore({"uni"});
    translator.lower_call();
  } else if (mnemonic == "brx") {
    qualifiers.ignore({"idx", "uni"});
    translator.lower_indexed_branch();
  } else if (mnemonic == "exit") {
    translator.append(Opcode::kExit, 0, {}, {});
    translator.end_path();
  } else if (mnemonic == "trap" || mnemonic == "brkpt") {
    trap(translator, qualifiers);
  } else if (mnemonic == "bar" || mnemonic == "barrier") {
    barrier(translator, qualifiers);
  } else if (mnemonic == "membar" || mnemonic == "fence") {
    fence(translator, qualifiers);
  } else if (mnemonic == "nanosleep") {
    qualifiers.ignore({"u32"});
    translator.append(Opcode::kSleep, 0, {}, {translator.read_word(translator.operand(0))}).polls = true;
  } else if (mnemonic == "elect") {
    elect(translator, qualifiers);
  } else if (mnemonic == "griddepcontrol") {
    const bool waits = qualifiers.take_one_of({"launch_dependents", "wait"}) == 1U;
    translator.append(waits ? Opcode::kAwaitGrids : Opcode::kTriggerGrids, 0, {}, {});
  } else if (mnemonic == "pmevent") {
    // Only a profiler sees these events.
    qualifiers.ignore({"mask"});
  } else {
    return false;
  }
  return true;
}

}  // namespace heddle::lower
