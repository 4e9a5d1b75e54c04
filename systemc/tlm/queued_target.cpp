#include "systemc/tlm/queued_target.h"

#include <string>
#include <utility>

namespace heddle {

QueuedTarget::QueuedTarget(const sc_core::sc_module_name& name, tlm::tlm_target_socket<>& socket,
                           const Debug& debug)
    : sc_module(name), socket_(socket), debug_(debug) {
  socket.bind(*this);
  SC_HAS_PROCESS(QueuedTarget);
  SC_METHOD(send_responses);
  sensitive << response_due_;
  dont_initialize();
}

tlm::tlm_sync_enum QueuedTarget::nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                                 sc_core::sc_time& delay) {
  if (phase == tlm::BEGIN_REQ) {
    if (std::exchange(request_open_, true)) {
      report_breach("BEGIN_REQ came before the previous request had its END_REQ");
      payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
      return tlm::TLM_COMPLETED;
    }
    arrive(payload, delay, nullptr);
  } else if (phase == tlm::END_RESP) {
    if (responding_ && responding_->payload == &payload) {
      end_response(delay);
    } else {
      report_breach("END_RESP came for a payload that has no response in progress");
    }
    return tlm::TLM_COMPLETED;
  } else if (phase == tlm::END_REQ || phase == tlm::BEGIN_RESP || phase == tlm::UNINITIALIZED_PHASE) {
    report_breach("an initiator may send only BEGIN_REQ, END_RESP and ignorable phases");
  }
  return tlm::TLM_ACCEPTED;
}

void QueuedTarget::b_transport(Payload& payload, sc_core::sc_time& delay) {
  sc_core::sc_event answered;
  // A thread that is killed or reset while it waits takes its payload and this event with it.
  struct Waiter {
    AccessPointer access;
    ~Waiter() { let_go(*access); }
  };
  const Waiter waiter{arrive(payload, delay, &answered)};
  sc_core::wait(answered);
  delay = sc_core::SC_ZERO_TIME;
}

bool QueuedTarget::get_direct_mem_ptr(Payload& /*payload*/, tlm::tlm_dmi& dmi) {
  dmi.init();
  dmi.allow_read_write();  // the refusal covers every address and both directions
  return false;
}

QueuedTarget::AccessPointer QueuedTarget::arrive(Payload& payload, const sc_core::sc_time& delay,
                                                 sc_core::sc_event* blocking) {
  auto access = std::make_shared<Access>(Access{&payload, blocking, blocking == nullptr && payload.has_mm()});
  if (access->referenced) payload.acquire();
  arrivals_.emplace(sc_core::sc_time_stamp() + delay, access);
  return access;
}

QueuedTarget::AccessPointer QueuedTarget::take() {
  while (!arrivals_.empty() && arrivals_.begin()->first < sc_core::sc_time_stamp()) {
    AccessPointer access = std::move(arrivals_.extract(arrivals_.begin()).mapped());
    if (access->payload != nullptr) return access;
  }
  return nullptr;
}

void QueuedTarget::end_request(const AccessPointer& access) {
  if (access->blocking != nullptr) return;
  request_open_ = false;
  tlm::tlm_phase phase = tlm::END_REQ;
  sc_core::sc_time delay;
  if (socket_->nb_transport_bw(*access->payload, phase, delay) == tlm::TLM_COMPLETED) let_go(*access);
}

void QueuedTarget::respond(const AccessPointer& access, tlm::tlm_response_status status) {
  if (access->payload == nullptr) return;
  access->payload->set_dmi_allowed(false);
  access->payload->set_response_status(status);
  if (access->blocking != nullptr) return access->blocking->notify();
  responses_.push_back(access);
  response_due_.notify(sc_core::SC_ZERO_TIME);
}

void QueuedTarget::send_responses() {
  while (!responding_ && !responses_.empty()) {
    if (response_ended_ > sc_core::sc_time_stamp())
      return response_due_.notify(response_ended_ - sc_core::sc_time_stamp());
    responding_ = std::move(responses_.front());
    responses_.pop_front();
    tlm::tlm_phase phase = tlm::BEGIN_RESP;
    sc_core::sc_time delay;
    // The initiator may also have sent END_RESP from within the call.
    if (socket_->nb_transport_bw(*responding_->payload, phase, delay) != tlm::TLM_ACCEPTED && responding_)
      end_response(delay);
  }
}

void QueuedTarget::end_response(const sc_core::sc_time& delay) {
  let_go(*std::exchange(responding_, nullptr));
  response_ended_ = sc_core::sc_time_stamp() + delay;
  if (!responses_.empty()) response_due_.notify(delay);
}

void QueuedTarget::report_breach(const char* rule) const {
  SC_REPORT_ERROR("heddle/base_protocol", (std::string(socket_.name()) + ": " + rule).c_str());
}

void QueuedTarget::let_go(Access& access) {
  Payload* payload = std::exchange(access.payload, nullptr);
  if (access.referenced) payload->release();
}

}  // namespace heddle
