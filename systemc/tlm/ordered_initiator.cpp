#include "systemc/tlm/ordered_initiator.h"

#include <algorithm>
#include <string>
#include <utility>

namespace heddle {

OrderedInitiator::OrderedInitiator(const sc_core::sc_module_name& name, tlm::tlm_initiator_socket<>& socket)
    : sc_module(name), socket_(socket) {
  socket.bind(*this);
  SC_HAS_PROCESS(OrderedInitiator);
  SC_METHOD(advance);
  sensitive << work_;
  dont_initialize();
}

void OrderedInitiator::read(std::uint64_t address, unsigned bytes, Callbacks callbacks) {
  enqueue(tlm::TLM_READ_COMMAND, address, bytes, std::move(callbacks));
}

void OrderedInitiator::write(std::uint64_t address, std::span<const std::uint8_t> data,
                             std::span<const std::uint8_t> enables, Callbacks callbacks) {
  Access& access = enqueue(tlm::TLM_WRITE_COMMAND, address, data.size(), std::move(callbacks));
  std::ranges::copy(data, access.data.begin());
  // Many targets refuse byte enables, so they go along only if they are needed.
  if (std::ranges::find(enables, TLM_BYTE_DISABLED) == enables.end()) return;
  access.enables.assign(enables.begin(), enables.end());
  access.set_byte_enable_ptr(access.enables.data());
  access.set_byte_enable_length(access.enables.size());
}

OrderedInitiator::Access& OrderedInitiator::enqueue(tlm::tlm_command command, std::uint64_t address,
                                                    unsigned bytes, Callbacks callbacks) {
  if (free_.empty()) free_.push_back(&pool_.emplace_back());
  Access& access = *free_.back();
  free_.pop_back();
  access.set_mm(this);
  access.acquire();
  access.first_address = address;
  access.last_address = address + bytes - 1;
  access.data.assign(bytes, 0);
  access.callbacks = std::move(callbacks);
  access.set_command(command);
  access.set_address(address);
  access.set_data_ptr(access.data.data());
  access.set_data_length(bytes);
  access.set_streaming_width(bytes);
  access.set_byte_enable_ptr(nullptr);
  access.set_byte_enable_length(0);
  access.set_dmi_allowed(false);
  access.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  unsent_.push_back(&access);
  work_.notify(sc_core::SC_ZERO_TIME);
  return access;
}

void OrderedInitiator::free(tlm::tlm_generic_payload* payload) {
  payload->reset();
  free_.push_back(static_cast<Access*>(payload));
}

void OrderedInitiator::abandon() {
  for (Access* access : in_flight_) access->callbacks = {};
  for (Access* access : std::exchange(unsent_, {})) access->release();
}

// An event keeps only its earliest notification, so this asks again for all that it still waits for.
void OrderedInitiator::advance() {
  const sc_core::sc_time& now = sc_core::sc_time_stamp();
  for (;;) {
    if (!responses_.empty() && responses_.begin()->first <= now) {
      finish(*responses_.extract(responses_.begin()).mapped());
    } else if (!unsent_.empty() && may_send(*unsent_.front())) {
      Access& access = *unsent_.front();
      unsent_.pop_front();
      send(access);
    } else {
      break;
    }
  }
  if (!responses_.empty()) work_.notify(responses_.begin()->first - now);
  if (!unsent_.empty() && request_ended_ > now) work_.notify(request_ended_ - now);
}

bool OrderedInitiator::may_send(const Access& access) const {
  return open_request_ == nullptr && request_ended_ <= sc_core::sc_time_stamp() &&
         std::ranges::none_of(in_flight_, [&](const Access* other) {
           return other->first_address <= access.last_address && access.first_address <= other->last_address;
         });
}

void OrderedInitiator::send(Access& access) {
  in_flight_.push_back(&access);
  open_request_ = &access;
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay;
  const tlm::tlm_sync_enum status = socket_->nb_transport_fw(access, phase, delay);
  if (status == tlm::TLM_COMPLETED) take_phase(access, true, delay);
  if (status == tlm::TLM_UPDATED && phase == tlm::END_REQ) take_phase(access, false, delay);
  if (status == tlm::TLM_UPDATED && phase == tlm::BEGIN_RESP) {
    take_phase(access, true, delay);
    phase = tlm::END_RESP;
    socket_->nb_transport_fw(access, phase, delay);
  }
  if (access.callbacks.sent) access.callbacks.sent();
}

tlm::tlm_sync_enum OrderedInitiator::nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                                     sc_core::sc_time& delay) {
  if (phase != tlm::END_REQ && phase != tlm::BEGIN_RESP) return tlm::TLM_ACCEPTED;  // an ignorable phase
  const auto access = std::ranges::find(in_flight_, &payload);
  const auto is_this = [&](const auto& response) { return response.second == &payload; };
  if (access == in_flight_.end() || std::ranges::any_of(responses_, is_this)) {
    const std::string message =
        std::string(socket_.name()) + ": " + phase.get_name() + " came for a payload that awaits no response";
    SC_REPORT_ERROR("heddle/base_protocol", message.c_str());
    return tlm::TLM_COMPLETED;
  }
  take_phase(**access, phase == tlm::BEGIN_RESP, delay);
  return phase == tlm::BEGIN_RESP ? tlm::TLM_COMPLETED : tlm::TLM_ACCEPTED;
}

void OrderedInitiator::take_phase(Access& access, bool is_response, const sc_core::sc_time& delay) {
  if (open_request_ == &access) {  // a response ends its request too
    open_request_ = nullptr;
    request_ended_ = sc_core::sc_time_stamp() + delay;
  }
  if (is_response) responses_.emplace(sc_core::sc_time_stamp() + delay, &access);
  work_.notify(delay);
}

void OrderedInitiator::finish(Access& access) {
  std::erase(in_flight_, &access);
  const Callbacks callbacks = std::exchange(access.callbacks, {});
  if (callbacks.answered) callbacks.answered(access.get_response_status(), access.data);
  access.release();
}

}  // namespace heddle
