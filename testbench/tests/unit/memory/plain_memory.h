#pragma once

#include <deque>
#include <tlm>
#include <tlm_utils/peq_with_cb_and_phase.h>
#include <tlm_utils/simple_target_socket.h>

#include "isa/machine/global_memory.h"

namespace heddle::test {

// A memory such as a user would write, which knows nothing of Heddle's extension. Each style takes another
// way through the base protocol.
class PlainMemory : public sc_core::sc_module {
 public:
  enum class Style : std::uint8_t { kCompleted, kEarlyResponse, kFourCalls, kBlocking };

  tlm_utils::simple_target_socket<PlainMemory> socket{"socket"};

  PlainMemory(GlobalMemory& cells, Style style, unsigned latency_ns,
              const sc_core::sc_module_name& name = sc_core::sc_gen_unique_name("plain"))
      : sc_module(name), cells_(cells), style_(style), latency_(latency_ns, sc_core::SC_NS) {
    socket.register_transport_dbg(this, &PlainMemory::debug);
    if (style == Style::kBlocking) {
      socket.register_b_transport(this, &PlainMemory::blocking);
    } else {
      socket.register_nb_transport_fw(this, &PlainMemory::forward);
    }
  }

  tlm::tlm_response_status status = tlm::TLM_OK_RESPONSE;
  std::deque<std::pair<std::uint64_t, unsigned>> reads, writes;  // address and length

 private:
  using Payload = tlm::tlm_generic_payload;

  unsigned debug(Payload& payload) {
    const std::span bytes =
        std::as_writable_bytes(std::span(payload.get_data_ptr(), payload.get_data_length()));
    const unsigned char* enables = payload.get_byte_enable_ptr();
    if (payload.is_read()) cells_.read(payload.get_address(), bytes);
    for (unsigned index = 0; payload.is_write() && index < bytes.size(); ++index) {
      if (enables != nullptr && enables[index % payload.get_byte_enable_length()] != TLM_BYTE_ENABLED)
        continue;
      cells_.write(payload.get_address() + index, bytes.subspan(index, 1));
    }
    return bytes.size();
  }

  void blocking(Payload& payload, sc_core::sc_time& delay) {
    (payload.is_read() ? reads : writes).emplace_back(payload.get_address(), payload.get_data_length());
    debug(payload);
    payload.set_response_status(status);
    delay += latency_;
  }

  tlm::tlm_sync_enum forward(Payload& payload, tlm::tlm_phase& phase, sc_core::sc_time& delay) {
    if (phase == tlm::END_RESP) return tlm::TLM_COMPLETED;
    if (style_ == Style::kFourCalls) {
      later_.notify(payload, tlm::END_REQ, delay + sc_core::sc_time(2, sc_core::SC_NS));
      return tlm::TLM_ACCEPTED;
    }
    blocking(payload, delay);
    phase = tlm::BEGIN_RESP;
    return style_ == Style::kCompleted ? tlm::TLM_COMPLETED : tlm::TLM_UPDATED;
  }

  void call_back(Payload& payload, const tlm::tlm_phase& due) {
    tlm::tlm_phase phase = due;
    sc_core::sc_time delay;
    socket->nb_transport_bw(payload, phase, delay);
    if (due != tlm::END_REQ) return;
    blocking(payload, delay);
    later_.notify(payload, tlm::BEGIN_RESP, delay);
  }

  GlobalMemory& cells_;
  Style style_;
  sc_core::sc_time latency_;
  tlm_utils::peq_with_cb_and_phase<PlainMemory> later_{this, &PlainMemory::call_back};
};

}  // namespace heddle::test
