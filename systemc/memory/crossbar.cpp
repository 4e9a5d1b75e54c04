#include "systemc/memory/crossbar.h"

namespace heddle {
namespace {

// Spreads places evenly from 0 to `most`, with the first in the middle.
std::uint16_t distance_of(unsigned place, unsigned most) {
  constexpr std::uint16_t kGoldenStep = 40503, kHalf = 0x8000;
  return (static_cast<std::uint16_t>(place * kGoldenStep + kHalf) * (most + 1)) >> 16;
}

}  // namespace

Crossbar::Crossbar(const sc_core::sc_module_name& name, ClockGroup& clock, const MemoryConfig& config,
                   std::span<ClockDomain* const> sm_clocks, CrossbarEntry::DebugAccess debug_access)
    : TlmBlock(name, clock),
      config_(config.crossbar),
      period_(clock.domain().period().value()),
      partitions_(config.l2.partitions),
      debug_access_(std::move(debug_access)),
      inputs_(sm_clocks.size()) {
  const std::vector<std::uint16_t> clusters = config_.clusters_of(inputs_.size());
  for (unsigned sm = 0; sm < inputs_.size(); ++sm) {
    Input& input = inputs_[sm];
    input.cluster = clusters[sm];
    input.distance = distance_of(sm, config_.sm_distance);
    CrossbarEntry& entry =
        entries_.emplace_back(config, sm, input.cluster, sm_clocks[sm], *this, debug_access_);
    entry.request_o.join(sm_clocks[sm], &clock.domain(), entry.request_latency(),
                         [this, sm](std::span<const RoutedRequest> requests) { receive(sm, requests); });
    input.news_o.join(&clock.domain(), sm_clocks[sm], back_at_sm(0) + 1,
                      [&entry](std::span<const EntryNews> news) { entry.receive(news); });
  }
  power_on();
}

// The exit has room for what can be sent while a credit is on its way.
void Crossbar::add_exit(CrossbarExit& exit, unsigned lanes, Cycle way_out, Cycle way_back) {
  const unsigned first = outputs_.size();
  const auto room = static_cast<unsigned>(way_out + exit.credit_latency());
  ClockDomain *here = &clock().domain(), *there = &exit.clock().domain();
  Link<GrantedRequest>& link = exit_links_.emplace_back();
  link.join(here, there, way_out * period_,
            [&exit](std::span<const GrantedRequest> requests) { exit.receive(requests); });
  exit.news_o.join(there, here, std::min(way_back * period_ + 1, exit.credit_latency() * period_),
                   [this, first](std::span<const ExitNews> news) { receive(first, news); });
  for (unsigned lane = 0; lane < lanes; ++lane) {
    outputs_.push_back({.path = RateLimiter(config_.slice_request_rate),
                        .distance = distance_of(first / partitions_, config_.slice_distance),
                        .lane = static_cast<std::uint8_t>(lane),
                        .room = room,
                        .way_out = way_out,
                        .credits = Credits(room),
                        .request_o = &link});
  }
  state_.wanted_outputs = IndexSet(outputs_.size());
}

void Crossbar::power_on() {
  const Cluster cluster{RateLimiter(config_.cluster_request_rate), RateLimiter(config_.cluster_reply_rate)};
  state_ = {.clusters = std::vector(config_.clusters, cluster),
            .cross_at = std::vector<Cycle>(inputs_.size()),
            .busy_inputs = IndexSet(inputs_.size()),
            .wanted_outputs = IndexSet(outputs_.size())};
  for (InputState& input : inputs_) {
    input = {.request_path = RateLimiter(config_.sm_request_rate),
             .reply_path = RateLimiter(config_.sm_reply_rate)};
  }
}

void Crossbar::reset() {
  TlmBlock::reset();
  power_on();
  for (CrossbarEntry& entry : entries_) entry.reset();
  for (Input& input : inputs_) {
    input.queue_trace.reset();
    input.reply_trace.reset();
  }
  for (Output& output : outputs_) {
    output.queue = {};
    output.path = RateLimiter(config_.slice_request_rate);
    output.free_at = 0;
    output.credits = Credits(output.room);
  }
}

void Crossbar::receive(unsigned sm, std::span<const RoutedRequest> requests) {
  Input& input = inputs_[sm];
  const bool was_empty = input.queue.empty();
  for (const RoutedRequest& request : requests) {
    input.queue.push(request.due, request);
    input.queue_trace.enter(*request.transaction, now() + 1);
  }
  if (!was_empty) return;
  schedule_head(sm);
  wake_by(state_.cross_at[sm]);
}

void Crossbar::schedule_head(unsigned sm) {
  const Input& input = inputs_[sm];
  state_.cross_at[sm] = std::max({input.queue.next_due(), input.request_path.ready_at(), input.turn});
  state_.busy_inputs.add(sm);
  state_.next_request = std::min(state_.next_request, state_.cross_at[sm]);
}

[[gnu::flatten]] void Crossbar::tick() {
  // A port that is wider than a packet can send a second one.
  for (unsigned round = 0; round < 2 && state_.next_request <= now(); ++round) arbitrate();
  if (!state_.replies[now() % kWheelSize].empty()) send_replies();
  wake_by(std::min(state_.next_request, next_reply()));
}

void Crossbar::arbitrate() {
  state_.next_request = kNever;
  const Cycle cycle = now();
  Cycle next = kNever;
  for (unsigned word = 0; word < state_.busy_inputs.words().size(); ++word) {
    // Without a branch, since the host could not predict it.
    std::uint64_t due = 0;
    for (unsigned index : SetBits(state_.busy_inputs.words()[word])) {
      const Cycle at = state_.cross_at[word * 64 + index];
      due |= std::uint64_t{at <= cycle} << index;
      next = std::min(next, at | -Cycle{at <= cycle});
    }
    for (unsigned index : SetBits(due)) cross(word * 64 + index);
  }
  state_.next_request = std::min(state_.next_request, next);
  state_.wanted_outputs.for_each([this](unsigned output) { grant(output); });
}

void Crossbar::cross(unsigned sm) {
  Input& input = inputs_[sm];
  const RoutedRequest request = input.queue.pop();
  input.request_path.book(now(), request.bytes);
  input.turn = state_.clusters[input.cluster].request_path.book(now(), request.bytes);
  outputs_[request.output].queue.push(input.turn,
                                      {request.transaction, static_cast<std::uint16_t>(sm), request.bytes});
  state_.wanted_outputs.add(request.output);
  state_.busy_inputs.remove(sm);
  if (!input.queue.empty()) schedule_head(sm);
}

void Crossbar::grant(unsigned index) {
  Output& output = outputs_[index];
  if (output.ready_at() <= now()) {
    const Cycle queued_at = output.queue.next_due();
    const Crossing request = output.queue.pop();
    Input& input = inputs_[request.sm];
    const Cycle reply_turn = std::max(now(), state_.clusters[input.cluster].reply_path.ready_at());
    request.transaction->queued_cycles = std::min<Cycle>(reply_turn - queued_at, UINT16_MAX);
    input.queue_trace.leave(request.transaction, now());
    input.news_o.send({nullptr, back_at_sm(now()), credits_for(request.bytes)});
    ++state_.requests;
    state_.request_bytes += request.bytes;
    output.credits.take();
    output.path.book(now(), request.bytes);
    output.free_at = now() + 1;
    output.request_o->send({request.transaction, now() + output.way_out, output.lane});
    if (output.queue.empty()) return state_.wanted_outputs.remove(index);
  }
  state_.next_request = std::min(state_.next_request, output.ready_at());
}

[[gnu::flatten]] void Crossbar::receive(unsigned first_output, std::span<const ExitNews> news) {
  for (const ExitNews& item : news) {
    const unsigned index = first_output + item.lane;
    if (item.transaction != nullptr) {
      take_reply(first_output, item);
      continue;
    }
    Output& output = outputs_[index];
    const bool was_stuck = !output.queue.empty() && output.ready_at() == kNever;
    output.credits.give_back(item.due);
    if (!was_stuck) continue;
    state_.next_request = std::min(state_.next_request, item.due);
    wake_by(item.due);
  }
}

void Crossbar::take_reply(unsigned first_output, const ExitNews& news) {
  Input& input = inputs_[news.sm];
  const Cycle due = news.due + outputs_[first_output].distance + input.distance;
  // An acknowledgement takes no room on the way back. The bridge's can come while the crossbar is far behind.
  if (news.sectors == 0 && first_output + 1 != outputs_.size()) {
    input.reply_trace.enter(*news.transaction, news.due, due + config_.reply_latency);
    return input.news_o.send({news.transaction, back_at_sm(due)});
  }
  input.reply_trace.enter(*news.transaction, news.due);
  const unsigned slot = due % kWheelSize;
  std::vector<Reply>& bucket = state_.replies[slot];
  Reply* at = &bucket.emplace_back();
  for (; at != bucket.data() && at[-1].exit > first_output; --at) *at = at[-1];
  *at = {news.transaction, static_cast<std::uint32_t>(due),
         news.sm,          static_cast<std::uint16_t>(first_output),
         news.sectors,     news.shared};
  if (bucket.size() == 1) {
    state_.reply_cycles[slot / 64] |= bit(slot % 64);
    wake_by(now() + 1 + (due - now() - 1) % kWheelSize);
  }
}

void Crossbar::send_replies() {
  const unsigned slot = now() % kWheelSize;
  std::erase_if(state_.replies[slot], [this](const Reply& reply) {
    if (reply.due != static_cast<std::uint32_t>(now())) return false;
    Input& input = inputs_[reply.sm];
    const unsigned bytes = reply.sectors * kSectorBytes;
    const Cycle left = state_.clusters[input.cluster].reply_path.book(now(), reply.shared ? 0 : bytes);
    const Cycle start = input.reply_path.book(left, bytes);
    state_.reply_bytes += bytes;
    input.reply_trace.leave(reply.transaction, start + config_.reply_latency);
    input.news_o.send({reply.transaction, back_at_sm(start)});
    return true;
  });
  if (state_.replies[slot].empty()) state_.reply_cycles[slot / 64] &= ~bit(slot % 64);
}

Cycle Crossbar::next_reply() const {
  for (Cycle cycle = now() + 1; cycle <= now() + kWheelSize; cycle = (cycle | 63) + 1) {
    const std::uint64_t marks = state_.reply_cycles[cycle % kWheelSize / 64] >> (cycle % 64);
    if (marks != 0) return cycle + std::countr_zero(marks);
  }
  return kNever;
}

void Crossbar::show(SignalSink& sink) const {
  for (unsigned sm = 0; sm < inputs_.size(); ++sm) {
    if (sink.enter("port", static_cast<int>(sm))) {
      entries_[sm].show(sink);
      inputs_[sm].queue_trace.show(sink, "request_queue", *this);
      inputs_[sm].reply_trace.show(sink, "reply_path", *this);
    }
    sink.leave();
  }
  sink.bits("requests", 32, state_.requests);
  sink.bits("request_bytes", 32, state_.request_bytes);
  sink.bits("reply_bytes", 32, state_.reply_bytes);
}

void Crossbar::report(Counters& counters) const {
  counters.add("crossbar_requests", state_.requests);
  counters.add("crossbar_request_bytes", state_.request_bytes);
  counters.add("crossbar_reply_bytes", state_.reply_bytes);
}

}  // namespace heddle
