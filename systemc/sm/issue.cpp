#include "systemc/sm/issue.h"

#include "systemc/sm/origin_view.h"

namespace heddle {

namespace {

// A scheduler's reason is that of its warp that is nearest to issuing.
constexpr std::array kReasons = {Stall::kDependency, Stall::kBranch, Stall::kFetch,     Stall::kShortMemory,
                                 Stall::kLongMemory, Stall::kFence,  Stall::kWarpgroup, Stall::kBarrier,
                                 Stall::kCluster,    Stall::kSleep,  Stall::kIdle};

// What a warp adds to its scheduler's census, by its Stall.
constexpr auto kCensusUnits = [] {
  std::array<Census, kStallCount> units{};
  for (unsigned rank = 0; rank + 1 < kReasons.size(); ++rank)
    units[static_cast<unsigned>(kReasons[rank])] = Census{1} << 8 * rank;
  return units;
}();

Stall first_reason(Census census) {
  const auto low = static_cast<std::uint64_t>(census);
  if (low != 0) return kReasons[std::countr_zero(low) / 8];
  return census == 0 ? Stall::kIdle
                     : kReasons[8 + std::countr_zero(static_cast<std::uint64_t>(census >> 64)) / 8];
}

// The host predicts the choices in this block badly, so masks often stand in for branches.
constexpr std::uint64_t all_if(bool condition) { return -std::uint64_t{condition}; }

}  // namespace

IssueState::IssueState(const SmContext& context) : settings_(context.config.issue), warps_(context) {
  for (unsigned index = 0; index < settings_.schedulers; ++index) {
    schedulers_[index].queue_room = context.config.memory_queue.depth;
    schedulers_[index].last = index;
  }
}

[[gnu::flatten]] void Issue::tick() {
  for (unsigned slot : SetBits(read_inputs())) note_change(slot);
  unsigned due = 0;
  for (unsigned index = 0; index < kMaxSchedulers; ++index)
    due |= unsigned{schedulers_[index].chance <= now()} << index;
  for (unsigned index : SetBits(due)) run(schedulers_[index]);
  Cycle next = delayed_.next_due();
  for (const Scheduler& scheduler : schedulers_) next = std::min(next, scheduler.chance);
  wake_by(next);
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
    warp = {.stall = warp.stall,
            .when_empty = Stall::kFetch,
            .scheduler = static_cast<std::uint8_t>(scheduler_of(start.warp))};
    picker_.started(start);
    changed |= bit(start.warp);
  }
  for (const LightDecodeGroup& group : decoded_i.read()) {
    Warp& warp = warps_[group.warp];
    if (warp.buffer.empty()) {
      if (warp.pc != group.pc) warp.run = 0;
      if (warp.active != group.active) warp.active_count = count_ones(group.active);
      warp.pc = group.pc;
      warp.active = group.active;
      warp.when_empty = warp.past_barrier ? Stall::kBarrier : Stall::kFetch;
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
      changed |= WarpMask{warp.ready == 0} << slot;
      warp.ready += 1 + (ready.second >> slot & 1);
    }
    changed |= (ready.short_waits ^ short_waits_) | (ready.long_waits ^ long_waits_);
    short_waits_ = ready.short_waits;
    long_waits_ = ready.long_waits;
    if (ready.pause) pause();
  }
  for (const Warps& exited : exited_i.read()) {
    for (unsigned slot : SetBits(exited.warps)) warps_[slot].when_empty = Stall::kIdle;
    changed |= exited.warps;
  }
  for (const Warps& dequeued : dequeued_i.read()) {
    for (unsigned slot : SetBits(dequeued.warps)) {
      Scheduler& scheduler = schedulers_[scheduler_of(slot)];
      if (scheduler.queue_room == 0) {
        count_stall(scheduler);
        scheduler.pipe_free_at[kQueuePipe] = 0;
        plan(scheduler);
      }
      ++scheduler.queue_room;
    }
  }
  while (delayed_.has_due(now())) {
    changed |= bit(delayed_.front());
    delayed_warps_ &= ~bit(delayed_.pop());
  }
  return changed;
}

// A warp stays ready until it issues.
void Issue::note_change(unsigned slot) {
  if (warps_[slot].stall == Stall::kNone) return;
  Scheduler& scheduler = schedulers_[warps_[slot].scheduler];
  count_stall(scheduler);
  refresh(scheduler, slot);
}

void Issue::refresh(Scheduler& scheduler, unsigned slot) {
  Warp& warp = warps_[slot];
  const Stall stall = hazard_of(scheduler, slot);
  scheduler.census +=
      kCensusUnits[static_cast<unsigned>(stall)] - kCensusUnits[static_cast<unsigned>(warp.stall)];
  warp.stall = stall;
  if (stall != Stall::kNone) return;
  scheduler.ready |= bit(slot);
  for (unsigned pipe : warp.buffer.front().pipes) by_pipe_[pipe] |= bit(slot);
  scheduler.chance = std::min(scheduler.chance, std::max(scheduler.free_at, pipe_free_at(scheduler, slot)));
}

Stall Issue::hazard_of(const Scheduler& scheduler, unsigned slot) {
  const Warp& warp = warps_[slot];
  if (warp.ready == 0) {
    const std::array stalls = {Stall::kDependency, Stall::kShortMemory, Stall::kLongMemory,
                               Stall::kLongMemory, warp.when_empty};
    const unsigned waits = (short_waits_ >> slot & 1) | (long_waits_ >> slot & 1) << 1;
    return stalls[std::max(waits, unsigned{warp.buffer.empty()} << 2)];
  }
  if (warp.stalled_until > now() && !outlasts_stall(scheduler, slot))
    return hold_until(warp.stalled_until, slot);
  const Decoded& next = warp.buffer.front();
  const std::uint16_t elapsed = now() - warp.issued_at[(warp.pc - next.forward_distance) % kForwardingWindow];
  if (!((next.forward_distance - 1U < warp.run) & (elapsed < next.forward_cycles))) return Stall::kNone;
  return hold_until(now() + next.forward_cycles - elapsed, slot);
}

// Whether the warp's scheduler or its next pipe is busy until its stall ends. They are then why it waits.
bool Issue::outlasts_stall(const Scheduler& scheduler, unsigned slot) const {
  const Cycle until = warps_[slot].stalled_until;
  if (scheduler.free_at >= until && !settings_.dual) return true;
  const Cycle pipe_free = pipe_free_at(scheduler, slot);
  return pipe_free >= until && pipe_free != kNever;
}

Stall Issue::hold_until(Cycle cycle, unsigned slot) {
  if ((delayed_warps_ & bit(slot)) == 0) {
    delayed_warps_ |= bit(slot);
    delayed_.push(cycle, slot);
  }
  return Stall::kDependency;
}

[[gnu::noinline]] void Issue::pause() {
  for (Scheduler& scheduler : schedulers_) {
    scheduler.free_at = std::max(scheduler.free_at, now() + 1);
    scheduler.chance = std::max(scheduler.chance, scheduler.free_at);
  }
}

// One of its warps can issue.
void Issue::run(Scheduler& scheduler) {
  count_stall(scheduler);
  WarpMask candidates = scheduler.ready;
  if (!std::has_single_bit(candidates)) {
    WarpMask with_free_pipe = 0;
    for (unsigned pipe = 0; pipe <= kQueuePipe; ++pipe)
      with_free_pipe |= by_pipe_[pipe] & all_if(scheduler.pipe_free_at[pipe] <= now());
    candidates &= with_free_pipe;
  }
  const unsigned slot = picker_.pick(candidates, scheduler.last);
  scheduler.free_at = now() + settings_.interval;
  issue(scheduler, slot);
  if (settings_.dual && warps_[slot].stall == Stall::kNone && pipe_free_at(scheduler, slot) <= now())
    issue(scheduler, slot);
  scheduler.last = slot;
  scheduler.counted_to = now() + 1;
  last_issue_ = now();
  ++issue_cycles_;
  plan(scheduler);
}

// For the next instruction of a warp that is ready.
Cycle Issue::pipe_free_at(const Scheduler& scheduler, unsigned slot) const {
  const auto [first, second] = warps_[slot].buffer.front().pipes;
  return std::min(scheduler.pipe_free_at[first], scheduler.pipe_free_at[second]);
}

void Issue::issue(Scheduler& scheduler, unsigned slot) {
  const Warp& warp = warps_[slot];
  const Decoded& decoded = warp.buffer.front();
  LightIssued& issued = issued_o.send();
  issued.decoded = &decoded;
  issued.constants = decoded.reads_constants ? constants_[slot][warp.pc % kBufferDepth] : ConstantWords{};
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
  scheduler.ready &= ~bit(slot);
  for (unsigned pipe : decoded.pipes) by_pipe_[pipe] &= ~bit(slot);
  picker_.issued(slot, decoded.yields);

  const Cycle start = read_ports_[warp.scheduler].book(now(), slot, decoded, config().registers);
  const unsigned pipe = decoded.pipes[scheduler.pipe_free_at[decoded.pipes[0]] > now()];
  const bool is_queued = pipe == kQueuePipe;
  scheduler.queue_room -= is_queued;
  scheduler.pipe_free_at[pipe] = (start + decoded.pipe_cycles) & ~all_if(is_queued);
  scheduler.pipe_free_at[kQueuePipe] = all_if(scheduler.queue_room == 0);
  pipe_cycles_[pipe] += decoded.pipe_cycles;
  scheduler.free_at = std::max(scheduler.free_at, start + decoded.issue_cycles);
  bank_conflicts_ += start + decoded.issue_cycles != now() + 1;

  warp.buffer.pop();
  --warp.ready;
  warp.stalled_until = start + decoded.stall_cycles;
  if (decoded.holds != Stall::kNone || warp.past_barrier) note_hold(warp, decoded);
  warp.issued_at[warp.pc++ % kForwardingWindow] = now();
  warp.run += warp.run < kForwardingWindow;
  const bool holds = decoded.holds != Stall::kNone;
  credits_ |= bit(slot) & all_if(!holds) & all_if(warp.pc % kFetchWidth == 0);
  refresh(scheduler, slot);
}

// A warp that has run the arithmetic after its barrier, and gets no more, still waits for that barrier.
void Issue::note_hold(Warp& warp, const Decoded& decoded) const {
  if (decoded.passes_barrier && decoded.holds == Stall::kNone) return;
  warp.when_empty = decoded.holds != Stall::kNone ? decoded.holds : Stall::kFetch;
  warp.past_barrier = decoded.holds == Stall::kBarrier && config().barrier.defers;
  warp.held_pc = warp.pc;
}

Stall Issue::stall_of(const Scheduler& scheduler) const {
  const bool only_queue = (scheduler.queue_room == 0) & ((scheduler.ready & ~by_pipe_[kQueuePipe]) == 0);
  const std::array stalls = {first_reason(scheduler.census), Stall::kUnitBusy, Stall::kMemoryQueue};
  return stalls[unsigned{scheduler.ready != 0} << only_queue];
}

// Room in the memory queue comes as an input, which wakes the block by itself.
void Issue::plan(Scheduler& scheduler) const {
  scheduler.chance = kNever;
  if (scheduler.ready == 0) return;
  Cycle first = kNever;
  for (unsigned pipe = 0; pipe <= kQueuePipe; ++pipe)
    first = std::min(first, scheduler.pipe_free_at[pipe] | all_if((scheduler.ready & by_pipe_[pipe]) == 0));
  scheduler.chance = std::max(first, scheduler.free_at);
}

// Call it before anything changes the scheduler's reason.
void Issue::count_stall(Scheduler& scheduler) {
  const Cycle cycles = now() - std::exchange(scheduler.counted_to, now());
  if (active_) stall_cycles_[static_cast<unsigned>(stall_of(scheduler))] += cycles;
}

Stall Issue::stall_of(unsigned slot) const {
  const Warp& warp = warps_.peek(slot);
  if (warp.stall != Stall::kNone || pipe_free_at(schedulers_[scheduler_of(slot)], slot) <= now())
    return warp.stall;
  return warp.buffer.front().pipes[0] == kQueuePipe ? Stall::kMemoryQueue : Stall::kUnitBusy;
}

std::uint32_t Issue::pc_of(unsigned slot) const {
  const Warp& warp = warps_.peek(slot);
  const bool held =
      warp.buffer.empty() && warp.when_empty != Stall::kFetch && warp.when_empty != Stall::kIdle;
  return held ? warp.held_pc : warp.pc;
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
  sink.text("state", found != issued.end() ? "issue" : name_of(stall_of(scheduler)));
  const LightOperation first = found != issued.end() ? without_operands(*found) : LightOperation{};
  show_instruction(sink, "issued", first);
  show_origin(sink, "origin", first, monitor());
  if (settings_.dual) {
    const bool two = issued.end() - found > 1 && found[1].warp == found->warp;
    show_instruction(sink, "second", two ? without_operands(found[1]) : LightOperation{});
  }
  sink.enter("busy");
  for (unsigned pipe = 0; pipe < kPipeCount; ++pipe) {
    sink.bits(kValueNames<Pipe>[pipe], 1, scheduler.pipe_free_at[pipe] > now());
    if (scheduler.pipe_free_at[pipe] > now()) sink.changes_at(scheduler.pipe_free_at[pipe]);
  }
  sink.leave();
}

void Issue::show(SignalSink& sink) const {
  for (unsigned index = 0; index < schedulers(); ++index) {
    if (sink.enter("scheduler", static_cast<int>(index), (warps_.used() & warps_of(index)) == 0))
      show_scheduler(sink, index);
    sink.leave();
  }
  WarpMask ready = 0, issuing = 0;
  for (const Scheduler& scheduler : schedulers_) ready |= scheduler.ready;
  sink.bits("ready", kMaxWarps, ready);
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
    cycles[static_cast<unsigned>(stall_of(scheduler))] += now() + 1 - scheduler.counted_to;
  }
  for (unsigned stall = 1; stall < kStallCount; ++stall) {
    counters.add("stall_" + std::string(name_of(static_cast<Stall>(stall))), cycles[stall]);
  }
  for (unsigned pipe = 0; pipe < kPipeCount; ++pipe) {
    counters.add(std::string(kValueNames<Pipe>[pipe]) + "_pipe_cycles", pipe_cycles_[pipe]);
  }
}

}  // namespace heddle
