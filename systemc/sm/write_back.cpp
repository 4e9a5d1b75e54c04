#include "systemc/sm/write_back.h"

#include <algorithm>

namespace heddle {

void WriteBack::tick() {
  const std::span<const LightResult> early = early_i.read();
  for (const LightResult& result : early) write_o.send(result);
  unsigned offers = 0;
#pragma GCC unroll 8
  for (unsigned port = 0; port < late_i.size(); ++port)
    offers |= unsigned{late_i[port].has_item(now())} << port;
  if (offers != 0) enqueue(offers);
  for (unsigned scheduler : SetBits(waiting_)) {
    const unsigned taken = std::ranges::count(early, scheduler, [&](const LightResult& result) {
      return result.data != nullptr ? scheduler_of(result.warp) : kMaxSchedulers;
    });
    grant(scheduler, std::max(config().registers.banks, taken) - taken);
  }
  if (waiting_ != 0) stay_awake();
}

// Of results that come together, the one that issued first is served first.
void WriteBack::enqueue(unsigned ports) {
  while (ports != 0) {
    unsigned first = std::countr_zero(ports);
    for (unsigned port : SetBits(ports)) {
      if (late_i[port].peek()->serial < late_i[first].peek()->serial) first = port;
    }
    ports &= ~bit(first);
    const unsigned scheduler = scheduler_of(late_i[first].peek()->warp);
    if (queues_[scheduler].results.full()) {
      stay_awake();
      continue;
    }
    queues_[scheduler].results.push(now(), *late_i[first].peek());
    late_i[first].pop();
    waiting_ |= bit(scheduler);
  }
}

void WriteBack::grant(unsigned scheduler, unsigned ports) {
  Queue& queue = queues_[scheduler];
  const LightResult& first = queue.results.front();
  queue.rows_written += ports;
  if (first.data != nullptr && queue.rows_written < first.instruction().results.size()) {
    ++conflicts_;
    return;
  }
  write_o.send(first);
  retire_o.send({first.decoded, first.warp});
  queue.results.pop();
  queue.rows_written = 0;
  if (queue.results.size() == 0) waiting_ &= ~bit(scheduler);
}

void WriteBack::show(SignalSink& sink) const {
  for (unsigned scheduler = 0; scheduler < schedulers(); ++scheduler) {
    sink.enter("scheduler", static_cast<int>(scheduler));
    sink.bits("queued", 5, queues_[scheduler].results.size());
    sink.leave();
  }
}

void WriteBack::report(Counters& counters) const { counters.add("write_back_wait_cycles", conflicts_); }

}  // namespace heddle
