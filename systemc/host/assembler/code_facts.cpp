#include "systemc/host/assembler/code_facts.h"

#include <algorithm>

#include "isa/machine/instruction_table.h"
#include "isa/machine/operands.h"
#include "isa/machine/warpgroup.h"
#include "systemc/sm/pipeline.h"

namespace heddle {
namespace {

// The only place where the passes for dependency counters turn an operand into rows.
void add_rows(RowList& rows, const Operand& operand, std::uint32_t first_predicate) {
  for_each_row(operand, first_predicate, [&](std::uint32_t row) {
    if (row < kMaxRows) rows.push_back(row);
  });
}

void extend(RowList& rows, const RowList& more) { rows.insert(rows.end(), more.begin(), more.end()); }

RowUse row_use_of(const Instruction& instruction, std::uint32_t first_predicate) {
  RowUse use;
  add_rows(use.guards, instruction.guard, first_predicate);
  const bool votes = opcode_of(instruction) == Opcode::kVote || opcode_of(instruction) == Opcode::kBarrier;
  for (const Operand& source : instruction.sources) {
    add_rows(use.sources, source, first_predicate);
    if (votes && source.kind == Operand::Kind::kPredicate) add_rows(use.guards, source, first_predicate);
  }
  for (const Operand& result : instruction.results) add_rows(use.results, result, first_predicate);
  use.claimed = use.results;
  // What came before must be done with a product's accumulators. What comes after has its own wait.
  if (opcode_of(instruction) == Opcode::kGmma) {
    for (unsigned index = 0; index < decode<WarpgroupMode>(instruction.modifiers).accumulators(); ++index)
      use.claimed.push_back(instruction.target + index);
  }
  for (const RowList* rows : {&use.guards, &use.sources, &use.claimed}) extend(use.touched, *rows);
  return use;
}

}  // namespace

RowSet set_of(const RowList& rows) {
  RowSet set;
  for (const unsigned row : rows) set[row] = true;
  return set;
}

bool overlaps(const RowList& rows, const RowSet& set) {
  return std::ranges::any_of(rows, [&](unsigned row) { return set[row]; });
}

CodeFacts::CodeFacts(const Kernel& kernel, const SmConfig& config) : code_(kernel.code), config_(config) {
  for (const Instruction& instruction : code_) {
    ops_.push_back(micro_op_of(instruction, window_of(kernel), config));
    rows_.push_back(row_use_of(instruction, kernel.registers));
  }
  for (unsigned pc = 0; pc < size(); ++pc) {
    if (code_[pc].action == Action::kCollectiveSync) claim_collective(pc);
  }
}

// Lanes may be lent to a collective elsewhere, which names the same registers and knows nothing of their
// path's counters. So its rows must be settled both when the lanes are lent and when they are given back.
void CodeFacts::claim_collective(unsigned sync) {
  RowList rows;
  unsigned end = sync + 1;
  for (; end < size() && !redirects(code_[end].action); ++end) extend(rows, rows_[end].touched);
  for (const unsigned pc : {sync, std::min(end, size() - 1)}) {
    extend(rows_[pc].claimed, rows);
    extend(rows_[pc].touched, rows);
  }
}

unsigned CodeFacts::fixed_latency(unsigned pc) const { return ops_[pc].unit_cycles + kArithmeticLoop.size(); }

unsigned CodeFacts::forwarding_penalty(unsigned producer, unsigned consumer, bool as_guard) const {
  if (as_guard) return config_.issue.guard_cycles;
  const Unit unit = code_[producer].unit;
  if (unit == Unit::kUniform) {
    const bool copies = opcode_of(code_[producer]) <= Opcode::kMovPair;
    return copies || code_[consumer].unit == unit ? 0 : config_.issue.uniform_cycles;
  }
  const auto& pipes = ops_[producer].pipes;
  const bool shares_pipe = std::ranges::find_first_of(pipes, ops_[consumer].pipes) != pipes.end();
  return shares_pipe || unit > Unit::kMove ? 0 : config_.issue.crossing_cycles;
}

bool CodeFacts::next_reads_again(unsigned pc, unsigned source) const {
  if (pc + 1 >= size() || source >= std::min(code_[pc].sources.size(), code_[pc + 1].sources.size()))
    return false;
  const Operand &now = code_[pc].sources[source], &next = code_[pc + 1].sources[source];
  return now.kind == Operand::Kind::kRegister && next.kind == now.kind && next.value == now.value &&
         now.value < ops_[pc].window.registers && std::ranges::count(rows_[pc].results, now.value) == 0;
}

bool CodeFacts::falls_through(unsigned pc) const {
  const Instruction& instruction = code_[pc];
  const bool leaves = instruction.action == Action::kBranch || instruction.action == Action::kExit;
  const bool always = instruction.guard.kind == Operand::Kind::kNone && instruction.sources.empty() &&
                      instruction.modifiers == 0;
  return pc + 1 < size() && !(leaves && always);
}

std::optional<unsigned> CodeFacts::branch_target(unsigned pc) const {
  const bool branches = code_[pc].action == Action::kBranch && code_[pc].target < size();
  return branches ? std::optional(code_[pc].target) : std::nullopt;
}

bool CodeFacts::jumps_anywhere(unsigned pc) const {
  return code_[pc].action >= Action::kBranchIndirect && code_[pc].action <= Action::kReturn;
}

}  // namespace heddle
