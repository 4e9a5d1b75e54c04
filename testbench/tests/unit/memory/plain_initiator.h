#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <systemc>
#include <tlm>
#include <tlm_utils/peq_with_get.h>
#include <tlm_utils/simple_initiator_socket.h>
#include <vector>

namespace heddle::test {

TLM_DECLARE_EXTENDED_PHASE(IGNORABLE_NOTE);

struct IgnorableExtension : tlm::tlm_extension<IgnorableExtension> {
  tlm::tlm_extension_base* clone() const override { return new IgnorableExtension; }
  void copy_from(const tlm::tlm_extension_base& /*other*/) override {}
};

// A payload with its buffers, its way through the base protocol, and what became of it.
struct PlainAccess : tlm::tlm_generic_payload, tlm::tlm_mm_interface {
  enum class Ending : std::uint8_t { kCompleted, kUpdated, kForwardCall, kCompletedAtEndReq };

  PlainAccess(tlm::tlm_command command, std::uint64_t address, std::vector<unsigned char> bytes)
      : data(std::move(bytes)) {
    set_command(command);
    set_address(address);
    set_data_ptr(data.data());
    set_data_length(data.size());
    set_streaming_width(data.size());
  }
  void enable_bytes(std::vector<unsigned char> pattern) {
    enables = std::move(pattern);
    set_byte_enable_ptr(enables.data());
    set_byte_enable_length(enables.size());
  }
  void free(tlm::tlm_generic_payload* /*payload*/) override { ++times_freed; }

  std::vector<unsigned char> data, enables;
  Ending ending = Ending::kCompleted;
  sc_core::sc_time request_delay, response_delay;  // annotated on BEGIN_REQ and on END_RESP
  bool sends_note = false;                         // an ignorable phase, after BEGIN_REQ

  sc_core::sc_time sent_at, answered_at;
  unsigned answers = 0, times_freed = 0;
};

// An initiator such as a user would write, which knows nothing of Heddle.
class PlainInitiator : public sc_core::sc_module {
 public:
  tlm_utils::simple_initiator_socket<PlainInitiator> socket{"socket"};

  explicit PlainInitiator(const sc_core::sc_module_name& name = sc_core::sc_gen_unique_name("initiator"))
      : sc_module(name) {
    socket.register_nb_transport_bw(this, &PlainInitiator::backward);
    SC_HAS_PROCESS(PlainInitiator);
    SC_THREAD(send_requests);
    SC_THREAD(end_responses);
  }

  // Sends it with nb_transport, as soon as the request exclusion rule allows.
  void send(PlainAccess& access) {
    waiting_.push_back(&access);
    if (sc_core::sc_start_of_simulation_invoked()) progress_.notify(sc_core::SC_ZERO_TIME);
  }
  void send_no_more() { waiting_.clear(); }

  // From a thread.
  void transport(PlainAccess& access) {
    sc_core::sc_time delay = access.request_delay;
    access.sent_at = sc_core::sc_time_stamp() + delay;
    socket->b_transport(access, delay);
    access.answered_at = sc_core::sc_time_stamp() + delay;
    ++access.answers;
  }

  unsigned sent = 0;

 private:
  void send_requests() {
    for (;;) {
      while (waiting_.empty() || open_ != nullptr) wait(progress_);
      PlainAccess& access = *waiting_.front();
      waiting_.pop_front();
      open_ = &access;
      ++sent;
      if (access.has_mm()) access.acquire();
      access.sent_at = sc_core::sc_time_stamp() + access.request_delay;
      call(access, tlm::BEGIN_REQ, access.request_delay);
      if (access.sends_note) call(access, IGNORABLE_NOTE, access.request_delay);
    }
  }

  void end_responses() {
    for (;;) {
      wait(responses_.get_event());
      while (PlainAccess* access = responses_.get_next_transaction()) {
        call(*access, tlm::END_RESP, access->response_delay);
        if (access->has_mm()) access->release();
      }
    }
  }

  void call(PlainAccess& access, tlm::tlm_phase phase, sc_core::sc_time delay) {
    socket->nb_transport_fw(access, phase, delay);
  }

  tlm::tlm_sync_enum backward(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                              sc_core::sc_time& delay) {
    using enum PlainAccess::Ending;
    auto& access = static_cast<PlainAccess&>(payload);
    if (open_ == &access) {
      open_ = nullptr;
      progress_.notify(delay);
    }
    if (phase == tlm::END_REQ && access.ending != kCompletedAtEndReq) return tlm::TLM_ACCEPTED;
    if (phase == tlm::BEGIN_RESP) ++access.answers;
    access.answered_at = sc_core::sc_time_stamp() + delay;
    if (access.ending == kForwardCall) {
      responses_.notify(access, delay + access.response_delay);
      return tlm::TLM_ACCEPTED;
    }
    if (access.has_mm()) access.release();
    delay += access.response_delay;
    phase = tlm::END_RESP;
    return access.ending == kUpdated ? tlm::TLM_UPDATED : tlm::TLM_COMPLETED;
  }

  std::deque<PlainAccess*> waiting_;
  const PlainAccess* open_ = nullptr;
  sc_core::sc_event progress_;
  tlm_utils::peq_with_get<PlainAccess> responses_{"responses"};
};

}  // namespace heddle::test
