#pragma once

#include <stdexcept>
#include <tlm>
#include <utility>

#include "systemc/kernel/block.h"
#include "systemc/memory/stage_trace.h"
#include "systemc/memory/transaction.h"

namespace heddle {

// A block with TLM sockets. What a call on a socket changes at time t counts only from the first edge after
// t, so it does not matter which of two clocks with an edge at t runs first.
//
// The base protocol has no way to cancel a transaction, so the blocks on both sides of a socket are reset
// together: a target forgets what it holds, and the initiator takes its transactions back into its pool.
class TlmBlock : public Block {
 public:
  // The first edge that sees a call with this timing annotation.
  Cycle edge_after(const sc_core::sc_time& delay) const {
    const ClockDomain& domain = clock().domain();
    return domain.edge_after((keeps_own_time_ ? duration(now()).value() : domain.present()) + delay.value());
  }
  // For a block whose clock does not follow SystemC's time: every call then comes at its clock's last edge.
  void keep_own_time() { keeps_own_time_ = true; }

  void reset() override { alarm_ = 0; }

 protected:
  using Block::Block;

  sc_core::sc_time duration(Cycle cycles) const { return clock().domain().time_of(cycles); }

  // Like wake_at, for a block whose every tick asks again for what it still needs. Far wake-ups cost the
  // clock a heap entry, so this keeps only the earliest.
  void wake_by(Cycle cycle) {
    if (cycle <= now() + 1) return stay_awake();
    if (cycle <= now() + kNear) return wake_at(cycle);
    if (cycle == kNever || (alarm_ > now() && alarm_ <= cycle)) return;
    alarm_ = cycle;
    wake_at(cycle);
  }

 private:
  static constexpr Cycle kNear = 48;
  Cycle alarm_ = 0;
  bool keeps_own_time_ = false;
};

// The initiator's side of the base protocol, for any target. Owner has on_accept(index), called when a
// request that was held is let go, and on_response(index, transaction, delay).
template <class Owner>
class InitiatorEnd final : public tlm::tlm_bw_transport_if<> {
 public:
  void bind(Owner& owner, unsigned index, tlm::tlm_initiator_socket<>& socket) {
    owner_ = &owner;
    index_ = index;
    socket_ = &socket;
    socket.bind(*this);
  }

  // The first cycle in which a request may be sent; kNever while the target holds the last one.
  Cycle ready_at() const { return ready_at_; }

  void send(Transaction& transaction, Cycle now) {
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    open_ = &transaction;
    ready_at_ = kNever;
    const tlm::tlm_sync_enum status = (*socket_)->nb_transport_fw(transaction, phase, delay);
    trace_.request.enter(transaction, now);
    if (status == tlm::TLM_ACCEPTED) return;
    open_ = nullptr;
    ready_at_ = delay.value() == 0 ? now + 1 : owner_->edge_after(delay);
    trace_.request.leave(&transaction, ready_at_ - 1);
    if (status == tlm::TLM_UPDATED && phase == tlm::END_REQ) return;
    if (status == tlm::TLM_UPDATED) {
      phase = tlm::END_RESP;
      sc_core::sc_time end = delay;
      (*socket_)->nb_transport_fw(transaction, phase, end);
    }
    take_response(transaction, delay);
  }

  unsigned debug(tlm::tlm_generic_payload& payload) { return (*socket_)->transport_dbg(payload); }

  void reset() {
    ready_at_ = 0;
    open_ = nullptr;
    trace_.reset();
  }
  void show(SignalSink& sink, std::string_view name) const { trace_.show(sink, name, *owner_); }

 private:
  void take_response(Transaction& transaction, const sc_core::sc_time& delay) {
    if (trace_.response.recording()) [[unlikely]] {
      trace_.response.enter(transaction, owner_->edge_after(delay), owner_->edge_after(delay));
    }
    owner_->on_response(index_, transaction, delay);
  }

  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override {
    if (phase != tlm::END_REQ && phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;  // an ignorable phase
    if (&payload == open_) {  // a response ends its request too
      open_ = nullptr;
      ready_at_ = owner_->edge_after(delay);
      trace_.request.leave(static_cast<Transaction*>(&payload), ready_at_);
      owner_->on_accept(index_);
    }
    if (phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;
    take_response(static_cast<Transaction&>(payload), delay);
    phase = tlm::END_RESP;
    return tlm::TLM_COMPLETED;
  }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}

  Cycle ready_at_ = 0;
  const tlm::tlm_generic_payload* open_ = nullptr;
  Owner* owner_ = nullptr;
  tlm::tlm_initiator_socket<>* socket_ = nullptr;
  SocketTrace trace_;
  unsigned index_ = 0;
};

// What a target does with a request.
enum class Admission : std::uint8_t {
  kAccept,    // END_REQ at once
  kHold,      // its queue is now full: END_REQ comes with release()
  kComplete,  // served on the spot
};

// The target's side, for an InitiatorEnd; any other initiator goes through a BaseProtocolPort. Owner has
// Admission on_request(index, transaction, delay), and may have unsigned on_debug(payload).
template <class Owner>
class TargetEnd final : public tlm::tlm_fw_transport_if<> {
 public:
  tlm::tlm_target_socket<> socket{sc_core::sc_gen_unique_name("target")};

  void bind(Owner& owner, unsigned index) {
    owner_ = &owner;
    index_ = index;
    socket.bind(*this);
  }

  Transaction* held() const { return held_; }
  void release() {
    if (held_ == nullptr) return;
    trace_.request.leave(held_, owner_->clock().now());
    tlm::tlm_phase phase = tlm::END_REQ;
    sc_core::sc_time delay;
    socket->nb_transport_bw(*std::exchange(held_, nullptr), phase, delay);
  }

  void respond(Transaction& transaction, sc_core::sc_time delay) {
    if (trace_.response.recording()) [[unlikely]] {
      const Cycle sent = owner_->edge_after(delay) - 1;
      if (held_ == &transaction) trace_.request.leave(held_, sent);
      trace_.response.enter(transaction, sent, sent);
    }
    if (held_ == &transaction) held_ = nullptr;
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    if (socket->nb_transport_bw(transaction, phase, delay) == tlm::TLM_ACCEPTED) {
      throw std::logic_error(std::string(socket.name()) + ": the initiator must take a response at once");
    }
  }

  void reset() {
    held_ = nullptr;
    trace_.reset();
  }
  void show(SignalSink& sink, std::string_view name) const { trace_.show(sink, name, *owner_); }

 private:
  void trace_request(const Transaction& transaction, Cycle seen, Admission admission) {
    trace_.request.enter(transaction, seen, admission == Admission::kHold ? kNever : seen);
    if (admission == Admission::kComplete) trace_.response.enter(transaction, seen, seen);
  }

  tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override {
    Transaction* transaction = Transaction::of(payload);
    if (transaction == nullptr) {
      payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
      return tlm::TLM_COMPLETED;
    }
    const Admission admission = owner_->on_request(index_, *transaction, delay);
    if (trace_.request.recording()) [[unlikely]] {
      trace_request(*transaction, owner_->edge_after(delay), admission);
    }
    switch (admission) {
      case Admission::kAccept:
        phase = tlm::END_REQ;
        return tlm::TLM_UPDATED;
      case Admission::kHold:
        held_ = transaction;
        return tlm::TLM_ACCEPTED;
      case Admission::kComplete:
        break;
    }
    return tlm::TLM_COMPLETED;
  }
  void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& /*delay*/) override {
    payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
  }
  bool get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override {
    return false;
  }
  unsigned transport_dbg(tlm::tlm_generic_payload& payload) override {
    if constexpr (requires { owner_->on_debug(payload); }) return owner_->on_debug(payload);
    return 0;
  }

  Transaction* held_ = nullptr;
  Owner* owner_ = nullptr;
  SocketTrace trace_;
  unsigned index_ = 0;
};

}  // namespace heddle
