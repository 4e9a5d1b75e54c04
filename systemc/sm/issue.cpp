#include "systemc/sm/issue.h"

namespace heddle {

IssueState::IssueState(const SmContext& context) : settings_(context.config.issue), warps_(context, offsetof(Warp, pc)) {
  by_stall_[static_cast<unsigned>(Stall::kIdle)] = ~WarpMask{0};
  for (unsigned index = 0; index < settings_.schedulers; ++index) {
    schedulers_[index].queue_room = context.config.memory_queue.depth;
    schedulers_[index].last = index;
  }
}

[[gnu::flatten]] void Issue::tick() {
  const WarpMask changed = read_inputs();
  for (unsigned slot : SetBits(changed)) refresh(slot);
  for (unsigned index = 0; index < schedulers(); ++index) {
    if ((changed & warps_of(index)) != 0 || schedulers_[index].chance <= now()) run(index);
  }
  if (credits_ != 0) credit_o.send({std::exchange(credits_, 0)});
  if (monitor().observed() && monitor().stalls_observed()) tell_observers();
}

// Returns the warps whose state may have changed.
WarpMask Issue::read_inputs() {
  WarpMask changed = 0;
  for (const Activity& activity : activity_i.read()) {
    for (unsigned index = 0; index < schedulers(); ++index) count_stall(schedulers_[index]);
    active_ = activity.active;
  }
  for (const WarpStart& start : start_i.read()) {
    Warp& warp = warps_.use(start.warp);
    warp = {.stall = warp.stall, .when_empty = Stall::kFetch};
    picker_.started(start.warp);
    changed |= bit(start.warp);
  }
  for (const LightDecodeGroup& group : decoded_i.read()) {
    Warp& warp = warps_[group.warp];
    if (warp.buffer.empty()) {
      if (warp.pc != group.pc) warp.run = 0;
      if (warp.active != group.active) warp.active_count = count_ones(group.active);
      warp.pc = group.pc;
      warp.active = group.active;
      warp.when_empty = Stall::kFetch;
      changed |= bit(group.warp);
    }
    for (unsigned index : SetBits(unsigned{group.with_constants}))
      constants_.use(group.warp)[(group.pc + index) % kBufferDepth] = group.constants[index];
    warp.buffer.push(group);
  }
  for (const Warps& missed : missed_i.read()) {
    for (unsigned slot : SetBits(missed.warps)) {
      warps_[slot].when_empty = Stall::kFetch;
      if (warps_[slot].buffer.empty()) changed |= bit(slot);
    }
  }
  for (const ReadyWarps& ready : ready_i.read()) {
    for (unsigned slot : SetBits(ready.first)) {
      Warp& warp = warps_[slot];
      if (warp.ready == 0) changed |= bit(slot);
      warp.ready += 1 + (ready.second >> slot & 1);
    }
    const WarpMask news = (ready.short_waits ^ short_waits_) | (ready.long_waits ^ long_waits_);
    for (unsigned slot : SetBits(news & ~changed)) changed |= WarpMask{warps_[slot].ready == 0} << slot;
    short_waits_ = ready.short_waits;
    long_waits_ = ready.long_waits;
  }
  for (const Warps& exited : exited_i.read()) {
    for (unsigned slot : SetBits(exited.warps)) warps_[slot].when_empty = Stall::kIdle;
    changed |= exited.warps;
  }
  for (const Warps& dequeued : dequeued_i.read()) {
    for (unsigned slot : SetBits(dequeued.warps)) {
      Scheduler& scheduler = schedulers_[scheduler_of(slot)];
      if (scheduler.queue_room++ == 0) scheduler.chance = now();
    }
  }
  while (forwarding_.has_due(now())) {
    changed |= bit(forwarding_.front());
    forwarding_warps_ &= ~bit(forwarding_.pop());
  }
  return changed;
}

void Issue::refresh(unsigned slot) {
  Warp& warp = warps_[slot];
  const WarpMask self = bit(slot);
  Stall stall = Stall::kNone;
  if (warp.buffer.empty()) {
    stall = warp.when_empty;
  } else if (warp.ready == 0) {
    stall = (long_waits_ & self) != 0    ? Stall::kLongMemory
            : (short_waits_ & self) != 0 ? Stall::kShortMemory
                                         : Stall::kDependency;
  } else if (const Decoded& next = warp.buffer.front();
             next.forward_distance != 0 && next.forward_distance <= warp.run) {
    const std::uint16_t elapsed =
        now() - warp.issued_at[(warp.pc - next.forward_distance) % kForwardingWindow];
    if (elapsed < next.forward_cycles) {
      stall = Stall::kDependency;
      if ((forwarding_warps_ & self) == 0) {
        forwarding_warps_ |= self;
        forwarding_.push(now() + next.forward_cycles - elapsed, slot);
        wake_at(now() + next.forward_cycles - elapsed);
      }
    }
  }

  warps_with(warp.stall) &= ~self;
  warps_with(stall) |= self;
  if (warp.stall == Stall::kNone) {
    for (unsigned pipe : warp.pipes) by_pipe_[pipe] &= ~self;
  }
  if (stall == Stall::kNone) {
    warp.pipes = warp.buffer.front().pipes;
    for (unsigned pipe : warp.pipes) by_pipe_[pipe] |= self;
  }
  warp.stall = stall;
}

void Issue::run(unsigned index) {
  Scheduler& scheduler = schedulers_[index];
  const WarpMask mine = warps_of(index);
  count_stall(scheduler);
  WarpMask candidates = scheduler.free_at <= now() ? warps_with(Stall::kNone) & mine : 0;
  if (scheduler.queue_room == 0) candidates &= ~by_pipe_[kQueuePipe];
  while (candidates != 0) {
    const unsigned slot = picker_.pick(candidates, scheduler.last);
    if (!can_issue(scheduler, slot)) {
      // Nor can the others that need the same pipes.
      const auto [first, second] = warps_[slot].pipes;
      WarpMask alike = candidates & by_pipe_[first] & by_pipe_[second];
      if (first == second) {
        for (unsigned other : SetBits(alike))
          alike ^= WarpMask{warps_[other].pipes[0] != warps_[other].pipes[1]} << other;
      }
      candidates &= ~alike;
      continue;
    }
    scheduler.free_at = now() + settings_.interval;
    issue(scheduler, slot);
    if (settings_.dual && warps_[slot].stall == Stall::kNone && can_issue(scheduler, slot))
      issue(scheduler, slot);
    scheduler.last = slot;
    picker_.issued(slot);
    scheduler.counted_to = now() + 1;
    last_issue_ = now();
    ++issue_cycles_;
    break;
  }
  scheduler.stall = stall_of(scheduler, mine);
  const WarpMask ready = warps_with(Stall::kNone) & mine;
  scheduler.chance = ready != 0 ? next_chance(scheduler, ready) : kNever;
  wake_by(scheduler.chance);
}

bool Issue::pipe_is_free(const Scheduler& scheduler, unsigned pipe) const {
  return pipe == kQueuePipe ? scheduler.queue_room != 0 : scheduler.pipe_free_at[pipe] <= now();
}

bool Issue::can_issue(const Scheduler& scheduler, unsigned slot) const {
  const Warp& warp = warps_[slot];
  return pipe_is_free(scheduler, warp.pipes[0]) || pipe_is_free(scheduler, warp.pipes[1]);
}

void Issue::issue(Scheduler& scheduler, unsigned slot) {
  const Warp& warp = warps_[slot];
  const Decoded& decoded = warp.buffer.front();
  LightIssued& issued = issued_o.send();
  issued.decoded = &decoded;
  if (decoded.reads_constants) issued.constants = constants_[slot][warp.pc % kBufferDepth];
  issued.lanes = warp.active;
  issued.pc = warp.pc;
  issued.serial = warp_instructions_;
  issued.warp = slot;
  prefetch_rows(slot, decoded);
  notify(&SmObserver::issued, without_operands(issued));
  advance(scheduler, slot);
}

// Books the warp's next instruction as issued.
void Issue::advance(Scheduler& scheduler, unsigned slot) {
  Warp& warp = warps_[slot];
  const Decoded& decoded = warp.buffer.front();
  ++warp_instructions_;
  thread_instructions_ += warp.active_count;

  const unsigned pipe = decoded.pipes[pipe_is_free(scheduler, decoded.pipes[0]) ? 0 : 1];
  if (pipe < kPipeCount) {
    scheduler.pipe_free_at[pipe] = now() + decoded.pipe_cycles;
    pipe_cycles_[pipe] += decoded.pipe_cycles;
  } else {
    --scheduler.queue_room;
  }
  if (decoded.issue_cycles != 1) {
    scheduler.free_at = std::max(scheduler.free_at, now() + decoded.issue_cycles);
    ++bank_conflicts_;
  }

  warp.buffer.pop();
  --warp.ready;
  warp.issued_at[warp.pc++ % kForwardingWindow] = now();
  warp.run += warp.run < kForwardingWindow;
  if (decoded.holds != Stall::kNone) {
    warp.when_empty = decoded.holds;
  } else if (warp.pc % kFetchWidth == 0) {
    credits_ |= bit(slot);
  }
  refresh(slot);
}

// A scheduler's reason is that of its warp that is nearest to issuing.
Stall Issue::stall_of(const Scheduler& scheduler, WarpMask warps) const {
  if (const WarpMask ready = warps_with(Stall::kNone) & warps) {
    const bool only_queue = scheduler.queue_room == 0 && (ready & ~by_pipe_[kQueuePipe]) == 0;
    return only_queue ? Stall::kMemoryQueue : Stall::kUnitBusy;
  }
  using enum Stall;
  for (const Stall stall :
       {kDependency, kBranch, kFetch, kShortMemory, kLongMemory, kFence, kBarrier, kSleep}) {
    if ((warps_with(stall) & warps) != 0) return stall;
  }
  return kIdle;
}

// Room in the memory queue comes as an input, which wakes the block by itself.
Cycle Issue::next_chance(const Scheduler& scheduler, WarpMask ready) const {
  if (scheduler.queue_room != 0 && (ready & by_pipe_[kQueuePipe]) != 0) return scheduler.free_at;
  if ((ready & ~by_pipe_[kQueuePipe]) == 0) return kNever;
  Cycle first = kNever;
  for (unsigned pipe = 0; pipe < kPipeCount; ++pipe) {
    if ((ready & by_pipe_[pipe]) == 0) continue;
    if (scheduler.pipe_free_at[pipe] <= scheduler.free_at) return scheduler.free_at;
    first = std::min(first, scheduler.pipe_free_at[pipe]);
  }
  return first;
}

void Issue::count_stall(Scheduler& scheduler) {
  const Cycle cycles = now() - std::exchange(scheduler.counted_to, now());
  if (active_) stall_cycles_[static_cast<unsigned>(scheduler.stall)] += cycles;
}

Stall Issue::stall_of(unsigned slot) const {
  const Warp& warp = warps_.peek(slot);
  if (warp.stall != Stall::kNone || can_issue(schedulers_[scheduler_of(slot)], slot)) return warp.stall;
  return warp.pipes[0] == kQueuePipe ? Stall::kMemoryQueue : Stall::kUnitBusy;
}

std::uint32_t Issue::pc_of(unsigned slot) const {
  const Warp& warp = warps_.peek(slot);
  const bool held =
      warp.buffer.empty() && warp.when_empty != Stall::kFetch && warp.when_empty != Stall::kIdle;
  return warp.pc - (held ? 1 : 0);
}

// A warp that has just issued begins to wait in the next cycle.
[[gnu::noinline]] void Issue::tell_observers() {
  for (unsigned slot : SetBits(warps_.used())) {
    const Told state{stall_of(slot), pc_of(slot)};
    Told& told = told_.use(slot);
    if (state.stall == told.stall && (state.pc == told.pc || state.stall == Stall::kIdle)) continue;
    told = state;
    const Scheduler& scheduler = schedulers_[scheduler_of(slot)];
    const Cycle from = scheduler.last == slot ? std::max(now(), scheduler.counted_to) : now();
    monitor().stalled(from, slot, state.pc, state.stall);
  }
}

void Issue::check_inputs() const {
  started_.note(start_i.read());
  started_.require_each(decoded_i);
  started_.require_each(missed_i);
  started_.require_each(exited_i);
  for (const WarpStart& start : start_i.read())
    require(warps_.peek(start.warp).buffer.empty(), "start_i", "this warp still has instructions to issue");
  for (const Warps& dequeued : dequeued_i.read()) {
    for (unsigned index = 0; index < schedulers(); ++index) {
      require(schedulers_[index].queue_room + count_ones(dequeued.warps & warps_of(index)) <=
                  config().memory_queue.depth,
              "dequeued_i", "the warp's scheduler has no instruction in the memory queue");
    }
  }
  const auto buffered = [&](unsigned warp) { return warps_.peek(warp).buffer.size(); };
  require(groups_fit(decoded_i.read(), buffered), "decoded_i",
          "the warp's buffer has no room for these instructions");
  for (const ReadyWarps& ready : ready_i.read()) {
    for (unsigned slot : SetBits(ready.first)) {
      unsigned held = buffered(slot);
      for (const LightDecodeGroup& group : decoded_i.read()) held += group.warp == slot ? group.count : 0;
      require(warps_.peek(slot).ready + 1 + (ready.second >> slot & 1) <= held, "ready_i",
              "the warp has no such instruction in its buffer");
    }
  }
}

// A scheduler's instruction may be in any slot of issued_o, so here it is again in a fixed place.
void Issue::show_scheduler(SignalSink& sink, unsigned index) const {
  const std::span<const LightIssued> issued = issued_o.sent();
  const auto found =
      std::ranges::find(issued, index, [&](const LightIssued& item) { return scheduler_of(item.warp); });
  const Scheduler& scheduler = schedulers_[index];
  sink.text("state", found != issued.end() ? "issue" : name_of(scheduler.stall));
  show_instruction(sink, "issued", found != issued.end() ? without_operands(*found) : LightOperation{});
  if (settings_.dual) {
    const bool two = issued.end() - found > 1 && found[1].warp == found->warp;
    show_instruction(sink, "second", two ? without_operands(found[1]) : LightOperation{});
  }
  sink.enter("busy");
  for (unsigned pipe = 0; pipe < kPipeCount; ++pipe) {
    sink.bits(kValueNames<Pipe>[pipe], 1, !pipe_is_free(scheduler, pipe));
    if (!pipe_is_free(scheduler, pipe)) sink.changes_at(scheduler.pipe_free_at[pipe]);
  }
  sink.leave();
}

void Issue::show(SignalSink& sink) const {
  for (unsigned index = 0; index < schedulers(); ++index) {
    if (sink.enter("scheduler", static_cast<int>(index), (warps_.used() & warps_of(index)) == 0))
      show_scheduler(sink, index);
    sink.leave();
  }
  sink.bits("ready", kMaxWarps, warps_with(Stall::kNone));
  WarpMask issuing = 0;
  for (const LightIssued& issued : issued_o.sent()) issuing |= bit(issued.warp);
  show_warps(sink, config().max_warps, warps_.used(), [&](unsigned slot) {
    sink.text("state", (issuing & bit(slot)) != 0 ? "issue" : name_of(stall_of(slot)));
  });
}

void Issue::report(Counters& counters) const {
  counters.add("warp_instructions", warp_instructions_);
  counters.add("thread_instructions", thread_instructions_);
  counters.add("issue_cycles", issue_cycles_);
  counters.add("register_bank_conflicts", bank_conflicts_);
  std::array<std::uint64_t, kStallCount> cycles = stall_cycles_;
  for (unsigned index = 0; active_ && index < schedulers(); ++index) {
    const Scheduler& scheduler = schedulers_[index];
    cycles[static_cast<unsigned>(scheduler.stall)] += now() + 1 - scheduler.counted_to;
  }
  for (unsigned stall = 1; stall < kStallCount; ++stall) {
    counters.add("stall_" + std::string(name_of(static_cast<Stall>(stall))), cycles[stall]);
  }
  for (unsigned pipe = 0; pipe < kPipeCount; ++pipe) {
    counters.add(std::string(kValueNames<Pipe>[pipe]) + "_pipe_cycles", pipe_cycles_[pipe]);
  }
}

}  // namespace heddle
