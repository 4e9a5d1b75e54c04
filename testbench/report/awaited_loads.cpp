#include "testbench/report/awaited_loads.h"

namespace heddle {
namespace {

Stall stall_caused_by(const Instruction& instruction) {
  switch (instruction.unit) {
    case Unit::kTexture:
      return Stall::kLongMemory;
    case Unit::kMemory:
      return instruction.access.space == Space::kShared ? Stall::kShortMemory : Stall::kLongMemory;
    case Unit::kConstant:
    case Unit::kShuffle:
      return Stall::kShortMemory;
    default:
      return Stall::kNone;
  }
}

}  // namespace

void AwaitedLoads::issued(const InstructionEvent& event) {
  for (const Operand& result : event.instruction->results) {
    if (!result.is_row()) continue;
    if (result.value >= writers_.size()) writers_.resize(result.value + 1);
    writers_[result.value] = {.pc = event.pc, .stall = stall_caused_by(*event.instruction)};
  }
}

void AwaitedLoads::written_back(const InstructionEvent& event) {
  for (const Operand& result : event.instruction->results) {
    if (result.is_row() && result.value < writers_.size() && writers_[result.value].pc == event.pc)
      writers_[result.value].arrival = event.cycle;
  }
}

std::optional<std::uint32_t> AwaitedLoads::awaited_by(const Instruction& waiter, Stall reason) const {
  const Writer* last = nullptr;
  const auto consider = [&](const Operand& operand) {
    if (!operand.is_row() || operand.value >= writers_.size()) return;
    const Writer& writer = writers_[operand.value];
    if (writer.stall == reason && (last == nullptr || writer.arrival > last->arrival)) last = &writer;
  };
  consider(waiter.guard);
  for (const Operand& source : waiter.sources) consider(source);
  for (const Operand& result : waiter.results) consider(result);
  return last != nullptr ? std::optional(last->pc) : std::nullopt;
}

}  // namespace heddle
