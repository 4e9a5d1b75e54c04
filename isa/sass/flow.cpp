#include "isa/sass/flow.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "isa/machine/control_bits.h"
#include "isa/sass/translate/translator.h"

namespace heddle::sass {
namespace {

std::string_view barrier_name(const Translated& each) {
  const auto& arguments = each.statement.arguments;
  return each.instruction.action == Action::kBreak ? arguments.back().text : arguments.front().text;
}

void make_idle(Instruction& instruction) {
  const Instruction before = std::exchange(instruction, no_operation());
  instruction.control = before.control;
  instruction.origin = before.origin;
}

// A BREAK belongs to the BSSY of its barrier from which it can be reached.
void tie_breaks(std::span<Translated> code, std::uint32_t push, bool has_breaks,
                std::unordered_set<std::uint32_t>& tied) {
  const std::uint32_t point = code[push].instruction.target;
  const std::string_view name = barrier_name(code[push]);
  if (code[point].instruction.action != Action::kConverge || barrier_name(code[point]) != name)
    throw RefusalAt(push, "the label of a BSSY must follow the BSYNC of its barrier");
  if (!has_breaks) return;
  std::unordered_set<std::uint32_t> seen;
  for (std::vector<std::uint32_t> work = successors(code, push); !work.empty();) {
    const std::uint32_t pc = work.back();
    work.pop_back();
    Instruction& instruction = code[pc].instruction;
    const Action action = instruction.action;
    const bool is_own =
        (action == Action::kPush || action == Action::kConverge || action == Action::kBreak) &&
        barrier_name(code[pc]) == name;
    if (!seen.insert(pc).second || (is_own && action != Action::kBreak)) continue;
    if (is_own) {
      instruction.target = point;
      tied.insert(pc);
      // The same predicate takes those lanes away from here, so the walk follows the others alone.
      const Instruction& after = code[std::min<std::size_t>(pc + 1, code.size() - 1)].instruction;
      if (!instruction.guard.is_row() && instruction.sources[0] == kTrue) continue;
      if (opcode_of(after) == Opcode::kBranch && after.guard == instruction.guard && pc + 2 < code.size()) {
        work.push_back(pc + 2);
        continue;
      }
    }
    std::ranges::copy(successors(code, pc), std::back_inserter(work));
  }
}

// Lanes that lend themselves to a collective go on three instructions after their own sync. That is past the
// ENDCOLLECTIVE, or at it. A barrier gathers its paths by itself.
void complete_collective(std::span<Translated> code, std::uint32_t pc) {
  const std::uint32_t end = std::exchange(code[pc].instruction.target, 0);
  if (end < pc + 3 || code[end - 1].instruction.action != Action::kCollectiveEnd)
    throw RefusalAt(pc, "the label of a WARPSYNC.COLLECTIVE must follow its ENDCOLLECTIVE");
  const auto is_barrier = [](const Translated& each) { return each.instruction.action == Action::kBarrier; };
  if (std::ranges::any_of(code.subspan(pc, end - pc), is_barrier)) {
    make_idle(code[pc].instruction);
    make_idle(code[end - 1].instruction);
  } else if (end > pc + 4 && code[end - 2].instruction.action == Action::kClusterArrive &&
             code[end - 3].statement.mnemonic == "CGAERRBAR") {
    // Each path runs its own fence, and they gather just before the arrival.
    Instruction& sync = code[end - 3].instruction;
    const Instruction idle = std::exchange(sync, code[pc].instruction);
    sync.control = idle.control;
    sync.origin = idle.origin;
    make_idle(code[pc].instruction);
  } else if (end > pc + 4) {
    throw RefusalAt(pc, "a collective of more than two instructions is not supported");
  }
}

// Counter 0 counts groups of copies, which the memory port keeps itself. Any other is awaited down to zero,
// since Heddle's loads need not end in order.
void complete_counter_wait(Translated& wait, std::uint32_t pc, bool has_copies) {
  ControlBits bits = ControlBits::from(wait.instruction.control);
  bool waits_for_copies = false;
  for (const Argument& argument : wait.statement.arguments) {
    std::string_view text = argument.text;
    if (text.starts_with("0x")) continue;
    const bool has_limit = take_prefix(text, "SB");
    take_prefix(text, "{");
    const std::uint64_t counter = digits(take_until(text, "}"), 10).value_or(ControlBits::kCounters);
    if (counter >= ControlBits::kCounters) throw RefusalAt(pc, "there is no counter " + quote(argument.text));
    bits.waits |= 1U << counter;
    waits_for_copies |= has_limit && counter == 0 && has_copies;
  }
  wait.instruction.control = bits.packed();
  if (!waits_for_copies) make_idle(wait.instruction);
}

// Whether a fence of the whole GPU, which has dropped the L1's lines already, comes just before.
bool follows_fence(std::span<const Translated> code, std::uint32_t pc) {
  return pc >= 3 && code[pc - 1].statement.mnemonic == "CGAERRBAR" &&
         code[pc - 2].statement.mnemonic == "ERRBAR" && code[pc - 3].instruction.action == Action::kFence &&
         code[pc - 3].instruction.guard == code[pc].instruction.guard &&
         code[pc - 3].instruction.modifiers != encode(FenceScope::kBlock);
}

}  // namespace

std::vector<std::uint32_t> successors(std::span<const Translated> code, std::uint32_t pc) {
  const Instruction& instruction = code[pc].instruction;
  const Action action = instruction.action;
  std::vector<std::uint32_t> next = code[pc].indirect_targets;
  if (action == Action::kBranch) next.push_back(instruction.target);
  const bool leaves = opcode_of(instruction) == Opcode::kBranch || action == Action::kBranchIndirect ||
                      action == Action::kReturn || action == Action::kExit || action == Action::kTrap;
  if (!leaves || instruction.guard.is_row()) next.push_back(pc + 1);
  std::erase_if(next, [&](std::uint32_t place) { return place >= code.size(); });
  return next;
}

void complete_flow(std::span<Translated> code) {
  const auto has = [&](Action action) {
    return std::ranges::any_of(code,
                               [&](const Translated& each) { return each.instruction.action == action; });
  };
  const bool has_breaks = has(Action::kBreak), has_copies = has(Action::kCommitCopies);
  std::unordered_set<std::uint32_t> tied;
  for (std::uint32_t pc = 0; pc < code.size(); ++pc) {
    const Instruction& instruction = code[pc].instruction;
    const bool is_direct = instruction.action == Action::kBranch || instruction.action == Action::kPush;
    const bool is_collective =
        instruction.action == Action::kCollectiveSync && code[pc].statement.mnemonic == "WARPSYNC";
    if ((is_direct || is_collective) && instruction.target >= code.size() + is_collective)
      throw RefusalAt(pc, "its label lies outside the code");
    if (instruction.action == Action::kPush) tie_breaks(code, pc, has_breaks, tied);
    if (is_collective) complete_collective(code, pc);
    if (instruction.action == Action::kWaitCopies) complete_counter_wait(code[pc], pc, has_copies);
    if (code[pc].statement.opcode == "CCTL.IVALL" && follows_fence(code, pc)) make_idle(code[pc].instruction);
  }
  for (std::uint32_t pc = 0; pc < code.size(); ++pc) {
    if (code[pc].instruction.action == Action::kBreak && !tied.contains(pc)) make_idle(code[pc].instruction);
  }
}

void flatten_calls(std::span<Translated> code) {
  if (std::ranges::any_of(code, [](const Translated& each) { return each.statement.mnemonic == "BMOV"; }))
    return;
  for (Translated& each : code) {
    Instruction& instruction = each.instruction;
    if (instruction.action != Action::kCall && instruction.action != Action::kReturn) continue;
    const bool is_direct = !has_target(instruction);
    const Instruction jump = make_instruction(is_direct ? Opcode::kBranch : Opcode::kBranchIndirect);
    instruction.form = jump.form;
    instruction.action = jump.action;
    if (is_direct) instruction.target = std::exchange(instruction.sources, {})[0].value;
  }
}

}  // namespace heddle::sass
