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
                   unsigned sms, DebugAccess debug_access)
    : TlmBlock(name, clock),
      config_(config.crossbar),
      map_(config.l2),
      partitions_(config.l2.partitions),
      remote_output_(config.l2.slices),
      debug_access_(std::move(debug_access)),
      inputs_(sms),
      outputs_(remote_output_ + 2) {
  for (unsigned sm = 0; sm < sms; ++sm) {
    Input& input = inputs_[sm];
    input.port.bind(*this, sm);
    input.cluster = sm % config_.clusters;
    input.partition = input.cluster % partitions_;
    input.distance = distance_of(sm, config_.sm_distance);
  }
  for (unsigned output = 0; output < outputs_.size(); ++output) {
    outputs_[output].distance = distance_of(output / partitions_, config_.slice_distance);
    outputs_[output].port.bind(*this, output,
                               sockets_.emplace_back(sc_core::sc_gen_unique_name("initiator")));
  }
  power_on();
}

void Crossbar::power_on() {
  const Cluster cluster{RateLimiter(config_.cluster_request_rate), RateLimiter(config_.cluster_reply_rate)};
  state_ = {.clusters = std::vector(config_.clusters, cluster),
            .bid_at = std::vector<Cycle>(inputs_.size()),
            .about_to_bid = IndexSet(inputs_.size()),
            .wanted_outputs = IndexSet(outputs_.size())};
  for (InputState& input : inputs_) {
    input = {.request_path = RateLimiter(config_.sm_request_rate),
             .reply_path = RateLimiter(config_.sm_reply_rate)};
  }
}

void Crossbar::reset() {
  TlmBlock::reset();
  power_on();
  for (Input& input : inputs_) {
    input.port.reset();
    input.queue_trace.reset();
    input.reply_trace.reset();
  }
  for (Output& output : outputs_) {
    output.first_bidder = output.last_bidder = kNoInput;
    output.port.reset();
  }
}

Admission Crossbar::on_request(unsigned sm, Transaction& transaction, const sc_core::sc_time& delay) {
  transaction.sm = sm;
  transaction.request_id = with_sm(transaction.request_id, sm);
  if (transaction.op == BusOp::kTranslate) {  // it has wires of its own, and the walker always has room
    outputs_.back().port.send(transaction, now());
    return Admission::kAccept;
  }
  Input& input = inputs_[sm];
  const AddressMap::Home home = map_(transaction.line_address);
  transaction.home_slice = home.slice;
  transaction.home_offset = home.offset;
  const unsigned near_slice = (home.slice & ~(partitions_ - 1)) + input.partition;
  transaction.cluster = input.cluster;
  transaction.shares_reply = false;
  const Cycle arrival = edge_after(delay);
  input.queue_trace.enter(transaction, arrival);
  input.queue.push(arrival + config_.request_latency,
                   {&transaction, static_cast<std::uint32_t>(transaction.line_address / kLineBytes),
                    static_cast<std::uint16_t>(transaction.remote ? remote_output_ : near_slice),
                    static_cast<std::uint16_t>(packet_bytes(transaction)), transaction.op == BusOp::kWrite});
  if (input.queue.size() == 1) {
    schedule_head(sm);
    wake_by(state_.next_request);
  }
  return input.queue.size() < config_.queue ? Admission::kAccept : Admission::kHold;
}

// The later write belongs to the same fence, which therefore still waits for the bytes.
bool Crossbar::head_is_overwritten(const Input& input) const {
  const Request& head = input.queue.front();
  if (!head.writes) return false;
  for (unsigned place = 1; place <= config_.overwrite_window && input.queue.due(place) <= now(); ++place) {
    const Request& next = input.queue[place];
    if (next.line != head.line) continue;
    const Transaction &older = *head.transaction, &later = *next.transaction;
    return next.writes && older.line_address == later.line_address && older.bytes == later.bytes &&
           older.epoch == later.epoch;
  }
  return false;
}

// Byte enables need the header's packet; the operand of a lone reduction fits into it.
unsigned Crossbar::packet_bytes(const Transaction& request) const {
  if (!request.changes_memory()) return config_.header_bytes;
  if (request.op == BusOp::kWrite && whole_sectors(request.bytes) == request.sectors)
    return request.sector_bytes();
  const bool lone = request.op == BusOp::kReduce && count_sectors(request.sectors) == 1 &&
                    count_ones(request.bytes[std::countr_zero(request.sectors)]) <= sizeof(std::uint32_t);
  return config_.header_bytes + (lone ? 0 : request.sector_bytes());
}

unsigned Crossbar::on_debug(tlm::tlm_generic_payload& payload) {
  if (Transaction* probe = Transaction::of(payload)) probe->understood = true;
  return debug_access_(payload);
}

void Crossbar::schedule_head(unsigned sm) {
  const Input& input = inputs_[sm];
  state_.bid_at[sm] = std::max(input.queue.next_due(), input.request_path.ready_at());
  state_.about_to_bid.add(sm);
  state_.next_request = std::min(state_.next_request, state_.bid_at[sm]);
}

void Crossbar::tick() {
  // A port that is wider than a packet can send a second one.
  for (unsigned round = 0; round < 2 && state_.next_request <= now(); ++round) arbitrate();
  if (!state_.replies[now() % kWheelSize].empty()) send_replies();
  for (const Reply& reply : state_.replies[(now() + 1) % kWheelSize]) reply.transaction->prefetch();
  wake_by(std::min(state_.next_request, next_reply()));
}

void Crossbar::arbitrate() {
  state_.next_request = kNever;
  state_.about_to_bid.for_each([this](unsigned sm) {
    if (state_.bid_at[sm] <= now()) return bid(sm);
    state_.next_request = std::min(state_.next_request, state_.bid_at[sm]);
  });
  state_.wanted_outputs.for_each([this](unsigned output) { grant(output); });
}

void Crossbar::bid(unsigned sm) {
  Input& input = inputs_[sm];
  while (head_is_overwritten(input)) {
    Transaction& needless = *input.queue.pop().transaction;
    input.queue_trace.leave(&needless, now());
    input.port.release();
    needless.set_response_status(tlm::TLM_OK_RESPONSE);
    input.port.respond(needless, sc_core::SC_ZERO_TIME);
  }
  const Request& request = input.queue.front();
  // The head books its cluster's path once, and bids when its turn there has come.
  if (!std::exchange(input.booked, true)) {
    state_.bid_at[sm] = state_.clusters[input.cluster].request_path.book(now(), request.bytes);
    if (state_.bid_at[sm] > now()) {
      state_.next_request = std::min(state_.next_request, state_.bid_at[sm]);
      return;
    }
  }
  input.booked = false;
  state_.about_to_bid.remove(sm);
  Output& output = outputs_[request.output];
  input.next_bidder = kNoInput;
  (output.first_bidder == kNoInput ? output.first_bidder : inputs_[output.last_bidder].next_bidder) = sm;
  output.last_bidder = sm;
  state_.wanted_outputs.add(request.output);
}

void Crossbar::grant(unsigned index) {
  Output& output = outputs_[index];
  if (output.port.ready_at() <= now()) {
    const unsigned sm = output.first_bidder;
    Input& input = inputs_[sm];
    output.first_bidder = input.next_bidder;
    const Request request = input.queue.pop();
    input.queue_trace.leave(request.transaction, now());
    input.request_path.book(now(), request.bytes);
    input.port.release();
    if (!input.queue.empty()) {
      schedule_head(sm);
      input.queue.front().transaction->prefetch();
    }
    ++state_.requests;
    state_.request_bytes += request.bytes;
    output.port.send(*request.transaction, now());
    if (output.first_bidder == kNoInput) return state_.wanted_outputs.remove(index);
  }
  state_.next_request = std::min(state_.next_request, output.port.ready_at());
}

void Crossbar::on_accept(unsigned output) {
  if (outputs_[output].first_bidder == kNoInput) return;
  state_.next_request = std::min(state_.next_request, outputs_[output].port.ready_at());
  wake_by(state_.next_request);
}

void Crossbar::on_response(unsigned output, Transaction& transaction, const sc_core::sc_time& delay) {
  Input& input = inputs_[transaction.sm];
  if (transaction.op == BusOp::kTranslate) return input.port.respond(transaction, delay);
  const Cycle way_back = config_.reply_latency + outputs_[output].distance + input.distance;
  if (input.reply_trace.recording()) [[unlikely]] {
    const Cycle arrival = edge_after(delay);
    input.reply_trace.enter(transaction, arrival, transaction.returns_data() ? kNever : arrival + way_back);
  }
  // An acknowledgement takes no room on the way back.
  if (!transaction.returns_data()) return input.port.respond(transaction, delay + duration(way_back + 1));
  const Reply reply{.transaction = &transaction,
                    .due = edge_after(delay) + way_back,
                    .rank = now() * outputs_.size() + output,
                    .sm = transaction.sm,
                    .bytes = static_cast<std::uint16_t>(transaction.sector_bytes()),
                    .shared = transaction.shares_reply};
  const unsigned slot = reply.due % kWheelSize;
  std::vector<Reply>& bucket = state_.replies[slot];
  bucket.push_back(reply);
  for (auto at = bucket.end() - 1; at != bucket.begin() && at[-1].rank > at->rank; --at)
    std::swap(at[-1], *at);
  if (bucket.size() == 1) {
    state_.reply_cycles[slot / 64] |= bit(slot % 64);
    wake_by(now() + 1 + (reply.due - now() - 1) % kWheelSize);
  }
}

void Crossbar::send_replies() {
  const unsigned slot = now() % kWheelSize;
  std::erase_if(state_.replies[slot], [this](const Reply& reply) {
    if (reply.due > now()) return false;
    Input& input = inputs_[reply.sm];
    const Cycle left = state_.clusters[input.cluster].reply_path.book(now(), reply.shared ? 0 : reply.bytes);
    const Cycle start = input.reply_path.book(left, reply.bytes);
    state_.reply_bytes += reply.bytes;
    input.reply_trace.leave(reply.transaction, start);
    input.port.respond(*reply.transaction, duration(start - now()));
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
      inputs_[sm].port.show(sink, "socket");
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
