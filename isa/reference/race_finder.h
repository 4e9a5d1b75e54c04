#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "isa/reference/ordering.h"
#include "isa/reference/shadow.h"

namespace heddle::reference {

// Finds what a kernel does too early or too late: races in shared memory, uses of a copy's or a product's
// memory or registers before the wait for it, and accesses to a block that may have exited. Throws
// KernelError.
class RaceFinder : public OrderedMonitor {
 public:
  RaceFinder(const Launch& launch, Divergence divergence);

  void block_started(const ThreadBlock& block) override;
  void block_ended(const ThreadBlock& block) override;
  void executing(const ThreadBlock& block, const WarpState& warp, const Instruction& instruction,
                 LaneMask lanes) override;
  void touching(const Touch& touch) override;

 private:
  struct Cell {
    Latest reads, writes;
    std::optional<std::uint32_t> value;  // of the last write, if it was a plain store
  };
  struct BlockState {
    Shadow<Cell> cells;
    std::map<std::uint32_t, Stamp> visits;            // the latest of each agent from another block
    std::vector<std::deque<std::uint32_t>> products;  // for each warp, the pcs of those in flight
    std::uint32_t exit_pc = 0;
  };

  bool is_in_library(const WarpState& warp) const;
  void check_accumulators(const WarpState& warp, const std::deque<std::uint32_t>& products,
                          LaneMask lanes) const;
  void note_visit(Ordering& ordering, const Touch& touch);
  void synchronize(Ordering& ordering, const Touch& touch) const;
  void look_for_races(Ordering& ordering, const Touch& touch);
  KernelError race(const Ordering& ordering, const Touch& touch, unsigned lane, unsigned offset,
                   const Stamp& other, bool wrote) const;
  KernelError late_visit(const ThreadBlock& owner, const Stamp& visit) const;

  const Launch& launch_;
  const Kernel& kernel_;
  bool lockstep_;
  unsigned granule_;
  std::deque<BlockState> blocks_;  // by slot
};

}  // namespace heddle::reference
