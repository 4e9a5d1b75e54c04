#pragma once

#include <cstdint>
#include <optional>

#include "heddle/pipeline_messages.h"
#include "isa/machine/kernel.h"
#include "systemc/config/sm_config.h"

namespace heddle {

static_assert(kOperandRows == kMaxSources && kResultRows == kMaxResults);

// How many instructions back a forwarding delay can reach.
inline constexpr unsigned kForwardingWindow = 16;

// An instruction's control bits on a GPU with the classic scoreboard. See MicroOp for the fields of the same
// names. A GPU with dependency counters has ControlBits there.
struct SchedulingHints {
  static constexpr unsigned kMostIssueCycles = 16, kMostForwardCycles = 4095;

  unsigned issue_cycles = 1, forward_distance = 0, forward_cycles = 0;

  std::uint32_t control() const { return (issue_cycles - 1) | forward_distance << 4 | forward_cycles << 9; }
  static SchedulingHints from(std::uint32_t control) {
    return {(control & 15) + 1, std::min(control >> 4 & 31, kForwardingWindow), control >> 9};
  }
};

RegisterWindow window_of(const Kernel& kernel);

// Nothing for an illegal word.
std::optional<Instruction> instruction_of(const MachineWord& word, const RegisterWindow& window);

// The reason for which fetch stops after an instruction, or kNone.
Stall hold_of(Action action);

// With sm.barrier.defers, whether a warp that waits at a barrier may still issue it.
bool passes_barrier(const Instruction& instruction);
// Whether it is a call, a return or a branch with its target in a register, or a warp sync with its mask in
// one.
bool is_indirect(const Instruction& instruction);
// The stall count of a wide multiplication runs from its last pass, which begins so many cycles after it
// issues.
unsigned cycles_before_stall(const Instruction& instruction, const SmConfig& config);

// The byte offsets of the words of the constant bank that an instruction reads, in the order of
// ConstantWords.
InlineVector<std::uint32_t, 2> constant_offsets(const Instruction& instruction);

// The logic of the decode stage: all of a micro-operation but its word.
MicroOp micro_op_of(const Instruction& instruction, const RegisterWindow& window, const SmConfig& config);

// A unit's latency is that to its own pipe. Some others read their operands later, and ptxas lets those issue
// sooner. So a result that only a stall count protects leaves its unit after this many of the `unit_cycles`.
std::uint16_t cycles_until_result(const Instruction& instruction, const MicroOp& op, const SmConfig& config);

// Which of the reuse cache's slots a, b and c serves a source. The words of a pair or a fragment share one.
unsigned operand_slot(const Instruction& instruction, unsigned source);

// For how long an instruction holds its scheduler, on a GPU with the classic scoreboard. `cached` has a bit
// for each source that needs no bank.
unsigned issue_cycles_of(const Instruction& instruction, const MicroOp& op, unsigned cached,
                         const RegisterFileConfig& registers);

Route route_of(const Instruction& instruction);

}  // namespace heddle
