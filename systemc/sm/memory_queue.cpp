#include "systemc/sm/memory_queue.h"

namespace heddle {

void MemoryQueue::tick() {
  for (const LightIssued& issued : issued_i.read()) {
    const unsigned scheduler = scheduler_of(issued.warp);
    queues_[scheduler].push(now(), issued);
    occupied_ |= bit(scheduler);
  }
  if (occupied_ == 0 || !issued_o.ready()) return;

  unsigned candidates = 0;
  for (unsigned scheduler : SetBits(occupied_))
    candidates |= unsigned{free_at_[scheduler] <= now()} << scheduler;
  if (candidates != 0) {
    last_ = next_in_turn(candidates, last_);
    const LightIssued& issued = queues_[last_].pop();
    if (queues_[last_].size() == 0) occupied_ &= ~bit(last_);
    free_at_[last_] = now() + issued.decoded->pipe_cycles;
    issued_o.push(issued);
    prefetch_rows(issued.warp, *issued.decoded);
    dequeued_o.send({bit(issued.warp)});
  }
  Cycle next = kNever;
  for (unsigned scheduler : SetBits(occupied_)) next = std::min(next, free_at_[scheduler]);
  wake_by(next);
}

void MemoryQueue::check_inputs() const {
  std::array<unsigned, kMaxSchedulers> coming{};
  for (const LightIssued& issued : issued_i.read()) {
    const unsigned scheduler = scheduler_of(issued.warp);
    require(issued.decoded->route == Route::kMemoryQueue, "issued_i", "op.route is not memory_queue");
    require(queues_[scheduler].size() + ++coming[scheduler] <= config().memory_queue.depth, "issued_i",
            "the queue of this warp's scheduler is full");
  }
}

void MemoryQueue::show(SignalSink& sink) const {
  for (unsigned scheduler = 0; scheduler < schedulers(); ++scheduler) {
    sink.enter("scheduler", static_cast<int>(scheduler));
    sink.bits("queued", 8, queues_[scheduler].size());
    sink.leave();
  }
}

}  // namespace heddle
