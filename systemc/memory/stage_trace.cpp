#include "systemc/memory/stage_trace.h"

#include <algorithm>

namespace heddle {

void StageTrace::add(const Stay& stay) {
  // Outside a waveform's window nothing shows the stage, and so nothing else prunes it.
  if (log_->stays.size() >= log_->prune_at) {
    prune();
    log_->prune_at = 2 * log_->stays.size() + 16;
  }
  log_->stays.push_back(stay);
  ask_for_sample();
}

void StageTrace::end(const void* key, Cycle last) {
  const auto stay = std::ranges::find_if(
      log_->stays, [key](const Stay& one) { return one.request.key == key && one.last == kNever; });
  if (stay == log_->stays.end()) return;  // it entered before the recording began
  stay->last = std::max(stay->first, last);
  ask_for_sample();
}

void StageTrace::reset() {
  if (!recording()) return;
  log_->stays.clear();
  ask_for_sample();
}

void StageTrace::prune() const {
  const Cycle now = log_->owner.clock().now();
  std::erase_if(log_->stays, [now](const Stay& stay) { return stay.last < now; });
}

// A call on a socket may find the block asleep, and a block is sampled only when it ticks.
void StageTrace::ask_for_sample() const {
  ClockGroup& clock = log_->owner.clock();
  clock.wake(log_->owner.wake_mask(), clock.domain().edge_after(clock.domain().present()));
}

StageTrace::Present StageTrace::present(SignalSink& sink, const Block& owner) const {
  if (!recording()) log_ = std::make_unique<Log>(Log{owner});
  Present present;
  if (log_->stays.empty()) return present;
  prune();
  const Cycle now = owner.clock().now();
  Cycle next_change = kNever;
  for (const Stay& stay : log_->stays) {
    if (stay.first > now) {
      next_change = std::min(next_change, stay.first);
      continue;
    }
    next_change = std::min(next_change, stay.first == now || stay.last == now ? now + 1 : stay.last);
    ++present.count;
    present.begins |= stay.first == now;
    present.ends |= stay.last == now;
    if (present.oldest == nullptr || stay.first < present.oldest->first) present.oldest = &stay;
    if (present.newest == nullptr || stay.first > present.newest->first) present.newest = &stay;
  }
  if (next_change != kNever) sink.changes_at(next_change);
  return present;
}

void StageTrace::show(SignalSink& sink, std::string_view name, const Block& owner) const {
  if (sink.enter(name)) {
    const Present here = present(sink, owner);
    sink.bits("valid", 1, here.count != 0);
    sink.bits("id", 32, here.count != 0 ? here.oldest->request.id : kNoRequest);
    sink.bits("count", 16, here.count);
  }
  sink.leave();
}

void StageTrace::show_bus(SignalSink& sink, std::string_view name, const Block& owner,
                          std::string_view begins, std::string_view ends) const {
  if (sink.enter(name)) {
    const Present here = present(sink, owner);
    const TracedRequest request = here.count != 0 ? here.newest->request : TracedRequest{};
    sink.bits("valid", 1, here.count != 0);
    sink.bits(begins, 1, here.begins);
    sink.bits(ends, 1, here.ends);
    sink.bits("id", 32, request.id);
    if (sink.enter("", -1, here.count == 0)) {
      sink.text("command", here.count != 0 ? name_of(request.op) : "-");
      sink.bits("address", 64, request.address);
    }
    sink.leave();
  }
  sink.leave();
}

void SocketTrace::show(SignalSink& sink, std::string_view name, const Block& owner) const {
  if (sink.enter(name)) {
    request.show_bus(sink, "request", owner, "BEGIN_REQ", "END_REQ");
    response.show_bus(sink, "response", owner, "BEGIN_RESP", "END_RESP");
  }
  sink.leave();
}

}  // namespace heddle
