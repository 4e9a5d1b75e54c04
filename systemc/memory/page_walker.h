#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "systemc/config/memory_config.h"
#include "systemc/kernel/delay_line.h"
#include "systemc/memory/crossbar_entry.h"
#include "systemc/memory/page_table.h"
#include "systemc/memory/tlm_ends.h"

namespace heddle {

// Answers what misses in the SMs' second-level TLBs: by a page walk, unless it has walked the page lately. It
// holds the translations that fault.
class PageWalker : public TlmBlock {
 public:
  PageWalker(const sc_core::sc_module_name& name, ClockGroup& clock, const TlbConfig& config,
             PageTable* page_table, std::deque<CrossbarEntry>& entries);

  void invalidate() { state_.walked_at.invalidate(); }

  void reset() override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  struct State {
    // It has room for every miss that the SMs' TLBs can have open, `first_misses` each, so it refuses none.
    // The same bounds the walks that wait for a walker.
    DelayLine<Transaction*> requests;
    SecondTlb<Cycle> walked_at;
    std::vector<Cycle> walker_free_at;
    std::uint64_t walks = 0;
  };

  State power_on_state() const;
  void tick() override;
  void receive(std::span<const WalkRequest> requests);
  void translate(Transaction& translation);
  Cycle look_up(std::uint64_t page, unsigned page_bits);

  TlbConfig config_;
  PageTable* page_table_;
  std::vector<Link<EntryNews>> answer_o_;  // to each SM
  State state_;
  std::vector<Transaction*> due_;  // within a tick
  StageTrace queue_trace_, walk_trace_, tlb_trace_;
};

}  // namespace heddle
