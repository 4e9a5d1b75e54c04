#include "isa/sass/text.h"
#include "isa/sass/translate/translator.h"

// Branches, calls, convergence barriers, barriers and fences. What depends on other instructions is left to
// complete_flow().
namespace heddle::sass {
namespace {

using enum Opcode;

std::uint32_t target_argument(Translator& t) { return t.around().target_of(t.next().text); }

Instruction with_target(Instruction instruction, std::uint32_t target) {
  instruction.target = target;
  return instruction;
}

Instruction branch(Translator& t) {
  BranchMode mode = BranchMode::kEach;
  if (t.take("U")) mode = t.take("ANY") ? BranchMode::kAny : BranchMode::kAll;
  if (const auto diverged = t.take_one_of({"CONV", "DIV"}))
    mode = *diverged == 1 ? BranchMode::kDiverged : BranchMode::kConverged;
  const Operand also = t.next_is_predicate() ? t.predicate() : kTrue;
  if (mode == BranchMode::kEach && also == kTrue)
    return with_target(make(kBranch, 0, {}, {}), target_argument(t));
  Operand mask = kZero;
  if (mode >= BranchMode::kConverged)
    mask = t.arguments_left() == 1 || t.take_name("~URZ") ? number(kAllLanes) : t.word();
  return with_target(make(kBranchIf, encode(mode), {}, {t.take_guard(), also, mask}), target_argument(t));
}

// The register counts bytes from the next instruction, plus an offset.
Instruction branch_indirectly(Translator& t) {
  const Operand distance = t.word();
  const auto offset = static_cast<std::int32_t>(t.arguments_left() != 0 ? t.immediate() : 0);
  if (offset % kInstructionBytes != 0) t.refuse_operands();
  return with_target(make(kBranchIndirect, kTargetInBytes, {}, {distance}),
                     t.pc() + 1 + offset / static_cast<std::int32_t>(kInstructionBytes));
}

// To an address in a register: absolute, or counted from the start of a function.
Instruction jump_through_register(Translator& t, Opcode opcode, bool absolute) {
  const Operand address = t.word();
  if (absolute && t.arguments_left() != 0 && t.immediate() != 0) t.refuse_operands();
  return with_target(make(opcode, kTargetInBytes, {}, {address}),
                     absolute ? t.around().absolute_origin() : target_argument(t));
}

Instruction call(Translator& t) {
  t.need("NOINC");
  const bool absolute = t.need_one_of({"REL", "ABS"}) == 1;
  if (t.peek().kind == Argument::Kind::kRegister) return jump_through_register(t, kCall, absolute);
  // ptxas also leaves a long loop by a call to a plain label, from which nothing returns.
  if (t.peek().text.starts_with("`(.L_")) return with_target(make(kBranch, 0, {}, {}), target_argument(t));
  return make(kCall, 0, {}, {number(target_argument(t))});
}

Instruction return_from_call(Translator& t) {
  t.need("NODEC");
  return jump_through_register(t, kReturn, t.need_one_of({"REL", "ABS"}) == 1);
}

Instruction load_address(Translator& t) {
  const auto d = t.results(2);
  const std::uint32_t pc = t.arguments_left() != 0 ? target_argument(t) : t.pc();
  return make(kMovPair, 0, d, {number((pc - t.around().absolute_origin()) * kInstructionBytes), kZero});
}

bool is_convergence_barrier(const Argument& argument) {
  std::string_view name = argument.text;
  return take_prefix(name, "B") && digits(name, 10).value_or(16) < 16;
}

void take_convergence_barrier(Translator& t) {
  if (!is_convergence_barrier(t.next())) t.refuse_operands();
}

// Its label follows the BSYNC, whose address is what names a reconvergence point in the sync stack.
Instruction set_up_barrier(Translator& t) {
  take_convergence_barrier(t);
  if (t.take_guard() != kTrue) throw Refusal("a BSSY with a guard is not supported");
  return with_target(make(kPush, 0, {}, {}), target_argument(t) - 1);
}

Instruction converge(Translator& t) {
  take_convergence_barrier(t);
  if (t.take_guard() != kTrue) throw Refusal("a BSYNC with a guard is not supported");
  return make(kConverge, 0, {}, {});
}

Instruction break_out(Translator& t) {
  const Operand also = t.next_is_predicate() ? t.predicate() : kTrue;
  take_convergence_barrier(t);
  return make(kBreak, 0, {}, {also, kTrue, kZero});
}

// A function saves its caller's convergence barriers. The sync stack keeps them apart by the depth of calls.
Instruction move_barrier(Translator& t) {
  t.need("32");
  t.take("CLEAR");
  if (is_convergence_barrier(t.peek())) {
    t.next();
    return make(kMov, 0, {Operand{}}, {t.word()});
  }
  const Operand d = t.result();
  take_convergence_barrier(t);
  return make(kMov, 0, {d}, {kZero});
}

Instruction synchronize_warp(Translator& t) {
  const bool collective = t.take("COLLECTIVE"), exclusive = collective || t.take("EXCLUSIVE");
  const Operand mask = t.take("ALL") ? number(kAllLanes) : t.word();
  const Instruction sync =
      make(collective ? kCollectiveSync : kWarpSync, exclusive ? kExclusive : 0, {}, {mask});
  return collective ? with_target(sync, target_argument(t)) : sync;
}

Instruction barrier(Translator& t) {
  t.take("DEFER_BLOCKING");
  unsigned mode = t.need_one_of({"SYNC", "ARV", "RED"});
  if (mode == static_cast<unsigned>(BarrierMode::kCount)) mode += t.need_one_of({"POPC", "AND", "OR"});
  Operand which = t.word(), threads = t.arguments_left() != 0 && !t.next_is_predicate() ? t.word() : kZero;
  // One register can hold both.
  if (which.is_row() && which == threads) {
    which.reading = Reading::kLowByte;
    threads.reading = Reading::kFromByte2;
  }
  return make(kBarrier, mode, {}, {which, threads, t.arguments_left() != 0 ? t.predicate() : kZero});
}

Instruction barrier_result(Translator& t) {
  t.need("RESULT");
  return make(kBarrierResult, 0, {t.result(), t.predicate_result_if_any()}, {});
}

Instruction fence(Translator& t) {
  t.need_one_of({"SC", "ALL"});
  using enum FenceScope;
  const std::array scopes = {kBlock, kBlock, kDevice, kDevice, kSystem};
  return make(kFence, encode(scopes[t.need_one_of({"CTA", "SM", "VC", "GPU", "SYS"})]), {}, {});
}

// "DEPBAR.LE SB0, 0x1, {2,1}" waits until one counter is at most 1, and two others are zero.
Instruction wait_for_counter(Translator& t) {
  const bool has_limit = t.take("LE");
  std::uint32_t limit = 0;
  if (has_limit) {
    t.next();
    limit = t.immediate();
  }
  while (t.arguments_left() != 0) t.next();
  return make(kWaitCopies, limit, {}, {});
}

// With .SYNCS, it only lengthens the wait of a test that has failed, and an mbarrier would end it early.
Instruction sleep(Translator& t) {
  if (t.take("SYNCS")) {
    if (t.next_is_predicate()) t.predicate();
    t.word();
    return no_operation();
  }
  t.take("WARP");
  return make(kSleep, 0, {}, {t.word()});
}

Instruction trap(Translator& t) {
  t.need("TRAP");
  t.immediate();
  return make(kTrap, 0, {}, {});
}

// The device library's traps, whose operands are where NVIDIA's calling convention puts them.
Instruction library_trap(Translator& t) {
  const bool frees = t.need_one_of({"ASSERTION", "FREE"}) == 1;
  Instruction instruction = make(kTrap, encode(frees ? TrapCause::kBadFree : TrapCause::kAssertion), {}, {});
  while (t.arguments_left() != 0 && !instruction.sources.full()) instruction.sources.push_back(t.word());
  return instruction;
}

template <Opcode kOpcode>
Instruction without_operands(Translator& /*t*/) {
  return make(kOpcode, 0, {}, {});
}

// Heddle reports the error of an access at once, and no profiler counts events.
Instruction nothing_to_do(Translator& t) {
  while (t.mnemonic() == "PMTRIG" && t.arguments_left() != 0) t.next();
  return no_operation();
}

constexpr Rule kControlRules[] = {
    {"BRA", branch},
    {"BRX", branch_indirectly},
    {"BRXU", branch_indirectly},
    {"CALL", call},
    {"RET", return_from_call},
    {"LEPC", load_address},
    {"EXIT", without_operands<kExit>},
    {"BSSY", set_up_barrier},
    {"BSYNC", converge},
    {"BREAK", break_out},
    {"BMOV", move_barrier},
    {"YIELD", without_operands<kYield>},
    {"WARPSYNC", synchronize_warp},
    {"ENDCOLLECTIVE", without_operands<kCollectiveEnd>},
    {"BAR", barrier},
    {"B2R", barrier_result},
    {"UCGABAR_ARV", without_operands<kClusterArrive>},
    {"UCGABAR_WAIT", without_operands<kClusterWait>},
    {"PREEXIT", without_operands<kTriggerGrids>},
    {"ACQBULK", without_operands<kAwaitGrids>},
    {"MEMBAR", fence},
    {"LDGDEPBAR", without_operands<kCommitCopies>},
    {"UTMACMDFLUSH", without_operands<kCommitCopies>},
    {"DEPBAR", wait_for_counter},
    {"NANOSLEEP", sleep},
    {"BPT", trap},
    {"HEDDLE_TRAP", library_trap},
    {"NOP", nothing_to_do},
    {"ERRBAR", nothing_to_do},
    {"CGAERRBAR", nothing_to_do},
    {"PMTRIG", nothing_to_do},
};

}  // namespace

std::span<const Rule> control_rules() { return kControlRules; }

}  // namespace heddle::sass
