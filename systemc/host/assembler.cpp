#include "systemc/host/assembler.h"

#include <algorithm>

#include "isa/machine/encoding.h"
#include "isa/machine/instruction_table.h"
#include "isa/support/bits.h"
#include "systemc/sm/micro_op.h"
#include "systemc/sm/pipeline.h"

namespace heddle {
namespace {

class HintFinder {
 public:
  HintFinder(const Kernel& kernel, const SmConfig& config) : kernel_(kernel), config_(config) {
    for (const Instruction& instruction : kernel.code)
      ops_.push_back(micro_op_of(instruction, window_of(kernel), config));
  }

  SchedulingHints hints_for(unsigned pc) const {
    SchedulingHints hints{.issue_cycles = std::min(issue_cycles(pc), SchedulingHints::kMostIssueCycles)};
    const Instruction& instruction = kernel_.code[pc];
    add_forwarding_delay(hints, pc, instruction.guard, true);
    // These read a predicate as a guard does.
    const bool votes = opcode_of(instruction) == Opcode::kVote || opcode_of(instruction) == Opcode::kBarrier;
    for (const Operand& source : instruction.sources)
      add_forwarding_delay(hints, pc, source, votes && source.kind == Operand::Kind::kPredicate);
    return hints;
  }

 private:
  bool writes(unsigned pc, const Operand& operand) const {
    return operand.is_row() && std::ranges::count(ops_[pc].rows.results, operand.value) != 0;
  }

  // A register that the instruction before read in the same place comes from the reuse cache, not from its
  // bank. A conflict costs issue cycles only as far as it outlasts the wait for the pipe.
  unsigned issue_cycles(unsigned pc) const {
    const MicroOp& op = ops_[pc];
    if (op.route > Route::kTensor) return 1;
    const auto& sources = kernel_.code[pc].sources;
    std::array<unsigned, 16> reads{};
    for (unsigned place = 0; place < sources.size(); ++place) {
      const auto same_register = [&](const Operand& other) {
        return other.kind == Operand::Kind::kRegister && other.value == sources[place].value;
      };
      if (!same_register(sources[place]) || sources[place].value >= kernel_.registers) continue;
      if (std::any_of(sources.begin(), &sources[place], same_register)) continue;
      const bool reused = pc != 0 && place < kernel_.code[pc - 1].sources.size() &&
                          same_register(kernel_.code[pc - 1].sources[place]) &&
                          !writes(pc - 1, sources[place]);
      if (!reused) ++reads[sources[place].value % config_.registers.banks];
    }
    const unsigned bank_cycles = divide_up(std::ranges::max(reads), config_.registers.reads_per_bank);
    const unsigned hidden = divide_up(op.pipe_cycles, op.pipes[0] == op.pipes[1] ? 1 : 2);
    return 1 + std::max(bank_cycles, hidden) - hidden;
  }

  unsigned forwarding_penalty(unsigned producer, unsigned consumer) const {
    const Unit unit = kernel_.code[producer].unit;
    if (unit == Unit::kUniform) {
      const bool copies = opcode_of(kernel_.code[producer]) <= Opcode::kMovPair;
      return copies || kernel_.code[consumer].unit == unit ? 0 : config_.issue.uniform_cycles;
    }
    const auto& pipes = ops_[producer].pipes;
    const bool shares_pipe = std::ranges::find_first_of(pipes, ops_[consumer].pipes) != pipes.end();
    return shares_pipe || unit > Unit::kMove ? 0 : config_.issue.crossing_cycles;
  }

  // Of the delays that the bypass does not cover, keeps the one that would hold the instruction longest.
  void add_forwarding_delay(SchedulingHints& hints, unsigned pc, const Operand& operand,
                            bool is_guard) const {
    for (unsigned distance = 1; distance <= std::min(pc, kForwardingWindow); ++distance) {
      const unsigned producer = pc - distance;
      if (!writes(producer, operand)) continue;
      if (ops_[producer].route > Route::kTensor) return;
      const unsigned penalty = is_guard ? config_.issue.guard_cycles : forwarding_penalty(producer, pc);
      const unsigned cycles = ops_[producer].unit_cycles + kArithmeticLoop.size() + penalty;
      if (penalty != 0 && cycles + hints.forward_distance > hints.forward_cycles + distance) {
        hints.forward_cycles = std::min(cycles, SchedulingHints::kMostForwardCycles);
        hints.forward_distance = distance;
      }
      return;
    }
  }

  const Kernel& kernel_;
  const SmConfig& config_;
  std::vector<MicroOp> ops_;
};

}  // namespace

std::vector<MachineWord> machine_words(const Kernel& kernel, const SmConfig& config) {
  const HintFinder finder(kernel, config);
  std::vector<MachineWord> words;
  for (Instruction instruction : kernel.code) {
    instruction.control = finder.hints_for(words.size()).control();
    const InstructionWord word = encode_instruction(instruction, register_counts(kernel));
    words.push_back({word.low, word.high});
  }
  return words;
}

}  // namespace heddle
