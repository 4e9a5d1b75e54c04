#include "systemc/tlm/l2_memory_port.h"

#include <algorithm>

namespace heddle {

L2MemoryPort::L2MemoryPort(const sc_core::sc_module_name& name, tlm::tlm_initiator_socket<>& outer)
    : sc_module(name), outer_(outer), initiator_("initiator", outer) {}

void L2MemoryPort::add_slice(tlm::tlm_initiator_socket<>& slice) {
  slice.bind(slices_.emplace_back(*this).socket);
}

void L2MemoryPort::reset() {
  initiator_.abandon();
  requests_.clear();
}

// A slice annotates no delay, and takes every response at once.
tlm::tlm_sync_enum L2MemoryPort::Slice::nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                                        sc_core::sc_time& /*delay*/) {
  if (phase == tlm::BEGIN_REQ) port.forward(*this, payload);
  return tlm::TLM_ACCEPTED;
}

void L2MemoryPort::Slice::b_transport(Payload& payload, sc_core::sc_time& /*delay*/) {
  payload.set_response_status(tlm::TLM_GENERIC_ERROR_RESPONSE);
}

void L2MemoryPort::Slice::call(Payload& payload, tlm::tlm_phase phase) {
  sc_core::sc_time delay;
  socket->nb_transport_bw(payload, phase, delay);
}

void L2MemoryPort::forward(Slice& slice, Payload& payload) {
  const auto request = requests_.insert(requests_.end(), {&payload});
  OrderedInitiator::Callbacks callbacks{
      .sent = [&slice, &payload] { slice.call(payload, tlm::END_REQ); },
      .answered =
          [this, &slice, &payload, request](tlm::tlm_response_status status,
                                            std::span<const std::uint8_t> data) {
            if (payload.is_read()) std::ranges::copy(data, payload.get_data_ptr());
            if (request->overtaken && status == tlm::TLM_OK_RESPONSE) repeat_by_debug(payload);
            requests_.erase(request);
            payload.set_response_status(status);
            slice.call(payload, tlm::BEGIN_RESP);
          }};
  if (payload.is_read())
    return initiator_.read(payload.get_address(), payload.get_data_length(), std::move(callbacks));
  initiator_.write(payload.get_address(), {payload.get_data_ptr(), payload.get_data_length()},
                   {payload.get_byte_enable_ptr(), payload.get_byte_enable_length()}, std::move(callbacks));
}

// The target had a copy from before the debug write. The slice has kept its own payload up to date.
void L2MemoryPort::repeat_by_debug(Payload& payload) {
  const unsigned char* enables = payload.get_byte_enable_ptr();
  for (unsigned begin = 0, end = 0; begin < payload.get_data_length(); begin = ++end) {
    while (end < payload.get_data_length() && (enables == nullptr || enables[end] == TLM_BYTE_ENABLED)) ++end;
    debug(payload.get_command(), payload.get_address() + begin,
          {payload.get_data_ptr() + begin, end - begin});
  }
}

unsigned L2MemoryPort::serve_debug(Payload& payload) {
  const std::uint64_t address = payload.get_address();
  const unsigned count =
      debug(payload.get_command(), address, {payload.get_data_ptr(), payload.get_data_length()});
  if (!payload.is_write()) return count;
  for (Request& request : requests_) {
    const std::uint64_t other = request.payload->get_address();
    request.overtaken |= other < address + count && address < other + request.payload->get_data_length();
  }
  return count;
}

// A target may serve fewer bytes than it was asked for.
unsigned L2MemoryPort::debug(tlm::tlm_command command, std::uint64_t address, std::span<std::uint8_t> bytes) {
  unsigned done = 0;
  while (done < bytes.size()) {
    const unsigned rest = bytes.size() - done;
    Payload payload;
    payload.set_command(command);
    payload.set_address(address + done);
    payload.set_data_ptr(&bytes[done]);
    payload.set_data_length(rest);
    payload.set_streaming_width(rest);
    const unsigned count = outer_->transport_dbg(payload);
    if (count == 0) break;
    done += std::min(count, rest);
  }
  return done;
}

}  // namespace heddle
