#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tlm>
#include <vector>

#include "systemc/host/peripheral/line_locks.h"
#include "systemc/host/peripheral/sm_clock.h"
#include "systemc/host/peripheral/window_map.h"
#include "systemc/kernel/delay_line.h"
#include "systemc/memory/tlm_ends.h"

namespace heddle {

// Stands between the SM and the platform's bus, and adds no latency. The base protocol cannot cancel a
// transaction, so it sends copies of the SM's, which it sees through to their end even if the SM is reset.
// It also takes the locks that make atomics safe, and carries the launch sequencer's transfers.
class BusMaster : public sc_core::sc_module, private tlm::tlm_fw_transport_if<>, private LineLocks::Client {
 public:
  struct Error {
    Address address;
    std::string message;
  };

  tlm::tlm_target_socket<> sm_socket{"sm_socket"};

  BusMaster(const sc_core::sc_module_name& name, tlm::tlm_initiator_socket<>& bus, const WindowMap& windows,
            SmClock& clock);
  ~BusMaster() override;

  // For the sequencer, at an edge. They are done when idle() is true again.
  void read(Address address, std::span<std::byte> bytes);
  void write(Address address, std::span<const std::byte> bytes);
  bool idle() const { return in_progress_ == 0; }
  // The first error response since the last abandon(). The SM is not told of it.
  const std::optional<Error>& error() const { return error_; }

  // Drops what has not been sent, and lets the rest end unheard. The SM must be reset at the same time.
  void abandon();

  // At each edge, before and after the blocks tick.
  void step();
  void ask_for_edges();

 private:
  friend class InitiatorEnd<BusMaster>;
  using Payload = tlm::tlm_generic_payload;

  // What one of the pool's transactions is for.
  struct Purpose {
    Transaction* original = nullptr;   // the SM's
    std::byte* destination = nullptr;  // of the sequencer's read
    std::optional<LineLocks::Use> lock;
    bool locked = false, abandoned = false;
  };
  // An atomic between its read's response and its write. Its line is locked.
  struct OpenAtomic {
    Address line;
    LineData found;
  };

  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void b_transport(Payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(Payload& /*payload*/, tlm::tlm_dmi& /*dmi*/) override { return false; }
  // The SM's question for atomic units and pages gets no answer, since a platform has neither.
  unsigned transport_dbg(Payload& /*payload*/) override { return 0; }

  // InitiatorEnd counts instants here, as it counts cycles in a block.
  static Instant edge_after(const sc_core::sc_time& delay) { return instant_after(delay); }
  void on_accept(unsigned index);
  void on_response(unsigned index, Transaction& transaction, const sc_core::sc_time& delay);
  void on_unlock() override;

  Transaction& enqueue(BusOp op, Address line, SectorMask sectors, const Purpose& purpose);
  void enqueue_pieces(BusOp op, Address address, std::span<const std::byte> bytes, std::byte* destination);
  bool atomic_changes_nothing(const Transaction& write) const;
  void close_atomic();
  void send_next();
  void finish(Transaction& transaction);
  void answer_sm(Transaction& transaction, Transaction& original);
  void retire(Transaction& transaction);

  const WindowMap& windows_;
  SmClock& clock_;
  std::shared_ptr<LineLocks> locks_ = LineLocks::shared();
  InitiatorEnd<BusMaster> port_;
  TransactionPool pool_;
  std::vector<Purpose> purposes_;  // by the transactions' slots
  std::deque<Transaction*> unsent_;
  DelayLine<Transaction*> returning_;  // by instant
  std::size_t in_progress_ = 0;
  Transaction* held_ = nullptr;  // the SM's request that has had no END_REQ
  Instant try_lock_at_ = 0;      // kNever while the first unsent transaction waits for its line
  std::optional<OpenAtomic> open_atomic_;
  std::optional<Error> error_;
};

}  // namespace heddle
