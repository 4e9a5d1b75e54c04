#include "systemc/sm/sm_monitor.h"

#include <algorithm>

#include "isa/machine/address_range.h"
#include "isa/machine/texture.h"

namespace heddle {

void SmMonitor::warp_started(Cycle cycle, const WarpStart& start) {
  if (host_ == nullptr) return;
  live_ |= bit(start.warp);
  const auto [x, y, z] = start.block_index;
  warps_[start.warp] = {&host_->launches.find(start.kernel), {x, y, z}, start.warp_in_block, start.warp, sm_};
  odd_shared_ = (odd_shared_ & ~bit(start.warp)) | WarpMask{start.kernel.shared_bytes % kSharedGranule != 0}
                                                       << start.warp;
  for (SmObserver* observer : *observers_) observer->warp_started(cycle, warps_[start.warp]);
}

void SmMonitor::warps_finished(Cycle cycle, WarpMask warps) {
  live_ &= ~warps;
  for (SmObserver* observer : *observers_) {
    for (unsigned warp : SetBits(warps)) observer->warp_finished(cycle, sm_, warp);
  }
}

void SmMonitor::stalled(Cycle cycle, unsigned warp, std::uint32_t pc, Stall reason) const {
  if (reason != Stall::kIdle) pc = within_code(warp, pc);
  for (SmObserver* observer : *observers_) observer->stalled(cycle, sm_, warp, pc, reason);
}

void SmMonitor::branched(Cycle cycle, unsigned warp, std::uint32_t pc, const PathTable& paths) const {
  for (SmObserver* observer : *observers_) observer->branched(cycle, sm_, warp, within_code(warp, pc), paths);
}

std::uint32_t SmMonitor::within_code(unsigned warp, std::uint32_t pc) const {
  if (host_ == nullptr) return pc;
  return std::min<std::uint32_t>(pc, warps_[warp].launch->kernel->code.size() - 1);
}

InstructionEvent SmMonitor::event_of(Cycle cycle, const LightOperation& operation) const {
  const std::vector<Instruction>& code = warps_[operation.warp].launch->kernel->code;
  const LaneData* data = operation.data;
  return {cycle,
          sm_,
          operation.warp,
          operation.serial,
          operation.pc,
          operation.pc < code.size() ? &code[operation.pc] : nullptr,
          operation.lanes,
          data != nullptr ? data->sources.data() : nullptr,
          data != nullptr ? data->results.data() : nullptr};
}

void SmMonitor::check_buffers(Cycle cycle, const LightOperation& operation,
                              const LaneAddresses& addresses) const {
  const WarpIdentity& warp = warps_[operation.warp];
  if (auto fault = heddle::check_access(operation.instruction(), within_code(operation.warp, operation.pc),
                                        operation.data->sources.data(), addresses, operation.lanes, warp,
                                        host_->memory)) {
    fault->cycle = cycle;
    throw ThreadFault(heddle::explain(*fault, host_->memory), *fault);
  }
}

void SmMonitor::check_texture(const LightOperation& operation, unsigned lane, std::uint64_t handle,
                              const TextureDescriptor* descriptor) const {
  if (host_ == nullptr) return;
  if (descriptor != nullptr ? descriptor->valid(host_->memory) : plausible_texture(handle, host_->memory))
    return;
  const Fault fault{.kind = FaultKind::kOutOfBounds,
                    .warp = warps_[operation.warp],
                    .lane = lane,
                    .pc = within_code(operation.warp, operation.pc),
                    .address = handle};
  throw ThreadFault(bad_texture(fault.warp, lane, fault.pc, handle), fault);
}

void SmMonitor::check_copy(const LightOperation& operation, unsigned lane, const BulkCopy& copy,
                           const TensorMapBytes* map, const CopyPlan* plan) const {
  if (host_ == nullptr) return;
  const WarpIdentity& warp = warps_[operation.warp];
  const std::uint32_t pc = within_code(operation.warp, operation.pc);
  if (plan == nullptr) return check_tensor_map_address(copy, warp, lane, pc, host_->memory);
  heddle::check_copy(copy, *map, *plan, warp, lane, pc, host_->memory);
}

ThreadFault SmMonitor::explain(const FaultReport& report) const {
  Fault fault{.warp = warps_[report.warp],
              .lane = report.lane,
              .pc = within_code(report.warp, report.pc),
              .space = report.space,
              .address = report.address,
              .cycle = report.cycle};
  switch (report.cause) {
    case FaultCause::kNone:
    case FaultCause::kIllegalInstruction:
      fault.kind = FaultKind::kIllegalInstruction;
      fault.address = fault.warp.launch->code_address + std::uint64_t{report.pc} * kInstructionBytes;
      break;
    case FaultCause::kOutOfBounds:
      fault.kind = FaultKind::kOutOfBounds;
      break;
    case FaultCause::kMisaligned:
      fault.kind = FaultKind::kMisaligned;
      break;
    case FaultCause::kBadSpace:
      fault.kind = FaultKind::kBadSpace;
      break;
    case FaultCause::kBadJump:
      fault.kind = FaultKind::kBadJump;
      break;
    case FaultCause::kBadBarrier:
      fault.kind = FaultKind::kBadBarrier;
      fault.address = report.operands[0];
      fault.barrier_threads = report.operands[1];
      break;
    case FaultCause::kTrap:
      describe_trap(static_cast<TrapCause>(report.address), report.operands, fault);
      break;
  }
  return {heddle::explain(fault, host_->memory), fault};
}

}  // namespace heddle
