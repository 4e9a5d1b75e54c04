#pragma once

#include <functional>
#include <vector>

#include "systemc/kernel/delay_line.h"
#include "systemc/memory/ported/conversions.h"
#include "systemc/memory/tlm_ends.h"

namespace heddle {

// A TLM initiator that sends what a stream of requests asks for, and answers with a stream of replies. A
// request stays in its stream until END_REQ.
template <class Request, class Reply>
class StreamsToTlm {
 public:
  tlm::tlm_initiator_socket<> socket{sc_core::sc_gen_unique_name("initiator")};

  // Cycles are those of `timekeeper`. The callbacks may be empty.
  void bind(const TlmBlock& timekeeper, std::function<void()> on_news = {},
            std::function<void(Transaction&)> on_response = {}) {
    timekeeper_ = &timekeeper;
    on_news_ = std::move(on_news);
    on_response_ = std::move(on_response);
    port_.bind(*this, 0, socket);
  }

  // The request that send() would take in this cycle, or null.
  const Request* next(const auto& requests, Cycle now) const {
    return !is_sending_ && port_.ready_at() <= now ? requests.peek() : nullptr;
  }
  // `adjust` sees the transaction before it leaves.
  void send(const Request& request, Cycle now, auto adjust) {
    Transaction& transaction = make_transaction(pool_, request);
    adjust(transaction);
    transaction.describe();
    is_sending_ = true;
    newest_ = unanswered_.emplace_back(&transaction);
    port_.send(transaction, now);
  }
  // Pops the request that was sent last, if the target has accepted it.
  void retire(auto& requests) {
    if (port_.ready_at() != kNever && std::exchange(is_sending_, false)) requests.pop();
  }
  // The first cycle in which next() can give a request; kNever while the target holds one.
  Cycle ready_at() const { return port_.ready_at(); }

  // The first edge that sees each response is when its reply is due.
  const DelayLine<Transaction*>& responses() const { return responses_; }
  // Pushes the oldest reply, if it is due by `cycle` and there is room.
  void deliver(auto& replies, Cycle cycle) {
    if (responses_.empty() || responses_.next_due() > cycle || !replies.ready()) return;
    Transaction& transaction = *responses_.pop();
    transaction.check_response(timekeeper_->name());
    make_reply(transaction, replies.push());
    transaction.release();
  }

  // Whether the oldest reply is that of the last request.
  bool answers_newest() const { return !responses_.empty() && responses_.front() == newest_; }
  bool waits_for_target() const { return !unanswered_.empty(); }
  bool idle() const { return unanswered_.empty() && responses_.empty(); }

  // These two answer in no time, through `serve(transaction)` and not through the target. The first is for a
  // new request. The second is for all that the target still has, whose responses are then dropped.
  void serve_untimed(const Request& request, auto serve) { finish(make_transaction(pool_, request), serve); }
  void overtake_target(auto& requests, auto serve) {
    if (std::exchange(is_sending_, false)) requests.pop();
    for (const Transaction* sent : std::exchange(unanswered_, {})) {
      Transaction& copy = pool_.take(sent->op, sent->line_address, sent->sectors);
      copy.tag = sent->tag;
      copy.bytes = sent->bytes;
      copy.data = sent->data;
      finish(copy, serve);
    }
  }
  unsigned debug(tlm::tlm_generic_payload& payload) { return port_.debug(payload); }

  void reset() {
    port_.reset();
    pool_.reset();
    unanswered_.clear();
    responses_ = {};
    is_sending_ = false;
  }

 private:
  friend class InitiatorEnd<StreamsToTlm>;

  void finish(Transaction& transaction, auto serve) {
    serve(transaction);
    newest_ = &transaction;
    transaction.set_response_status(tlm::TLM_OK_RESPONSE);
    responses_.push(0, &transaction);
  }

  Cycle edge_after(const sc_core::sc_time& delay) const { return timekeeper_->edge_after(delay); }
  void on_accept(unsigned /*index*/) {
    if (on_news_) on_news_();
  }
  void on_response(unsigned /*index*/, Transaction& transaction, const sc_core::sc_time& delay) {
    if (std::erase(unanswered_, &transaction) == 0) return transaction.release();
    responses_.push(edge_after(delay), &transaction);
    if (on_response_) on_response_(transaction);
    if (on_news_) on_news_();
  }

  const TlmBlock* timekeeper_ = nullptr;
  std::function<void()> on_news_;
  std::function<void(Transaction&)> on_response_;
  InitiatorEnd<StreamsToTlm> port_;
  TransactionPool pool_;
  std::vector<Transaction*> unanswered_;  // oldest first
  DelayLine<Transaction*> responses_;
  const Transaction* newest_ = nullptr;
  bool is_sending_ = false;
};

}  // namespace heddle
