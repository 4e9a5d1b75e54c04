#include "testbench/tools/report/awaited_loads.h"

#include <algorithm>

#include "isa/machine/bulk_copy.h"
#include "isa/machine/modifiers.h"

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
  std::erase_if(copies_, [](const Copy& copy) { return copy.arrival != kNever; });
  for (const Operand& result : event.instruction->results) {
    if (!result.is_row()) continue;
    if (result.value >= writers_.size()) writers_.resize(result.value + 1);
    writers_[result.value] = {.pc = event.pc, .stall = stall_caused_by(*event.instruction)};
  }
}

void AwaitedLoads::operands_read(const InstructionEvent& event) {
  if (event.lanes == 0) return;
  const Instruction& instruction = *event.instruction;
  if (instruction.action == Action::kCommitCopies) ++committed_groups_;
  const bool stores_in_bulk = instruction.action == Action::kBulkCopy &&
                              decode<BulkMode>(instruction.modifiers).route == BulkRoute::kStore;
  if (stores_in_bulk ||
      (instruction.action == Action::kMemory && instruction.access.kind == AccessKind::kCopyAsync))
    copies_.push_back({.pc = event.pc, .serial = event.serial, .group = committed_groups_});
}

void AwaitedLoads::written_back(const InstructionEvent& event) {
  if (const auto copy = std::ranges::find(copies_, event.serial, &Copy::serial); copy != copies_.end())
    copy->arrival = event.cycle;
  for (const Operand& result : event.instruction->results) {
    if (result.is_row() && result.value < writers_.size() && writers_[result.value].pc == event.pc)
      writers_[result.value].arrival = event.cycle;
  }
}

std::optional<std::uint32_t> AwaitedLoads::awaited_copy(unsigned groups_left) const {
  const Copy* last = nullptr;
  for (const Copy& copy : copies_) {
    if (committed_groups_ - copy.group > groups_left && (last == nullptr || copy.arrival > last->arrival))
      last = &copy;
  }
  return last != nullptr ? std::optional(last->pc) : std::nullopt;
}

std::optional<std::uint32_t> AwaitedLoads::awaited_by(const Instruction& waiter, Stall reason,
                                                      Cycle since) const {
  if (reason == Stall::kFence && waiter.action == Action::kWaitCopies) return awaited_copy(waiter.modifiers);
  if (reason != Stall::kLongMemory && reason != Stall::kShortMemory) return std::nullopt;
  const Writer* last = nullptr;
  const auto consider = [&](const Operand& operand) {
    if (!operand.is_row() || operand.value >= writers_.size()) return;
    const Writer& writer = writers_[operand.value];
    if (writer.stall != reason || writer.arrival < since) return;
    if (last == nullptr || writer.arrival > last->arrival) last = &writer;
  };
  consider(waiter.guard);
  for (const Operand& source : waiter.sources) consider(source);
  for (const Operand& result : waiter.results) consider(result);
  return last != nullptr ? std::optional(last->pc) : std::nullopt;
}

}  // namespace heddle
