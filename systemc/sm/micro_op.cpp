#include "systemc/sm/micro_op.h"

#include <algorithm>

#include "isa/machine/control_bits.h"
#include "isa/machine/encoding.h"
#include "isa/machine/instruction_table.h"
#include "isa/machine/operands.h"
#include "isa/support/bits.h"
#include "systemc/sm/pipeline.h"

namespace heddle {
namespace {

ResultKind result_kind_of(const Instruction& instruction) {
  using enum ResultKind;
  if (instruction.action == Action::kTexture) return kLongMemory;
  if (instruction.action == Action::kMemory) {
    const Space space = instruction.access.space;
    return space == Space::kShared || space == Space::kConstant ? kShortMemory : kLongMemory;
  }
  if (instruction.action == Action::kMbarrier) return kShortMemory;
  const bool exchanges = instruction.unit == Unit::kShuffle || instruction.unit == Unit::kConstant;
  return exchanges ? kShortMemory : kArithmetic;
}

// The clocks have a quick path of their own, unlike the other special registers.
bool reads_clock(const Instruction& instruction) {
  return instruction.unit == Unit::kSystem && instruction.sources[0].kind == Operand::Kind::kSpecial &&
         is_clock(static_cast<SpecialRegister>(instruction.sources[0].value));
}

// 0 for an instruction of the pipe "control".
unsigned special_control_interval(const Instruction& instruction, const SmConfig& config) {
  using enum Action;
  const Action action = instruction.action;
  if (action == kYield || is_indirect(instruction)) return config.indirect_interval;
  return action == kPush || action == kPop || action == kConverge ? config.converge_interval : 0;
}

void assign_pipes(MicroOp& op, const Instruction& instruction, const SmConfig& config) {
  if (op.route == Route::kMemoryQueue) {
    const auto registers = std::ranges::count_if(instruction.sources, [&](const Operand& source) {
      return source.kind == Operand::Kind::kRegister && source.value < op.window.registers;
    });
    op.pipes.fill(Pipe::kMemoryQueue);
    op.pipe_cycles = config.memory_queue.interval * std::max<unsigned>(registers, 2) / 2;
    return;
  }
  if (instruction.action != Action::kCompute) {
    const unsigned interval = special_control_interval(instruction, config);
    op.pipes.fill(interval != 0 ? Pipe::kOther : Pipe::kControl);
    op.pipe_cycles = interval != 0 ? interval : config.control_interval;
    return;
  }

  op.pipes.fill(Pipe::kOther);
  std::uint32_t latency = config.constant_cache.latency, interval = config.constant_cache.interval;
  if (const UnitConfig* unit =
          config.lanes_of(reads_clock(instruction) ? Unit::kInteger : instruction.unit)) {
    op.pipes = {unit->pipes.front(), unit->pipes.back()};
    latency = unit->latency;
    interval = unit->interval();
    const Operand& result = instruction.results[0];
    if (unit == &config.system && result.kind == Operand::Kind::kRegister &&
        result.value >= op.window.registers)
      latency += config.uniform_system_cycles;
  } else if (instruction.unit == Unit::kTensor) {
    op.pipes.fill(Pipe::kTensor);
    latency = config.tensor.latency;
    const auto mode = decode<MatrixMode>(instruction.modifiers);
    interval = mode.sparse && mode.a_words() == 4 ? config.tensor.sparse_interval : config.tensor.interval;
  }
  if (config.sfu_multiplies && opcode_of(instruction) == Opcode::kFmul) op.pipes[1] = Pipe::kSpecial;
  op.pipe_cycles = instruction.passes * interval;
  op.unit_cycles = own_stages(latency + (instruction.passes - 1) * interval, kArithmeticLoop);
}

Dependences dependences_of(const Instruction& instruction, const RegisterWindow& window, Route route,
                           const SmConfig& config) {
  const auto row_of = [](const Operand& operand) -> std::uint16_t {
    return operand.is_row() ? operand.value : kNoRow;
  };
  // Each scheduler has its own memory queue, so a warp's accesses must have left it before a barrier tells
  // another warp that they have been made. A barrier that defers waits for that in the register file.
  Dependences rows{.guard = row_of(instruction.guard),
                   .kind = result_kind_of(instruction),
                   .reads_late = route == Route::kMemoryQueue,
                   .has_result = route != Route::kBranchUnit,
                   .after_late_reads = instruction.action == Action::kBarrier && !config.barrier.defers};
  const std::span sources(instruction.sources.begin(),
                          std::min<std::size_t>(instruction.sources.size(), kSourceRows));
  std::ranges::transform(sources, rows.sources.begin(), row_of);
  // A sparse product's metadata takes the place of an addend that is also a result, or else of the guard.
  if (instruction.sources.size() > kSourceRows)
    (instruction.guard.is_row() ? rows.sources.back() : rows.guard) = row_of(instruction.sources.back());
  std::ranges::transform(instruction.results, rows.results.begin(), row_of);
  // A set has too many members to be results, so it waits for them as sources either way.
  auto* next_source = rows.sources.begin() + sources.size();
  for (const Operand& first : {instruction.sources[0], instruction.results[0]}) {
    if (first.kind == Operand::Kind::kPredicateSet)
      for_each_row(first, window.registers, [&](std::uint32_t row) { *next_source++ = row; });
  }
  if (opcode_of(instruction) == Opcode::kR2p) rows.results[0] = kPredicateSets + instruction.results[0].value;
  return rows;
}

void take_hints(MicroOp& op, const SchedulingHints& hints) {
  op.issue_cycles = hints.issue_cycles;
  op.forward_distance = hints.forward_distance;
  op.forward_cycles = hints.forward_cycles;
}

// A register that an earlier source names too is read only once.
bool takes_bank_read(const Instruction& instruction, unsigned source, const RegisterWindow& window) {
  const auto& sources = instruction.sources;
  const auto same_register = [&](const Operand& other) {
    return other.kind == Operand::Kind::kRegister && other.value == sources[source].value;
  };
  return same_register(sources[source]) && sources[source].value < window.registers &&
         std::none_of(sources.begin(), &sources[source], same_register);
}

// An operand that lies in more than two banks is counted as if the rest were in its second.
void note_bank_reads(MicroOp& op, const Instruction& instruction, unsigned banks) {
  constexpr unsigned kMostRegisters = 3;
  for (unsigned source = 0; source < instruction.sources.size(); ++source) {
    if (!takes_bank_read(instruction, source, op.window)) continue;
    const auto number = static_cast<std::uint8_t>(instruction.sources[source].value);
    const auto bank = static_cast<std::uint8_t>(number % banks);
    const unsigned first = 2 * operand_slot(instruction, source);
    BankRead& read = op.reads[first + (op.reads[first].count != 0 && op.reads[first].bank != bank)];
    if (read.count == 0) read = {.bank = bank, .first = number};
    read.count += read.count < kMostRegisters;
  }
}

void take_control_bits(MicroOp& op, const Instruction& instruction, const SmConfig& config) {
  static_assert(ControlBits::kCounters == kDependencyCounters);
  const ControlBits bits = ControlBits::from(instruction.control);
  const auto raises = [](bool can, unsigned counter) -> std::uint8_t {
    return can && counter < kDependencyCounters ? bit(counter) : 0;
  };
  op.counters = {.waits = static_cast<std::uint8_t>(bits.waits),
                 .write = raises(op.rows.has_result, bits.write_counter),
                 .read = raises(op.rows.reads_late, bits.read_counter)};
  op.stall_cycles =
      std::min(std::max(bits.stall, bits.yields ? 2U : 0U) + cycles_before_stall(instruction, config),
               ControlBits::kLongestStall);
  op.yields = bits.yields;
  op.reuse = bits.yields ? 0 : bits.reuse & low_bits(kOperandSlots);
  if (op.route <= Route::kTensor) note_bank_reads(op, instruction, config.registers.banks);
}

}  // namespace

RegisterWindow window_of(const Kernel& kernel) {
  return {static_cast<std::uint16_t>(kernel.registers), static_cast<std::uint16_t>(kernel.predicates),
          static_cast<std::uint16_t>(kernel.uniform_registers)};
}

std::optional<Instruction> instruction_of(const MachineWord& word, const RegisterWindow& window) {
  return decode_instruction({word[0], word[1]},
                            {window.registers, window.predicates, window.uniform_registers});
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
    case Action::kMbarrier:
    case Action::kBulkCopy:
    case Action::kStoreAsync:
    case Action::kClusterArrive:
    case Action::kClusterWait:
    case Action::kTriggerGrids:
    case Action::kAwaitGrids:
      return Route::kMemoryQueue;
    case Action::kWarpgroup:
      return Route::kWarpgroup;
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

Stall hold_of(Action action) {
  switch (action) {
    case Action::kBarrier:
      return Stall::kBarrier;
    case Action::kFence:
    case Action::kWaitCopies:
      return Stall::kFence;
    case Action::kSleep:
      return Stall::kSleep;
    case Action::kWarpgroup:
      return Stall::kWarpgroup;
    case Action::kClusterWait:
    case Action::kAwaitGrids:
      return Stall::kCluster;
    case Action::kTrap:
      return Stall::kBranch;
    default:
      return redirects(action) ? Stall::kBranch : Stall::kNone;
  }
}

bool passes_barrier(const Instruction& instruction) {
  return instruction.action == Action::kCompute && instruction.unit <= Unit::kTensor;
}

bool is_indirect(const Instruction& instruction) {
  using enum Action;
  const Action action = instruction.action;
  const bool has_source =
      (action >= kBranchIndirect && action <= kReturn) || action == kWarpSync || action == kCollectiveSync;
  return has_source && instruction.sources[0].is_row();
}

unsigned cycles_before_stall(const Instruction& instruction, const SmConfig& config) {
  if (instruction.unit != Unit::kMultiply) return 0;
  return std::min((instruction.passes - 1U) * config.multiply.interval(), ControlBits::kLongestStall / 2);
}

InlineVector<std::uint32_t, 2> constant_offsets(const Instruction& instruction) {
  static_assert(kMaxConstantWords == ConstantWords().size());
  InlineVector<std::uint32_t, 2> offsets;
  for (const Operand& source : instruction.sources) {
    if (source.kind == Operand::Kind::kConstant && std::ranges::count(offsets, source.value) == 0)
      offsets.push_back(source.value);
  }
  return offsets;
}

// From the least distances in ptxas's code for the H100: 4 after FP16, 6 after FP64, and 13 after a small
// matrix product.
std::uint16_t cycles_until_result(const Instruction& instruction, const MicroOp& op, const SmConfig& config) {
  if (!config.has_counters() || op.counters.write != 0) return op.unit_cycles;
  unsigned lead = 0;
  if (instruction.unit == Unit::kFloat16) lead = config.float16.latency / 2;
  if (instruction.unit == Unit::kFloat64) lead = config.float64.latency / 4;
  if (instruction.unit == Unit::kTensor) lead = config.tensor.latency / 2;
  if (instruction.unit == Unit::kMultiply || instruction.unit == Unit::kUniform)
    lead = op.pipe_cycles - op.pipe_cycles / instruction.passes;
  return static_cast<std::uint16_t>(op.unit_cycles - std::min<unsigned>(lead, op.unit_cycles));
}

unsigned operand_slot(const Instruction& instruction, unsigned source) {
  const Opcode opcode = opcode_of(instruction);
  if (instruction.unit == Unit::kTensor) {
    const unsigned words = instruction.sources.size();
    const unsigned factors = words - std::min<unsigned>(instruction.results.size(), words);
    const unsigned b_words = std::max(factors / 3, opcode == Opcode::kDmma ? 2U : 1U);
    return source >= factors ? 2 : source + b_words >= factors ? 1 : 0;
  }
  if (instruction.unit == Unit::kFloat64) return std::min(source / 2, 2U);
  // NVIDIA names the two words of these as a and c.
  const bool splits_pair = opcode == Opcode::kShf || opcode == Opcode::kPrmt || opcode == Opcode::kLeaHi;
  return splits_pair && source != 0 && source < 3 ? 3 - source : std::min(source, 2U);
}

// A conflict costs issue cycles only as far as it outlasts the wait for the pipe.
unsigned issue_cycles_of(const Instruction& instruction, const MicroOp& op, unsigned cached,
                         const RegisterFileConfig& registers) {
  if (op.route > Route::kTensor) return 1;
  const auto& sources = instruction.sources;
  std::array<unsigned, 16> reads{};
  for (unsigned source = 0; source < sources.size(); ++source) {
    if ((cached & bit(source)) == 0 && takes_bank_read(instruction, source, op.window))
      ++reads[sources[source].value % registers.banks];
  }
  const unsigned bank_cycles = divide_up(std::ranges::max(reads), registers.reads_per_bank);
  const unsigned hidden = divide_up(op.pipe_cycles, op.pipes[0] == op.pipes[1] ? 1 : 2);
  return std::min(1 + std::max(bank_cycles, hidden) - hidden, SchedulingHints::kMostIssueCycles);
}

MicroOp micro_op_of(const Instruction& instruction, const RegisterWindow& window, const SmConfig& config) {
  static_assert(kControlBits == 21);
  const Route route = route_of(instruction);
  MicroOp op{.window = window,
             .rows = dependences_of(instruction, window, route, config),
             .route = route,
             .holds = hold_of(instruction.action)};
  assign_pipes(op, instruction, config);
  if (config.has_counters()) {
    take_control_bits(op, instruction, config);
  } else {
    take_hints(op, SchedulingHints::from(instruction.control));
  }
  return op;
}

}  // namespace heddle
