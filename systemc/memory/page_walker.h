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

  void report(Counters& counters) const override;

 private:
  friend class TargetEnd<PageWalker>;

  void tick() override;
  Admission on_request(unsigned index, Transaction& translation, const sc_core::sc_time& delay);
  void translate(Transaction& translation);
  Cycle look_up(std::uint64_t page, unsigned page_bits);

  TlbConfig config_;
  PageTable* page_table_;
  TargetEnd<PageWalker> port_;
  DelayLine<Transaction*> requests_;  // bounded by the SMs' miss registers
  std::vector<Transaction*> due_;
  Spread sets_;
  TagArray tags_;
  std::vector<Cycle> walked_at_;  // for each entry
  std::vector<Cycle> walker_free_at_;
  std::uint64_t walks_ = 0;
};

}  // namespace heddle
