#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <systemc>
#include <tlm>
#include <unordered_map>
#include <vector>

#include "systemc/kernel/delay_line.h"
#include "systemc/memory/tlm_ends.h"

namespace heddle {

// Lets any initiator of TLM-2.0's base protocol use a block that takes only Transactions. It cuts each
// payload into pieces of up to one line, hands the block one piece a cycle, and answers when the last is
// back. It adds no latency of its own. docs/tlm.md has the rules that an initiator sees.
//
// Initiators are called only from this module's own process, and so never in the middle of a block's tick.
class BaseProtocolPort : public sc_core::sc_module, private tlm::tlm_fw_transport_if<> {
 public:
  // It takes no further piece while it has this many in flight, nor a further payload while it has as many
  // responses to send.
  static constexpr unsigned kMaxOutstanding = 1024;

  // Whether the block lets a write overtake an earlier read of its line. The port then holds the write back.
  enum class Reordering : std::uint8_t { kNone, kWritesPassReads };

  // It serves `outer` from `block`, which runs on `clock`.
  BaseProtocolPort(const sc_core::sc_module_name& name, tlm::tlm_target_socket<>& outer,
                   tlm::tlm_target_socket<>& block, const ClockDomain& clock, Reordering reordering);

  // Answers all that has arrived with an error, and holds what arrives later until end_reset(). The block
  // must be reset at the same time.
  void begin_reset();
  void end_reset();

 private:
  friend class InitiatorEnd<BaseProtocolPort>;
  using Payload = tlm::tlm_generic_payload;

  // One payload, from its arrival until its response ends.
  struct Access {
    Payload* payload;             // null once the initiator no longer waits for it
    sc_core::sc_event* blocking;  // what b_transport waits for; null for nb_transport
    std::uint16_t tag = 0;        // for waveforms
    bool referenced = false;      // we hold one of its memory manager's references
    tlm::tlm_response_status status = tlm::TLM_OK_RESPONSE;
    unsigned unsent = 0;  // bytes, at the end of the data
    unsigned open_pieces = 0;
  };
  using AccessPointer = std::shared_ptr<Access>;
  // The bytes of an access that one Transaction carries.
  struct Piece {
    AccessPointer access;
    unsigned data_offset = 0, line_offset = 0;
  };

  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void b_transport(Payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(Payload& payload, tlm::tlm_dmi& dmi) override;
  unsigned transport_dbg(Payload& payload) override;
  void report_breach(const char* rule) const;

  Cycle edge_after(const sc_core::sc_time& delay) const {
    return clock_.edge_after(sc_core::sc_time_stamp() + delay);
  }
  void on_accept(unsigned index);
  void on_response(unsigned index, Transaction& transaction, const sc_core::sc_time& delay);

  AccessPointer arrive(Payload& payload, const sc_core::sc_time& delay, sc_core::sc_event* blocking);
  void advance();
  void take_piece(Transaction& transaction);
  bool start_next_access();
  bool send_pieces();
  bool send_piece();
  void end_request(const AccessPointer& access);
  void complete(const AccessPointer& access);
  void begin_response();
  void end_response(const sc_core::sc_time& delay);
  static void let_go(Access& access);
  void wake_at(const sc_core::sc_time& time);

  tlm::tlm_target_socket<>& outer_;
  tlm::tlm_initiator_socket<> inner_{"inner"};
  InitiatorEnd<BaseProtocolPort> block_;
  const ClockDomain& clock_;
  Reordering reordering_;
  sc_core::sc_event work_;
  bool in_reset_ = false;

  // One for each thread in b_transport, and one request of nb_transport: the exclusion rule allows no more.
  std::multimap<sc_core::sc_time, AccessPointer> arrivals_;
  bool request_open_ = false;
  AccessPointer sending_;
  std::uint16_t next_tag_ = 0;

  TransactionPool pool_;
  std::uint32_t pieces_sent_ = 0;
  std::vector<Piece> pieces_;                               // by their transactions' slots
  DelayLine<Transaction*> returning_;                       // by time, in steps of the resolution
  std::unordered_map<std::uint64_t, unsigned> open_reads_;  // by line, for kWritesPassReads

  std::deque<AccessPointer> responses_;
  AccessPointer responding_;
  sc_core::sc_time response_ended_;
};

}  // namespace heddle
