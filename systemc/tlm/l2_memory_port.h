#pragma once

#include <deque>
#include <list>
#include <systemc>
#include <tlm>

#include "systemc/tlm/ordered_initiator.h"

namespace heddle {

// Lets any target of TLM-2.0's base protocol stand for the DRAM of some L2 slices. It passes their requests
// on in the order of their arrival, and adds no latency.
//
// A slice counts on three things that the base protocol does not promise, and this keeps them: accesses to
// one byte stay in order, a reset takes every payload back, and a debug write reaches the data in flight.
class L2MemoryPort : public sc_core::sc_module {
 public:
  L2MemoryPort(const sc_core::sc_module_name& name, tlm::tlm_initiator_socket<>& outer);

  void add_slice(tlm::tlm_initiator_socket<>& slice);
  // The slices must be reset at the same time.
  void reset();

 private:
  using Payload = tlm::tlm_generic_payload;

  struct Slice final : tlm::tlm_fw_transport_if<> {
    explicit Slice(L2MemoryPort& owner) : port(owner) { socket.bind(*this); }
    tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    void b_transport(Payload& payload, sc_core::sc_time& delay) override;
    bool get_direct_mem_ptr(Payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override { return false; }
    unsigned transport_dbg(Payload& payload) override { return port.serve_debug(payload); }
    void call(Payload& payload, tlm::tlm_phase phase);

    L2MemoryPort& port;
    tlm::tlm_target_socket<> socket{sc_core::sc_gen_unique_name("slice")};
  };
  struct Request {
    Payload* payload;
    bool overtaken = false;  // by a debug write
  };

  void forward(Slice& slice, Payload& payload);
  void repeat_by_debug(Payload& payload);
  unsigned serve_debug(Payload& payload);
  unsigned debug(tlm::tlm_command command, std::uint64_t address, std::span<std::uint8_t> bytes);

  tlm::tlm_initiator_socket<>& outer_;
  OrderedInitiator initiator_;
  std::deque<Slice> slices_;
  std::list<Request> requests_;
};

}  // namespace heddle
