#pragma once

#include <deque>
#include <functional>
#include <limits>
#include <map>

#include "systemc/memory/ported/conversions.h"
#include "systemc/memory/tlm_ends.h"

namespace heddle {

// A TLM target that hands its transactions on as a stream of requests, and answers them from a stream of
// replies. Each request gets the lowest id that is free. An id is free from the cycle after its reply, since
// the other side may see that reply leave only then.
template <class Request, class Reply>
class TlmToStreams {
 public:
  struct Sent {
    Transaction* transaction;
    Cycle since;
  };

  // Cycles are those of `timekeeper`. The callbacks may be empty.
  void bind(const TlmBlock& timekeeper, std::function<void(Transaction&, Cycle arrival)> on_arrival = {},
            std::function<void(tlm::tlm_generic_payload&)> on_debug = {}) {
    timekeeper_ = &timekeeper;
    on_arrival_ = std::move(on_arrival);
    on_debug_ = std::move(on_debug);
    port_.bind(*this, 0);
  }
  tlm::tlm_target_socket<>& socket() { return port_.socket; }

  // Pushes the oldest request, if it has arrived by `cycle` and there is room. Returns it, or null.
  Request* offer(auto& requests, Cycle cycle) {
    if (next_arrival() > cycle || in_flight_.size() + 1 == kIds || !requests.ready()) return nullptr;
    const Sent sent = waiting_.front();
    waiting_.pop_front();
    Request& request = requests.push();
    make_request(*sent.transaction, request);
    request.id = take_id();
    in_flight_.emplace(request.id, sent);
    return &request;
  }

  // Ends a cycle. The initiator may go on while at most one request is waiting, here or in the stream.
  void end_cycle(unsigned in_stream) {
    in_stream_ = in_stream;
    lowest_free_ = std::min(lowest_free_, std::exchange(just_answered_, kIds));
    if (has_room()) port_.release();
  }

  // The transaction that has this id, or null.
  Transaction* find(std::uint16_t id) const {
    const auto found = in_flight_.find(id);
    return found != in_flight_.end() ? found->second.transaction : nullptr;
  }
  // The reply's id must be in flight. `observe` sees the finished transaction.
  void answer(const Reply& reply, auto observe) {
    Transaction& transaction = *in_flight_.extract(reply.id).mapped().transaction;
    just_answered_ = reply.id;
    take_reply(reply, transaction);
    observe(transaction);
    transaction.set_response_status(tlm::TLM_OK_RESPONSE);
    port_.respond(transaction, sc_core::SC_ZERO_TIME);
  }

  Cycle next_arrival() const { return waiting_.empty() ? kNever : waiting_.front().since; }
  bool idle() const { return waiting_.empty() && in_flight_.empty(); }
  const std::map<std::uint16_t, Sent>& in_flight() const { return in_flight_; }
  // Whether it holds a transaction, waiting or in flight, for which this is true.
  bool holds(auto wanted) const {
    return std::ranges::any_of(waiting_, [&](const Sent& sent) { return wanted(*sent.transaction); }) ||
           std::ranges::any_of(in_flight_,
                               [&](const auto& entry) { return wanted(*entry.second.transaction); });
  }

  void reset() {
    port_.reset();
    waiting_.clear();
    in_flight_.clear();
    lowest_free_ = 0;
    just_answered_ = kIds;
    in_stream_ = 0;
  }

 private:
  friend class TargetEnd<TlmToStreams>;
  static constexpr unsigned kIds = std::numeric_limits<std::uint16_t>::max() + 1;

  bool has_room() const { return waiting_.size() + in_stream_ <= 1; }
  std::uint16_t take_id() {
    while (lowest_free_ == just_answered_ || in_flight_.contains(lowest_free_)) ++lowest_free_;
    return lowest_free_;
  }

  ClockGroup& clock() const { return timekeeper_->clock(); }
  Cycle edge_after(const sc_core::sc_time& delay) const { return timekeeper_->edge_after(delay); }
  Admission on_request(unsigned /*index*/, Transaction& transaction, const sc_core::sc_time& delay) {
    waiting_.push_back({&transaction, edge_after(delay)});
    if (on_arrival_) on_arrival_(transaction, waiting_.back().since);
    return has_room() ? Admission::kAccept : Admission::kHold;
  }
  unsigned on_debug(tlm::tlm_generic_payload& payload) {
    if (!on_debug_) return 0;
    on_debug_(payload);
    return payload.get_data_length();
  }

  const TlmBlock* timekeeper_ = nullptr;
  std::function<void(Transaction&, Cycle)> on_arrival_;
  std::function<void(tlm::tlm_generic_payload&)> on_debug_;
  TargetEnd<TlmToStreams> port_;
  std::deque<Sent> waiting_;  // at most two
  std::map<std::uint16_t, Sent> in_flight_;
  unsigned lowest_free_ = 0;  // no id below it is free
  unsigned just_answered_ = kIds;
  unsigned in_stream_ = 0;
};

}  // namespace heddle
