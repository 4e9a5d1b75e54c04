#include "systemc/sm/decoder.h"

#include <algorithm>

#include "isa/machine/disassemble.h"
#include "isa/machine/instruction_table.h"
#include "systemc/kernel/line_access.h"

namespace heddle {
namespace {

// The part of a latency that is spent between the blocks: issue, register read, result, scoreboard.
constexpr unsigned kArithmeticHops = 4;

Stall hold_of(Action action) {
  switch (action) {
    case Action::kBarrier:
      return Stall::kBarrier;
    case Action::kFence:
    case Action::kWaitCopies:
      return Stall::kFence;
    case Action::kSleep:
      return Stall::kSleep;
    case Action::kTrap:
      return Stall::kBranch;
    default:
      return redirects(action) ? Stall::kBranch : Stall::kNone;
  }
}

Route route_of(const Instruction& instruction) {
  switch (instruction.action) {
    case Action::kCompute:
      break;
    case Action::kMemory:
    case Action::kTexture:
    case Action::kFence:
    case Action::kCommitCopies:
    case Action::kWaitCopies:
      return Route::kMemoryQueue;
    case Action::kBarrierResult:
      return Route::kBarrierUnit;
    default:
      return Route::kBranchUnit;
  }
  switch (instruction.unit) {
    case Unit::kSpecial:
      return Route::kSfu;
    case Unit::kFloat64:
      return Route::kFloat64;
    case Unit::kTensor:
      return Route::kTensor;
    case Unit::kShuffle:
      return Route::kMemoryQueue;
    default:
      return Route::kLanes;
  }
}

Stall result_stall_of(const Instruction& instruction) {
  if (instruction.action == Action::kTexture) return Stall::kLongMemory;
  if (instruction.action == Action::kMemory) {
    const Space space = instruction.access.space;
    return space == Space::kShared || space == Space::kConstant ? Stall::kShortMemory : Stall::kLongMemory;
  }
  const bool exchanges = instruction.unit == Unit::kShuffle || instruction.unit == Unit::kConstant;
  return exchanges ? Stall::kShortMemory : Stall::kDependency;
}

// The clocks have a quick path of their own, unlike the other special registers.
bool reads_clock(const Instruction& instruction) {
  return instruction.unit == Unit::kSystem && instruction.sources[0].kind == Operand::Kind::kSpecial &&
         static_cast<SpecialRegister>(instruction.sources[0].value) >= SpecialRegister::kClockLow;
}

void assign_pipes(Decoded& decoded, const SmConfig& config) {
  const Instruction& instruction = *decoded.instruction;
  if (decoded.reads_late()) {
    const auto registers = std::ranges::count_if(instruction.sources, [&](const Operand& source) {
      return source.kind == Operand::Kind::kRegister && source.value < decoded.kernel->registers;
    });
    decoded.pipe_cycles = config.memory_queue.interval * std::max<unsigned>(registers, 2) / 2;
    return;
  }
  if (instruction.action != Action::kCompute) {
    decoded.pipes.fill(static_cast<std::uint8_t>(Pipe::kControl));
    decoded.pipe_cycles = config.control_interval;
    return;
  }

  std::array pipes = {Pipe::kOther, Pipe::kOther};
  std::uint32_t latency = config.constant_cache.latency, interval = config.constant_cache.interval;
  if (const UnitConfig* unit =
          config.lanes_of(reads_clock(instruction) ? Unit::kInteger : instruction.unit)) {
    pipes = {unit->pipes.front(), unit->pipes.back()};
    latency = unit->latency;
    interval = unit->interval();
  } else if (instruction.unit == Unit::kTensor) {
    pipes = {Pipe::kTensor, Pipe::kTensor};
    latency = config.tensor.latency;
    interval = config.tensor.interval;
  }
  if (config.sfu_multiplies && opcode_of(instruction) == Opcode::kFmul) pipes[1] = Pipe::kSpecial;
  decoded.pipes = {static_cast<std::uint8_t>(pipes[0]), static_cast<std::uint8_t>(pipes[1])};
  decoded.pipe_cycles = instruction.passes * interval;
  decoded.unit_cycles = latency + (instruction.passes - 1) * interval - kArithmeticHops;
}

void mark_operands(Decoded& decoded) {
  const Instruction& instruction = *decoded.instruction;
  const auto mark = [&](const Operand& operand, std::uint64_t Decoded::RowWord::* set) {
    if (operand.is_row()) decoded.rows.at(operand.value / 64).*set |= bit(operand.value % 64);
  };
  mark(instruction.guard, &Decoded::RowWord::touched);
  for (const Operand& source : instruction.sources) {
    mark(source, &Decoded::RowWord::touched);
    if (decoded.reads_late()) mark(source, &Decoded::RowWord::read_late);
    if (source.kind == Operand::Kind::kConstant)
      decoded.constant_lines |= bit(source.value / kLineBytes % 64);
  }
  for (const Operand& result : instruction.results) {
    mark(result, &Decoded::RowWord::touched);
    mark(result, &Decoded::RowWord::written);
  }
}

bool writes(const Decoded& decoded, const Operand& operand) {
  return operand.is_row() && (decoded.rows[operand.value / 64].written & bit(operand.value % 64)) != 0;
}

// A register that the instruction before read in the same place comes from the reuse cache, not from its
// bank. A conflict costs issue cycles only as far as it outlasts the wait for the pipe.
unsigned issue_cycles_of(const Decoded& decoded, const Decoded* previous, const RegisterFileConfig& file) {
  if (decoded.route > Route::kTensor) return 1;
  const auto& sources = decoded.instruction->sources;
  std::array<unsigned, 16> reads{};
  for (unsigned place = 0; place < sources.size(); ++place) {
    const auto same_register = [&](const Operand& other) {
      return other.kind == Operand::Kind::kRegister && other.value == sources[place].value;
    };
    if (!same_register(sources[place]) || sources[place].value >= decoded.kernel->registers) continue;
    if (std::any_of(sources.begin(), &sources[place], same_register)) continue;
    const bool reused = previous != nullptr && place < previous->instruction->sources.size() &&
                        same_register(previous->instruction->sources[place]) &&
                        !writes(*previous, sources[place]);
    if (!reused) ++reads[sources[place].value % file.banks];
  }
  const unsigned bank_cycles = divide_up(*std::max_element(reads.begin(), reads.end()), file.reads_per_bank);
  const unsigned hidden = divide_up(decoded.pipe_cycles, decoded.pipes[0] == decoded.pipes[1] ? 1 : 2);
  return 1 + std::max(bank_cycles, hidden) - hidden;
}

unsigned forwarding_penalty(const Decoded& producer, const Decoded& consumer, const IssueConfig& config) {
  const Unit unit = producer.instruction->unit;
  if (unit == Unit::kUniform) {
    const bool copies = opcode_of(*producer.instruction) <= Opcode::kMovPair;
    return copies || consumer.instruction->unit == unit ? 0 : config.uniform_cycles;
  }
  const bool shares_pipe = std::ranges::find_first_of(producer.pipes, consumer.pipes) != producer.pipes.end();
  return shares_pipe || unit > Unit::kMove ? 0 : config.crossing_cycles;
}

// Of the delays that the bypass does not cover, keeps the one that would hold the instruction longest.
void find_forwarding_delay(Decoded& consumer, const IssueConfig& config) {
  const auto consider = [&](const Operand& operand, bool is_guard) {
    for (unsigned distance = 1; distance <= std::min(consumer.pc, kForwardingWindow); ++distance) {
      const Decoded& producer = *(&consumer - distance);
      if (!writes(producer, operand)) continue;
      if (producer.route > Route::kTensor) return;
      const unsigned penalty =
          is_guard ? config.guard_cycles : forwarding_penalty(producer, consumer, config);
      const unsigned cycles = producer.unit_cycles + kArithmeticHops + penalty;
      if (penalty != 0 && cycles + consumer.forward_distance > consumer.forward_cycles + distance) {
        consumer.forward_cycles = cycles;
        consumer.forward_distance = distance;
      }
      return;
    }
  };
  consider(consumer.instruction->guard, true);
  // These read a predicate as a guard does.
  const Opcode opcode = opcode_of(*consumer.instruction);
  const bool votes = opcode == Opcode::kVote || opcode == Opcode::kBarrier;
  for (const Operand& source : consumer.instruction->sources)
    consider(source, votes && source.kind == Operand::Kind::kPredicate);
}

}  // namespace

std::string_view Decoded::text() const {
  if (text_.empty()) text_ = disassemble(*instruction, *kernel);
  return text_;
}

const Decoded* Decoder::decode(const std::shared_ptr<const Kernel>& kernel) {
  std::vector<Decoded>& program = programs_[kernel];
  if (!program.empty()) return program.data();
  program.resize(kernel->code.size());
  for (std::uint32_t pc = 0; pc < program.size(); ++pc) {
    const Instruction& instruction = kernel->code[pc];
    Decoded& decoded = program[pc];
    decoded.instruction = &instruction;
    decoded.kernel = kernel.get();
    decoded.pc = pc;
    decoded.route = route_of(instruction);
    decoded.holds = hold_of(instruction.action);
    decoded.result_stall = result_stall_of(instruction);
    // Each scheduler has its own memory queue, so a warp's accesses must have left it before another
    // warp is told that they have been made.
    decoded.after_late_reads = instruction.action == Action::kBarrier;
    decoded.row_words = std::max<unsigned>(1, divide_up(kernel->rows(), 64));
    assign_pipes(decoded, config_);
    mark_operands(decoded);
    decoded.issue_cycles = issue_cycles_of(decoded, pc == 0 ? nullptr : &program[pc - 1], config_.registers);
    find_forwarding_delay(decoded, config_.issue);
  }
  return program.data();
}

}  // namespace heddle
