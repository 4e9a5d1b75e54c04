#pragma once

#include <cstdint>
#include <vector>

#include "systemc/config/memory_config.h"
#include "systemc/kernel/delay_line.h"
#include "systemc/memory/address_map.h"
#include "systemc/memory/page_table.h"
#include "systemc/memory/tag_array.h"
#include "systemc/memory/tlm_ends.h"

namespace heddle {

// Answers the misses of the SMs' TLBs from the second-level TLB or by a page walk, and holds those that
// fault.
class PageWalker : public TlmBlock {
 public:
  PageWalker(const sc_core::sc_module_name& name, ClockGroup& clock, const TlbConfig& config,
             PageTable* page_table);

  tlm::tlm_target_socket<>& socket() { return port_.socket; }
  void invalidate();

  void reset() override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  friend class TargetEnd<PageWalker>;

  struct State {
    // It has room for every miss that the SMs' TLBs can have open, `first_misses` each, so it refuses none.
    // The same bounds the walks that wait for a walker.
    DelayLine<Transaction*> requests;
    TagArray tags;
    std::vector<Cycle> walked_at;  // for each entry
    std::vector<Cycle> walker_free_at;
    std::uint64_t walks = 0;
  };

  State power_on_state() const;
  void tick() override;
  Admission on_request(unsigned index, Transaction& translation, const sc_core::sc_time& delay);
  void translate(Transaction& translation);
  Cycle look_up(std::uint64_t page, unsigned page_bits);

  TlbConfig config_;
  PageTable* page_table_;
  TargetEnd<PageWalker> port_;
  Spread sets_;
  State state_;
  std::vector<Transaction*> due_;  // within a tick
  StageTrace queue_trace_, walk_trace_, tlb_trace_;
};

}  // namespace heddle
