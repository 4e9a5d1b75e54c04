#include "systemc/sm/memory_port.h"

#include <algorithm>

namespace heddle {
namespace {

bool is_copy(const Operation& operation) {
  return operation.instruction().access.kind == AccessKind::kCopyAsync;
}

}  // namespace

void MemoryPort::tick() {
  for (const WarpStart& start : start_i.read()) {
    if (!warps_) warps_ = std::make_unique<std::array<Warp, kMaxWarps>>();
    const Launch& launch = *start.identity.launch;
    const std::uint64_t slot_on_chip = std::uint64_t{context().index} * config().max_warps + start.warp();
    (*warps_)[start.warp()] = {
        .identity = start.identity,
        .local_base = launch.local_address + slot_on_chip * launch.local_bytes_per_warp(),
        .shared_base = start.shared_base};
  }
  for (const LsuEvent& event : event_i.read()) note(event);
  for (const LsuResult& result : result_i.read()) gather(result);
  if (const FenceToken* token = fenced_i.peek()) {
    finish((*warps_)[token->tag].held, config().memory_queue.fence_cycles);
    fenced_i.pop();
  }
  if (const Operation* operation = operation_i.peek(); operation != nullptr && accept(*operation))
    operation_i.pop();
  if (fencing_ != 0 && fence_o.ready()) {
    fence_o.push({static_cast<std::uint16_t>(std::countr_zero(fencing_))});
    fencing_ &= fencing_ - 1;
    if (fencing_ != 0) stay_awake();
  }

  WarpMask resumed = 0;
  for (unsigned count = 0; count < kResultsPerCycle && finished_.has_due(now()); ++count) {
    const Operation operation = finished_.pop();
    if (operation.decoded->holds != Stall::kNone) resumed |= bit(operation.warp);
    result_o.send(operation);
  }
  if (resumed != 0) resume_o.send({resumed});
  wake_by(finished_.next_due());
}

bool MemoryPort::look_ahead() const {
  if (const Operation* operation = operation_i.coming()) prefetch((*warps_)[operation->warp]);
  bool results = false;
  for (const LsuResult& result : result_i.coming()) {
    if (result.tag < tags_.size()) prefetch(tags_[result.tag]);
    results |= !result.done;
  }
  return results;
}

void MemoryPort::look_further() const {
  for (const LsuResult& result : result_i.coming()) {
    if (result.tag >= tags_.size() || tags_[result.tag].operation.data == nullptr) continue;
    for (unsigned row : SetBits(result.rows)) prefetch(tags_[result.tag].operation.data->results[row]);
  }
}

// After a refusal, the queue that was full or the result that frees a tag wakes the block.
bool MemoryPort::accept(const Operation& operation) {
  const Instruction& instruction = operation.instruction();
  switch (instruction.action) {
    case Action::kMemory:
      return instruction.access.space == Space::kConstant ? send_constant_load(operation)
                                                          : send_access(operation);
    case Action::kCompute:
    case Action::kTexture: {
      Fifo<Operation>::Out& unit_o = instruction.action == Action::kCompute ? shuffle_o : texture_o;
      if (!unit_o.ready()) return false;
      unit_o.push(operation);
      return true;
    }
    case Action::kCommitCopies:
      (*warps_)[operation.warp].committed_groups += operation.lanes != 0;
      finish(operation, 0);
      return true;
    default:
      hold(operation);
      return true;
  }
}

bool MemoryPort::send_access(const Operation& operation) {
  if ((free_tags_.empty() && tags_.size() == kLsuTags) || !request_o.ready()) return false;
  if (free_tags_.empty()) {
    free_tags_.push_back(tags_.size());
    tags_.emplace_back();
  }
  const Instruction& instruction = operation.instruction();
  const Warp& warp = (*warps_)[operation.warp];
  LsuRequest& request = request_o.push();
  request.tag = free_tags_.back();
  request.access = instruction.access;
  request.lanes = operation.lanes;
  request.shared_base = warp.shared_base;
  request.local_base = warp.local_base;
  request.warp = &warp.identity;
  request.pc = operation.decoded->pc;
  if (operation.data != nullptr) {
    check(operation, request.addresses);
    const unsigned first = instruction.access.address_words();
    for (unsigned row = 0; row < kLsuRows && first + row < instruction.sources.size(); ++row) {
      request.data[row] = operation.data->sources[first + row];
    }
    if (is_copy(operation)) {
      for (std::uint32_t& address : request.data[0]) address += instruction.access.shared_offset;
    }
  }
  notify(&SmObserver::accessed, operation, request.addresses);
  if (operation.data != nullptr) lane_store().give_back(operation.data);

  free_tags_.pop_back();
  InFlight& entry = tags_[request.tag] = {.operation = operation, .copy_group = warp.committed_groups};
  entry.operation.data = nullptr;
  return true;
}

bool MemoryPort::send_constant_load(const Operation& operation) {
  if (!constant_o.ready()) return false;
  if (operation.data != nullptr) {
    LaneAddresses addresses;
    check(operation, addresses);
    notify(&SmObserver::accessed, operation, addresses);
  }
  constant_o.push(operation);
  return true;
}

void MemoryPort::check(const Operation& operation, LaneAddresses& addresses) const {
  const Row* sources = operation.data->sources.data();
  form_addresses(operation.instruction().access, sources, addresses);
  if (const auto fault =
          check_access(operation.instruction(), operation.decoded->pc, sources, addresses, operation.lanes,
                       (*warps_)[operation.warp].identity, context().memory)) {
    raise(*fault);
  }
}

// The banks serve a wavefront in each cycle, but one warp gets only every other cycle. The LSU has served
// this access in one burst, so its result waits for the rest of that time.
void MemoryPort::note(const LsuEvent& event) {
  InFlight& entry = tags_.at(event.tag);
  if (entry.operation.decoded == nullptr)
    throw MismatchError("the LSU sent an event for a tag that is not in use");
  notify(&SmObserver::served, entry.operation, event.sectors(), event.wavefronts);
  if (event.conflicts != 0) notify(&SmObserver::replayed, entry.operation, event.conflicts);
  if (event.misaligned != 0) {
    raise({.kind = FaultKind::kMisaligned,
           .warp = (*warps_)[entry.operation.warp].identity,
           .lane = static_cast<std::uint32_t>(std::countr_zero(event.misaligned)),
           .pc = entry.operation.decoded->pc});
  }
  if ((event.spaces & LsuEvent::kShared) == 0) return;
  const unsigned wavefronts = std::max<unsigned>(event.wavefronts, 1);
  Cycle& done = (*warps_)[entry.operation.warp].wavefronts_done;
  done = std::max(done + 2 * wavefronts, now() + wavefronts);
  if (!entry.operation.instruction().results.empty()) {
    entry.return_cycles = config().memory_queue.shared_return_cycles + (done - now());
  }
}

void MemoryPort::gather(const LsuResult& result) {
  InFlight& entry = tags_.at(result.tag);
  Operation& operation = entry.operation;
  if (operation.decoded == nullptr) throw MismatchError("the LSU sent a result for a tag that is not in use");
  if (result.rows != 0 && result.lanes != 0) {
    if (operation.data == nullptr) operation.data = lane_store().take();
    for (unsigned row : SetBits(result.rows))
      merge_lanes(result.data[row], result.lanes, operation.data->results[row]);
  }
  if (!result.done) return;
  finished_.push(now() + entry.return_cycles, operation);
  if (entry.awaited && --(*warps_)[operation.warp].awaited == 0) end_wait(operation.warp);
  entry = {};
  free_tags_.push_back(result.tag);
}

void MemoryPort::hold(const Operation& operation) {
  if (operation.lanes == 0) return finish(operation, 0);
  Warp& warp = (*warps_)[operation.warp];
  const Instruction& instruction = operation.instruction();
  warp.held = operation;
  for (InFlight& entry : tags_) {
    if (entry.operation.decoded == nullptr || entry.operation.warp != operation.warp) continue;
    entry.awaited =
        instruction.action == Action::kFence
            ? !is_copy(entry.operation)
            : is_copy(entry.operation) && warp.committed_groups - entry.copy_group > instruction.modifiers;
    warp.awaited += entry.awaited;
  }
  if (warp.awaited == 0) end_wait(operation.warp);
}

void MemoryPort::end_wait(unsigned slot) {
  const Operation& held = (*warps_)[slot].held;
  if (held.instruction().action != Action::kFence) return finish(held, 0);
  if (static_cast<FenceScope>(held.instruction().modifiers) == FenceScope::kBlock) {
    return finish(held, config().memory_queue.fence_cycles);
  }
  fencing_ |= bit(slot);
}

// Ends an instruction that has no values to write.
void MemoryPort::finish(Operation operation, Cycle delay) {
  if (operation.data != nullptr) lane_store().give_back(std::exchange(operation.data, nullptr));
  finished_.push(now() + delay, operation);
}

void MemoryPort::show(SignalSink& sink) const {
  operation_i.show(sink);
  sink.bits("in_flight", 16, tags_.size() - free_tags_.size());
}

}  // namespace heddle
