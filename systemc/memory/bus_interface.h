#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "heddle/ports.h"
#include "systemc/config/memory_config.h"
#include "systemc/kernel/channels.h"
#include "systemc/kernel/delay_line.h"
#include "systemc/memory/first_tlb.h"
#include "systemc/memory/store_buffer.h"
#include "systemc/memory/tlm_ends.h"

namespace heddle {

class BusInterfaceState {
 public:
  explicit BusInterfaceState(const MemoryConfig& config)
      : store_buffer_(config.store_buffer),
        tlb_(config.tlb),
        max_tlb_misses_(config.tlb.first_misses),
        fence_latency_(config.fence_latency) {}

 protected:
  // The accesses that wait for one translation.
  struct TlbMiss {
    std::uint64_t page;
    TransactionList waiting;
  };
  // The writes between two fences.
  struct Epoch {
    std::uint32_t unacknowledged = 0;
    Cycle done_at = 0;
    std::uint16_t fence_mshr = 0;
  };

  StoreBuffer store_buffer_;
  TransactionList untranslated_, to_send_;
  DelayLine<Transaction*> replies_, translations_;  // bounded by the caches' MSHRs, and by the TLB's
  std::optional<bool> target_knows_extension_;
  bool in_plain_atomic_ = false;
  unsigned last_client_ = 0;

  FirstTlb tlb_;
  unsigned max_tlb_misses_;
  std::vector<TlbMiss> tlb_misses_;
  unsigned waiting_for_tlb_ = 0;

  boost::container::small_vector<Epoch, 2> epochs_{Epoch{}};  // each but the last ends in a fence
  std::uint32_t first_epoch_ = 0;
  Cycle fence_latency_;
  std::uint64_t writes_ = 0, merged_writes_ = 0, tlb_lookups_ = 0, tlb_miss_count_ = 0;
};

// Turns what leaves an SM's caches into TLM transactions, one a cycle, once the TLB has their page. Writes
// gather in a store buffer first. It also answers fences, since it sees the writes
// acknowledged.
//
// A target that does not know LineExtension has no pages and no atomic units: the TLB is then left out, and
// an atomic is a read and a write with nothing of this SM between them.
class BusInterface : public TlmBlock, public BusInterfacePorts<Channels>, private BusInterfaceState {
 public:
  enum Client : std::uint8_t { kData, kConstants, kTexture, kTma, kClients };

  BusInterface(const sc_core::sc_module_name& name, ClockGroup& clock, const MemoryConfig& config,
               tlm::tlm_initiator_socket<>& socket);

  std::uint64_t requests() const { return tlb_lookups_; }
  void invalidate_tlb() { tlb_.invalidate(); }
  // Whether exactly this many writes and atomics have come from the L1, and all are acknowledged.
  bool acknowledged(std::uint64_t writes) const;

  void reset() override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  friend class InitiatorEnd<BusInterface>;
  friend struct HostPrefetch;

  void tick() override;
  void on_accept(unsigned index);
  void on_response(unsigned index, Transaction& transaction, const sc_core::sc_time& delay);

  bool write_waits() const;
  void drain_store_buffer();
  bool waits_for_store_buffer(const LineRequest& request) const;
  void take_request();
  void start(Client client, const LineRequest& request);
  void dispatch(Transaction& transaction);
  bool route(Transaction& transaction);
  void take_translation(Transaction& translation);
  void deliver(Transaction& transaction);
  void finish_plain_atomic(Transaction& read);
  void acknowledge(const Transaction& write, Cycle cycle);
  void answer_fence();
  bool target_knows_extension();
  bool can_buffer_write() const;
  bool can_dispatch() const;
  bool can_take() const { return to_send_.empty() && can_dispatch(); }

  InitiatorEnd<BusInterface> port_;
  TransactionPool pool_;
  const MemoryConfig& config_;
  StageTrace buffered_;  // in the store buffer
  StageTrace outbound_;  // from then, or from its arrival, until it is sent
};

}  // namespace heddle
