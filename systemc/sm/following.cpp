// Block::follow for the blocks that the monitor, the counters and the driver depend on.

#include <algorithm>

#include "isa/machine/address_range.h"
#include "systemc/sm/barrier_unit.h"
#include "systemc/sm/block_manager.h"
#include "systemc/sm/fetch.h"
#include "systemc/sm/issue.h"
#include "systemc/sm/memory_port.h"
#include "systemc/sm/register_file.h"
#include "systemc/sm/sync_stack.h"

namespace heddle {

void BlockManager::follow() {
  if (const BlockStart* block = taken(start_i); block != nullptr && !names_only_launch(block->kind))
    followed_[block->block_slot] = *block;
  for (const Warps& drained : drained_i.read()) {
    require((drained.warps & ~resident_) == 0, "drained_i", "this warp slot holds no warp");
    retire(drained.warps);
  }
  ended_ = 0;
  for (const WarpStart& start : warp_o.sent()) {
    const BlockStart& block = followed_[start.block_slot];
    require((block.warp_slots & ~resident_ & bit(start.warp)) != 0 && start.kernel == block.kernel, "warp_o",
            "no block that came on start_i has this kernel, this block slot and this free warp slot");
    block_warps_[start.block_slot] |= bit(start.warp);
    monitor().warp_started(now(), start);
    set_resident(resident_ | bit(start.warp), blocks_ | bit(start.block_slot));
  }
  if (const BlockEnd* end = end_o.pushed()) {
    require(end->fault.cause != FaultCause::kNone || end->triggered || (blocks_ & bit(end->block_slot)) == 0,
            "end_o", "a warp of this block has not drained");
  }
}

void Fetch::follow() {
  for (const WarpStart& start : start_i.read()) warps_.use(start.warp).active = start.lanes;
  for (const Redirect& redirect : redirect_i.read()) warps_.use(redirect.warp).active = redirect.active;
  for (const LightFetchGroup& group : fetched_o.sent()) warps_.use(group.warp).active = group.active;
}

// The design picks the warps. All else is counted as if the model had picked them.
void Issue::follow() {
  check_inputs();
  for (unsigned slot : SetBits(read_inputs())) note_change(slot);
  for (unsigned index = 0; index < schedulers(); ++index) count_stall(schedulers_[index]);
  for (const LightIssued& issued : issued_o.sent()) {
    const Warp& warp = warps_.peek(issued.warp);
    require(warp.ready != 0, "issued_o", "the scoreboard has not marked this warp's instruction as ready");
    require(warp.pc == issued.pc, "issued_o", "pc is not that of the warp's next instruction");
    Scheduler& scheduler = schedulers_[scheduler_of(issued.warp)];
    require(warp.buffer.front().pipes[0] != kQueuePipe || scheduler.queue_room != 0, "issued_o",
            "the memory queue of this warp's scheduler is full");
    notify(&SmObserver::issued, without_operands(issued));
    advance(scheduler, issued.warp);
    scheduler.last = issued.warp;
    issue_cycles_ += std::exchange(scheduler.counted_to, now() + 1) != now() + 1;
    last_issue_ = now();
  }
  credits_ = 0;
  wake_by(delayed_.next_due());
  if (monitor().observed() && monitor().stalls_observed()) tell_observers();
}

void RegisterFile::follow() {
  for (const LightResult& result : write_i.read()) notify(&SmObserver::written_back, result);
  for (const WarpStart& start : start_i.read()) launches_[start.warp] = start.kernel.launch;
  for (const LightIssued& issued : issued_i.read())
    count(issued, issued.decoded->in_place ? issued.lanes : 0);
  const auto passed_guard = [this](const auto& instruction) {
    by_launch_[launches_[instruction.warp]].enabled_threads += count_ones(instruction.lanes);
    enabled_lanes_ += count_ones(instruction.lanes);
  };
  for (const LightIssued& queued : queue_o.sent()) passed_guard(queued);
  for (const auto* port : units_o_) {
    if (port == nullptr) continue;
    for (const LightOperation& operation : port->sent()) {
      passed_guard(operation);
      notify(&SmObserver::operands_read, operation);
    }
  }
  if (const LightOperation* late = late_o.pushed()) notify(&SmObserver::operands_read, *late);
}

// Only the design can read the contexts that it saves, so the paths of a preempted warp are kept here too.
void SyncStack::follow() {
  for (const WarpStart& start : start_i.read()) {
    PathTable& paths = tables_.use(start.warp);
    const std::pair owner(start.kernel.launch, start.warp);
    if (start.kind == StartKind::kSave && paths.live() != 0) followed_[owner] = paths;
    paths.start(start.lanes, config().divergence);
    used_ |= bit(start.warp);
    if (start.kind != StartKind::kResume) continue;
    if (const auto saved = followed_.extract(owner)) paths = saved.mapped();
  }
  for (const WarpStep& step : step_i.read()) {
    require((used_ & bit(step.warp)) != 0, "step_i", "this warp has had no start since the last reset");
    apply(step);
  }
  for (const Redirect& redirect : redirect_o.sent()) {
    require(redirect.active == 0 ||
                (!redirect.exited && monitor().within_code(redirect.warp, redirect.pc) == redirect.pc),
            "redirect_o", "it sends lanes outside the kernel, or on after their exit");
  }
}

void BarrierUnit::follow() {
  for (WarpStart item : start_i.read()) {
    item.kind = StartKind::kFresh;  // so that nothing is saved
    start(item);
  }
  started_.note(start_i.read());
  started_.require_each(request_i);
  started_.require_each(arrived_i);
  started_.require_each(exited_i);
  for (const BarrierRequest& request : request_i.read()) gather(request);
  for (const Warps& arrived : arrived_i.read()) {
    for (unsigned slot : SetBits(arrived.warps)) arrive(slot);
  }
  for (const Warps& exited : exited_i.read()) leave(exited.warps);
  for (const Warps& resumed : resume_o.sent()) waiting_ &= ~resumed.warps;
  while (releases_.size() != 0) releases_.pop();
}

// Requests are taken to leave in the order of their instructions, but for those of the other units.
void MemoryPort::follow() {
  for (const WarpStart& item : start_i.read()) start(item);
  if (const LightOperation* operation = taken(operation_i);
      operation != nullptr && operation->instruction().action == Action::kMemory) {
    const Access& access = operation->instruction().access;
    LaneAddresses addresses{};
    if (operation->data != nullptr) {
      LaneData data = *operation->data;
      LightOperation plain = *operation;
      plain.data = &data;
      prepare(plain);
      form_addresses(access, data.sources.data(), addresses);
      monitor().check_access(now(), plain, addresses);
    }
    notify(&SmObserver::accessed, *operation, addresses);
    if (access.space != Space::kConstant) followed_.emplace_back(*operation).data = nullptr;
  }
  for (auto& port : bank_i) {
    if (const LsuRequest* request = taken(port)) staged_.push_back(*request);
  }
  for (const LsuEvent& event : event_i.read()) {
    require(event.tag < tags_.size() && tags_[event.tag].in_use(), "event_i", "this tag is not in use");
    if (tags_[event.tag].client == kNoClient) tell_observers(event);
  }
  if (const LsuRequest* request = request_o.pushed()) {
    tags_.resize(std::max<std::size_t>(tags_.size(), request->tag + 1));
    tags_[request->tag] = {};
    const auto lent = std::ranges::find_if(staged_, [&](const LsuRequest& asked) {
      bool same =
          asked.kind == request->kind && asked.space == request->space && asked.lanes == request->lanes;
      for (unsigned lane : SetBits(asked.lanes)) same &= asked.addresses[lane] == request->addresses[lane];
      return same;
    });
    if (lent != staged_.end()) {
      tags_[request->tag].client = kTma;
      monitor().tagged_by_unit(request->tag);
      staged_.erase(lent);
      return;
    }
    require(!followed_.empty(), "request_o", "no instruction asks for this access");
    const LightOperation& operation = tags_[request->tag].operation = followed_.front();
    monitor().tagged(request->tag, operation, warps_.peek(operation.warp).launch);
    followed_.erase(followed_.begin());
  }
}

}  // namespace heddle
