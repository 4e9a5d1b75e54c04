#pragma once

#include <cstring>
#include <deque>
#include <heddle/sm_module.h>
#include <random>
#include <span>
#include <tlm_utils/peq_with_cb_and_phase.h>
#include <unordered_map>

#include "testbench/tests/unit/memory/protocol_checker.h"

namespace heddle::test {

TLM_DECLARE_EXTENDED_PHASE(RAM_NOTE);

// A memory for several SmModules, which knows no extension. A checker watches each port. An access takes
// effect at its END_REQ, and is answered after a random time.
class Ram : public sc_core::sc_module {
 public:
  struct Access {
    unsigned port;
    bool writes;
    Address address;
  };

  explicit Ram(const sc_core::sc_module_name& name = "ram") : sc_module(name) {}

  void connect(SmModule& sm) {
    Port& port = ports_.emplace_back(sc_core::sc_gen_unique_name("port"), *this, ports_.size());
    checkers.emplace_back().insert(sm.socket, port.socket);
  }

  void write(Address address, std::span<const std::byte> bytes) {
    for (const std::byte byte : bytes) cells_[address++] = static_cast<unsigned char>(byte);
  }
  void set_word(Address address, std::uint32_t value) { write(address, std::as_bytes(std::span(&value, 1))); }
  std::uint32_t word(Address address) {
    return cell(address) | cell(address + 1) << 8 | cell(address + 2) << 16 | cell(address + 3) << 24;
  }

  unsigned char untouched = 0xa5;
  unsigned longest_debug = 100;  // 0 for no debug transport
  bool sends_notes = false;      // an ignorable phase, before each END_REQ
  Address failing_line = 1;
  unsigned latency_ns = 20, jitter_ns = 0;
  std::vector<Access> log;
  std::deque<ProtocolChecker> checkers;

 private:
  using Payload = tlm::tlm_generic_payload;

  struct Port : sc_core::sc_module, tlm::tlm_fw_transport_if<> {
    Port(const sc_core::sc_module_name& name, Ram& ram, unsigned index)
        : sc_module(name), ram(ram), index(index) {
      socket.bind(*this);
    }

    tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& /*phase*/,
                                       sc_core::sc_time& delay) override {
      if (ram.sends_notes) later.notify(payload, RAM_NOTE, delay);
      later.notify(payload, tlm::END_REQ, delay + sc_core::sc_time(2, sc_core::SC_NS));
      return tlm::TLM_ACCEPTED;
    }
    void call_back(Payload& payload, const tlm::tlm_phase& due) {
      if (due == tlm::END_REQ) {
        ram.log.push_back({index, payload.is_write(), payload.get_address()});
        ram.move(payload, payload.get_data_length());
        const unsigned nanoseconds = ram.latency_ns + ram.random_() % (ram.jitter_ns + 1);
        later.notify(payload, tlm::BEGIN_RESP, sc_core::sc_time(nanoseconds, sc_core::SC_NS));
      } else if (due == tlm::BEGIN_RESP) {
        const bool fails = payload.get_address() / 128 * 128 == ram.failing_line;
        payload.set_response_status(fails ? tlm::TLM_ADDRESS_ERROR_RESPONSE : tlm::TLM_OK_RESPONSE);
      }
      tlm::tlm_phase phase = due;
      sc_core::sc_time delay;
      socket->nb_transport_bw(payload, phase, delay);
    }
    unsigned transport_dbg(Payload& payload) override {
      return ram.move(payload, std::min(payload.get_data_length(), ram.longest_debug));
    }
    void b_transport(Payload& /*payload*/, sc_core::sc_time& /*delay*/) override {}
    bool get_direct_mem_ptr(Payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override { return false; }

    tlm::tlm_target_socket<> socket{"socket"};
    tlm_utils::peq_with_cb_and_phase<Port> later{this, &Port::call_back};
    Ram& ram;
    unsigned index;
  };

  unsigned char& cell(Address address) { return cells_.try_emplace(address, untouched).first->second; }

  unsigned move(Payload& payload, unsigned count) {
    const unsigned char* enables = payload.get_byte_enable_ptr();
    for (unsigned index = 0; index < count; ++index) {
      if (enables != nullptr && enables[index] != TLM_BYTE_ENABLED) continue;
      unsigned char &stored = cell(payload.get_address() + index), &datum = payload.get_data_ptr()[index];
      payload.is_read() ? datum = stored : stored = datum;
    }
    return count;
  }

  std::deque<Port> ports_;
  std::unordered_map<Address, unsigned char> cells_;
  std::mt19937 random_{1};  // NOLINT(cert-msc32-c, cert-msc51-cpp)
};

}  // namespace heddle::test
