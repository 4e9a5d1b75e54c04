#pragma once

#include <map>
#include <string>
#include <tlm>
#include <vector>

namespace heddle::test {

// Sits between two sockets and lists every breach of TLM-2.0's base protocol.
class ProtocolChecker : public sc_core::sc_module, tlm::tlm_fw_transport_if<>, tlm::tlm_bw_transport_if<> {
 public:
  tlm::tlm_target_socket<> target{"target"};
  tlm::tlm_initiator_socket<> initiator{"initiator"};

  explicit ProtocolChecker(const sc_core::sc_module_name& name = sc_core::sc_gen_unique_name("checker"))
      : sc_module(name) {
    target.bind(*this);
    initiator.bind(*this);
  }
  void insert(tlm::tlm_initiator_socket<>& from, tlm::tlm_target_socket<>& to) {
    from.bind(target);
    initiator.bind(to);
  }

  std::size_t unfinished() const { return open_.size(); }
  std::vector<std::string> breaches;
  bool takes_any_payload = false;  // if not, each must be as plain as Heddle's initiators promise
  unsigned requests = 0, held_requests = 0;

 private:
  using Payload = tlm::tlm_generic_payload;
  struct Open {
    unsigned phase;
    sc_core::sc_time time;
    std::uint64_t address;
    unsigned length;
    tlm::tlm_command command;
  };

  void require(bool holds, const char* rule) {
    if (!holds) breaches.push_back(sc_core::sc_time_stamp().to_string() + ": " + rule);
  }

  void begin(const Payload& payload, const sc_core::sc_time& time) {
    ++requests;
    require(request_ == nullptr && time >= request_ended_, "BEGIN_REQ before the last request ended");
    require(!open_.contains(&payload), "a payload is in use twice");
    if (!takes_any_payload) {
      require(payload.has_mm() && payload.get_ref_count() > 0, "no memory manager");
      require(payload.get_data_ptr() != nullptr && payload.get_data_length() > 0, "no data");
      require(payload.get_streaming_width() >= payload.get_data_length(), "streaming");
      require(payload.get_byte_enable_ptr() == nullptr || payload.get_byte_enable_length() > 0,
              "no byte enables");
    }
    require(payload.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE, "a response status in a request");
    request_ = &payload;
    open_[&payload] = {tlm::BEGIN_REQ, time, payload.get_address(), payload.get_data_length(),
                       payload.get_command()};
  }

  void advance(const Payload& payload, unsigned phase, const sc_core::sc_time& time, bool shortcut = false) {
    const auto found = open_.find(&payload);
    if (found == open_.end()) return require(false, "a phase of no transaction");
    Open& open = found->second;
    require(phase > open.phase && (shortcut || phase != tlm::END_RESP || open.phase == tlm::BEGIN_RESP),
            "phases out of order");
    require(time >= open.time, "time runs backwards");
    const bool given_up = shortcut && open.phase == tlm::END_REQ;  // by the initiator
    if (open.phase < tlm::BEGIN_RESP && phase >= tlm::BEGIN_RESP && !given_up) {
      require(payload.get_response_status() != tlm::TLM_INCOMPLETE_RESPONSE, "no response status");
      require(open.address == payload.get_address() && open.length == payload.get_data_length() &&
                  open.command == payload.get_command(),
              "the target changed the request");
    }
    if (request_ == &payload) {
      request_ = nullptr;
      request_ended_ = time;
    }
    if (phase == tlm::BEGIN_RESP) {
      require(response_ == nullptr && (!takes_any_payload || time >= response_ended_),
              "BEGIN_RESP before the last response ended");
      response_ = &payload;
    }
    open.phase = phase;
    open.time = time;
    if (phase != tlm::END_RESP) return;
    if (response_ == &payload) {
      response_ = nullptr;
      response_ended_ = time;
    }
    open_.erase(found);
  }

  tlm::tlm_sync_enum watch(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay, auto pass_on) {
    const tlm::tlm_phase sent = phase;
    if (sent == tlm::BEGIN_REQ) {
      begin(payload, sc_core::sc_time_stamp() + delay);
    } else {
      advance(payload, sent, sc_core::sc_time_stamp() + delay);
    }
    const tlm::tlm_sync_enum status = pass_on();
    const sc_core::sc_time time = sc_core::sc_time_stamp() + delay;
    if (status == tlm::TLM_ACCEPTED && sent == tlm::BEGIN_REQ) ++held_requests;
    if (status == tlm::TLM_UPDATED) advance(payload, phase, time);
    if (status == tlm::TLM_COMPLETED && sent != tlm::END_RESP) advance(payload, tlm::END_RESP, time, true);
    return status;
  }

  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override {
    if (phase > tlm::END_RESP) {
      const tlm::tlm_sync_enum status = initiator->nb_transport_fw(payload, phase, delay);
      require(status == tlm::TLM_ACCEPTED, "an ignorable phase was not ignored");
      return status;
    }
    require(phase == tlm::BEGIN_REQ || phase == tlm::END_RESP, "a target's phase on the forward path");
    return watch(payload, phase, delay, [&] { return initiator->nb_transport_fw(payload, phase, delay); });
  }
  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override {
    if (phase > tlm::END_RESP) {
      const tlm::tlm_sync_enum status = target->nb_transport_bw(payload, phase, delay);
      require(status == tlm::TLM_ACCEPTED, "an ignorable phase was not ignored");
      return status;
    }
    require(phase == tlm::END_REQ || phase == tlm::BEGIN_RESP, "an initiator's phase on the backward path");
    return watch(payload, phase, delay, [&] { return target->nb_transport_bw(payload, phase, delay); });
  }
  void b_transport(Payload& payload, sc_core::sc_time& delay) override {
    initiator->b_transport(payload, delay);
  }
  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) override {
    return initiator->get_direct_mem_ptr(payload, dmi);
  }
  unsigned transport_dbg(Payload& payload) override { return initiator->transport_dbg(payload); }
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}

  std::map<const Payload*, Open> open_;
  const Payload *request_ = nullptr, *response_ = nullptr;
  sc_core::sc_time request_ended_, response_ended_;
};

}  // namespace heddle::test
