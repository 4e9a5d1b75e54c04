#include "systemc/memory/crossbar_exit.h"

namespace heddle {

CrossbarExit::CrossbarExit(const sc_core::sc_module_name& name, ClockGroup& clock, unsigned lanes,
                           Cycle credit_latency)
    : TlmBlock(name, clock), credit_latency_(credit_latency), lanes_(lanes) {
  keep_members_warm(this + 1);
  keep_warm(lanes_.data(), lanes * sizeof(Lane));
  for (unsigned lane = 0; lane < lanes; ++lane)
    lanes_[lane].port.bind(*this, lane, sockets_.emplace_back(sc_core::sc_gen_unique_name("initiator")));
}

void CrossbarExit::reset() {
  TlmBlock::reset();
  for (Lane& lane : lanes_) {
    lane.requests = {};
    lane.port.reset();
    lane.trace.reset();
  }
}

void CrossbarExit::receive(std::span<const GrantedRequest> requests) {
  for (const GrantedRequest& request : requests) {
    Lane& lane = lanes_[request.lane];
    lane.requests.push(request.due, request.transaction);
    lane.trace.enter(*request.transaction, edge_after(sc_core::SC_ZERO_TIME));
    if (lane.requests.size() == 1) wake_by(lane.next_departure());
  }
}

void CrossbarExit::tick() {
  Cycle next = kNever;
  for (std::uint8_t index = 0; Lane & lane : lanes_) {
    if (lane.next_departure() <= now()) {
      Transaction& request = *lane.requests.pop();
      ++passed_;
      lane.trace.leave(&request, now());
      news_o.send({.due = now() + credit_latency_, .lane = index});
      lane.port.send(request, now());
    }
    next = std::min(next, lane.next_departure());
    ++index;
  }
  wake_by(next);
}

void CrossbarExit::on_response(unsigned lane, Transaction& transaction, const sc_core::sc_time& delay) {
  const Cycle due = edge_after(delay);
  news_o.send({.transaction = &transaction,
               .due = due,
               .sm = transaction.sm,
               .lane = static_cast<std::uint8_t>(lane),
               .shared = transaction.shares_reply,
               .sectors = static_cast<std::uint8_t>(
                   transaction.returns_data() ? count_sectors(transaction.sectors) : 0)});
}

void CrossbarExit::show(SignalSink& sink) const {
  for (unsigned lane = 0; lane < lanes_.size(); ++lane)
    lanes_[lane].trace.show(sink, lane == 0 ? "lane0" : "lane1", *this);
}

}  // namespace heddle
