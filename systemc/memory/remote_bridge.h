#pragma once

#include <cstdint>

#include "systemc/kernel/delay_line.h"
#include "systemc/memory/page_table.h"
#include "systemc/memory/tlm_ends.h"

namespace heddle {

// Serves accesses to the host's and peers' pages, which the L2 does not keep, over the driver's links.
class RemoteBridge : public TlmBlock {
 public:
  // A link's latency includes the `way_here` cycles from the crossbar.
  RemoteBridge(const sc_core::sc_module_name& name, ClockGroup& clock, PageTable* page_table, Cycle way_here);

  tlm::tlm_target_socket<>& socket() { return port_.socket; }

  void reset() override;
  void show(SignalSink& sink) const override;

 private:
  friend class TargetEnd<RemoteBridge>;

  void tick() override;
  Admission on_request(unsigned index, Transaction& transaction, const sc_core::sc_time& delay);
  void move_bytes(Transaction& transaction);
  void apply_atomic(Transaction& transaction);
  bool has_room() const;

  PageTable* page_table_;
  Cycle way_here_;
  TargetEnd<RemoteBridge> port_;
  DelayLine<Transaction*> requests_, on_link_;  // END_REQ waits while the two leave no room
  StageTrace link_trace_;
};

}  // namespace heddle
