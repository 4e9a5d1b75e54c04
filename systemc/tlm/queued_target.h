#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <systemc>
#include <tlm>

namespace heddle {

// The target's side of TLM-2.0's base protocol. It turns blocking and non-blocking calls into one queue of
// accesses, which its owner takes and answers when it likes.
class QueuedTarget : public sc_core::sc_module, private tlm::tlm_fw_transport_if<> {
 public:
  using Payload = tlm::tlm_generic_payload;
  using Debug = std::function<unsigned(Payload&)>;

  struct Access {
    Payload* payload;             // null once the initiator no longer waits for it
    sc_core::sc_event* blocking;  // what b_transport waits for; null for nb_transport
    bool referenced;              // we hold one of its memory manager's references
  };
  using AccessPointer = std::shared_ptr<Access>;

  // `debug` may be empty, and may change later.
  QueuedTarget(const sc_core::sc_module_name& name, tlm::tlm_target_socket<>& socket, const Debug& debug);

  // The oldest access that arrived before now, or null. So a clocked owner need not care whether the
  // initiator's process ran before its own.
  AccessPointer take();
  // Lets the initiator send another request.
  void end_request(const AccessPointer& access);
  // Follows end_request().
  void respond(const AccessPointer& access, tlm::tlm_response_status status);
  std::size_t unsent_responses() const { return responses_.size(); }

 private:
  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void b_transport(Payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) override;
  unsigned transport_dbg(Payload& payload) override { return debug_ ? debug_(payload) : 0; }

  AccessPointer arrive(Payload& payload, const sc_core::sc_time& delay, sc_core::sc_event* blocking);
  void send_responses();
  void end_response(const sc_core::sc_time& delay);
  void report_breach(const char* rule) const;
  static void let_go(Access& access);

  tlm::tlm_target_socket<>& socket_;
  const Debug& debug_;
  std::multimap<sc_core::sc_time, AccessPointer> arrivals_;
  bool request_open_ = false;
  std::deque<AccessPointer> responses_;
  AccessPointer responding_;
  sc_core::sc_time response_ended_;
  sc_core::sc_event response_due_;
};

}  // namespace heddle
