#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <systemc>
#include <tlm>
#include <vector>

namespace heddle {

// The initiator's side of TLM-2.0's base protocol, for any target. It sends accesses in the order in which it
// gets them. A target may reorder what it holds, so each waits until no other to the same bytes is in flight.
//
// Its payloads own their data, so the target may keep one after the access has been abandoned.
class OrderedInitiator : public sc_core::sc_module,
                         private tlm::tlm_bw_transport_if<>,
                         tlm::tlm_mm_interface {
 public:
  // Each is called from this module's own process, once the annotated delay has passed.
  struct Callbacks {
    std::function<void()> sent;  // may be empty
    std::function<void(tlm::tlm_response_status status, std::span<const std::uint8_t> data)> answered;
  };

  OrderedInitiator(const sc_core::sc_module_name& name, tlm::tlm_initiator_socket<>& socket);

  void read(std::uint64_t address, unsigned bytes, Callbacks callbacks);
  // `enables` is empty, or as long as the data.
  void write(std::uint64_t address, std::span<const std::uint8_t> data, std::span<const std::uint8_t> enables,
             Callbacks callbacks);
  // Drops the accesses that it has not sent, and makes no call for those that it has.
  void abandon();

 private:
  struct Access : tlm::tlm_generic_payload {
    // An interconnect may change the payload's address.
    std::uint64_t first_address = 0, last_address = 0;
    std::vector<std::uint8_t> data, enables;
    Callbacks callbacks;
  };

  tlm::tlm_sync_enum nb_transport_bw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void invalidate_direct_mem_ptr(sc_dt::uint64 /*start*/, sc_dt::uint64 /*end*/) override {}
  void free(tlm::tlm_generic_payload* payload) override;

  Access& enqueue(tlm::tlm_command command, std::uint64_t address, unsigned bytes, Callbacks callbacks);
  void advance();
  bool may_send(const Access& access) const;
  void send(Access& access);
  void take_phase(Access& access, bool is_response, const sc_core::sc_time& delay);
  void finish(Access& access);

  tlm::tlm_initiator_socket<>& socket_;
  sc_core::sc_event work_;
  std::deque<Access> pool_;
  std::vector<Access*> free_, in_flight_;
  std::deque<Access*> unsent_;
  const Access* open_request_ = nullptr;
  sc_core::sc_time request_ended_;
  std::multimap<sc_core::sc_time, Access*> responses_;
};

}  // namespace heddle
