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
      outputs_(remote_output_ + 2),
      clusters_(config_.clusters, {Pacer(config_.cluster_request_rate), Pacer(config_.cluster_reply_rate)}),
      bid_at_(sms),
      about_to_bid_(sms),
      wanted_outputs_(outputs_.size()) {
  for (unsigned sm = 0; sm < sms; ++sm) {
    Input& input = inputs_[sm];
    input.port.bind(*this, sm);
    input.request_path = Pacer(config_.sm_request_rate);
    input.reply_path = Pacer(config_.sm_reply_rate);
    input.cluster = sm % config_.clusters;
    input.partition = input.cluster % partitions_;
    input.distance = distance_of(sm, config_.sm_distance);
  }
  for (unsigned output = 0; output < outputs_.size(); ++output) {
    outputs_[output].distance = distance_of(output / partitions_, config_.slice_distance);
    outputs_[output].port.bind(*this, output,
                               sockets_.emplace_back(sc_core::sc_gen_unique_name("initiator")));
  }
}

Admission Crossbar::on_request(unsigned sm, Transaction& transaction, const sc_core::sc_time& delay) {
  transaction.sm = sm;
  if (transaction.op == BusOp::kTranslate) {  // it has wires of its own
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
  input.queue.push(edge_after(delay) + config_.request_latency,
                   {&transaction, static_cast<std::uint32_t>(transaction.line_address / kLineBytes),
                    static_cast<std::uint16_t>(transaction.remote ? remote_output_ : near_slice),
                    static_cast<std::uint16_t>(packet_bytes(transaction)), transaction.op == BusOp::kWrite});
  if (input.queue.size() == 1) {
    schedule_head(sm);
    wake_by(next_request_);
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
  bid_at_[sm] = std::max(input.queue.next_due(), input.request_path.ready_at());
  about_to_bid_.add(sm);
  next_request_ = std::min(next_request_, bid_at_[sm]);
}

void Crossbar::tick() {
  // A port that is wider than a packet can send a second one.
  for (unsigned round = 0; round < 2 && next_request_ <= now(); ++round) arbitrate();
  if (!replies_[now() % kWheelSize].empty()) send_replies();
  for (const Reply& reply : replies_[(now() + 1) % kWheelSize]) reply.transaction->prefetch();
  wake_by(std::min(next_request_, next_reply()));
}

void Crossbar::arbitrate() {
  next_request_ = kNever;
  about_to_bid_.for_each([this](unsigned sm) {
    if (bid_at_[sm] <= now()) return bid(sm);
    next_request_ = std::min(next_request_, bid_at_[sm]);
  });
  wanted_outputs_.for_each([this](unsigned output) { grant(output); });
}

void Crossbar::bid(unsigned sm) {
  Input& input = inputs_[sm];
  while (head_is_overwritten(input)) {
    Transaction& needless = *input.queue.pop().transaction;
    input.port.release();
    needless.set_response_status(tlm::TLM_OK_RESPONSE);
    input.port.respond(needless, sc_core::SC_ZERO_TIME);
  }
  const Request& request = input.queue.front();
  // The head books its cluster's path once, and bids when its turn there has come.
  if (!std::exchange(input.booked, true)) {
    bid_at_[sm] = clusters_[input.cluster].request_path.book(now(), request.bytes);
    if (bid_at_[sm] > now()) {
      next_request_ = std::min(next_request_, bid_at_[sm]);
      return;
    }
  }
  input.booked = false;
  about_to_bid_.remove(sm);
  Output& output = outputs_[request.output];
  input.next_bidder = kNoInput;
  (output.first_bidder == kNoInput ? output.first_bidder : inputs_[output.last_bidder].next_bidder) = sm;
  output.last_bidder = sm;
  wanted_outputs_.add(request.output);
}

void Crossbar::grant(unsigned index) {
  Output& output = outputs_[index];
  if (output.port.ready_at() <= now()) {
    const unsigned sm = output.first_bidder;
    Input& input = inputs_[sm];
    output.first_bidder = input.next_bidder;
    const Request request = input.queue.pop();
    input.request_path.book(now(), request.bytes);
    input.port.release();
    if (!input.queue.empty()) {
      schedule_head(sm);
      input.queue.front().transaction->prefetch();
    }
    ++requests_;
    request_bytes_ += request.bytes;
    output.port.send(*request.transaction, now());
    if (output.first_bidder == kNoInput) return wanted_outputs_.remove(index);
  }
  next_request_ = std::min(next_request_, output.port.ready_at());
}

void Crossbar::on_accept(unsigned output) {
  if (outputs_[output].first_bidder == kNoInput) return;
  next_request_ = std::min(next_request_, outputs_[output].port.ready_at());
  wake_by(next_request_);
}

void Crossbar::on_response(unsigned output, Transaction& transaction, const sc_core::sc_time& delay) {
  const Cycle way_back = config_.reply_latency + outputs_[output].distance + inputs_[transaction.sm].distance;
  if (!transaction.returns_data()) {  // an acknowledgement takes no room on the way back
    const Cycle latency = transaction.op == BusOp::kTranslate ? 0 : way_back + 1;
    return inputs_[transaction.sm].port.respond(transaction, delay + duration(latency));
  }
  const Reply reply{.transaction = &transaction,
                    .due = edge_after(delay) + way_back,
                    .rank = now() * outputs_.size() + output,
                    .sm = transaction.sm,
                    .bytes = static_cast<std::uint16_t>(transaction.sector_bytes()),
                    .shared = transaction.shares_reply};
  const unsigned slot = reply.due % kWheelSize;
  std::vector<Reply>& bucket = replies_[slot];
  bucket.push_back(reply);
  for (auto at = bucket.end() - 1; at != bucket.begin() && at[-1].rank > at->rank; --at)
    std::swap(at[-1], *at);
  if (bucket.size() == 1) {
    reply_cycles_[slot / 64] |= bit(slot % 64);
    wake_by(now() + 1 + (reply.due - now() - 1) % kWheelSize);
  }
}

void Crossbar::send_replies() {
  const unsigned slot = now() % kWheelSize;
  std::erase_if(replies_[slot], [this](const Reply& reply) {
    if (reply.due > now()) return false;
    Input& input = inputs_[reply.sm];
    const Cycle left = clusters_[input.cluster].reply_path.book(now(), reply.shared ? 0 : reply.bytes);
    const Cycle start = input.reply_path.book(left, reply.bytes);
    reply_bytes_ += reply.bytes;
    input.port.respond(*reply.transaction, duration(start - now()));
    return true;
  });
  if (replies_[slot].empty()) reply_cycles_[slot / 64] &= ~bit(slot % 64);
}

Cycle Crossbar::next_reply() const {
  for (Cycle cycle = now() + 1; cycle <= now() + kWheelSize; cycle = (cycle | 63) + 1) {
    const std::uint64_t marks = reply_cycles_[cycle % kWheelSize / 64] >> (cycle % 64);
    if (marks != 0) return cycle + std::countr_zero(marks);
  }
  return kNever;
}

void Crossbar::show(SignalSink& sink) const {
  sink.bits("requests", 32, requests_);
  sink.bits("request_bytes", 32, request_bytes_);
  sink.bits("reply_bytes", 32, reply_bytes_);
}

void Crossbar::report(Counters& counters) const {
  counters.add("crossbar_requests", requests_);
  counters.add("crossbar_request_bytes", request_bytes_);
  counters.add("crossbar_reply_bytes", reply_bytes_);
}

}  // namespace heddle
