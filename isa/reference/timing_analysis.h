#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "isa/reference/journal.h"
#include "isa/reference/ordering.h"
#include "isa/reference/shadow.h"

namespace heddle::reference {

// Finds the bytes of global memory whose final value may depend on timing. Such a value is "unsure": it comes
// from a clock, an SM's number, an atomic's result, a race between warps or something that nothing wrote, and
// so does whatever is computed from it. docs/checking.md has the rules.
class TimingAnalysis : private OrderedMonitor {
 public:
  // Runs the launch a few times, each from the journal's old contents.
  TimingAnalysis(const Launch& launch, GlobalMemory& memory, const ReferenceOptions& options,
                 const Journal& journal);

  bool is_unsure(std::uint64_t address) const;
  // The last store or atomic to that byte.
  std::optional<Stamp> writer(std::uint64_t address) const;

 private:
  struct Cell {
    Latest reads, stores, updates;
    AtomicOp op = AtomicOp::kAdd;  // of the updates
    AtomicType type = AtomicType::kUnsigned;
    bool written = false, updated_last = false;
    bool unsure = false;
  };
  struct WarpTaint {
    std::vector<LaneMask> rows;
    bool astray = false;  // it has branched on an unsure value, so all that it does is unsure
  };
  struct BlockState {
    Shadow<Cell> shared;
    Shadow<bool> sure_local;
    std::vector<WarpTaint> warps;
    bool unsure_votes = false;
  };

  void block_started(const ThreadBlock& block) override;
  void executing(const ThreadBlock& block, const WarpState& warp, const Instruction& instruction,
                 LaneMask lanes) override;
  void touching(const Touch& touch) override;

  Journal::Image analyse(GlobalMemory& memory, const ReferenceOptions& options, PhaseTests tests);
  bool tests_matter(GlobalMemory& memory, ReferenceOptions options);
  static void taint_accumulators(WarpTaint& taint, const WarpState& warp, const Instruction& instruction,
                                 bool unsure);
  void lead_astray(WarpTaint& warp);
  void learn(bool& fact);
  LaneMask touch_local(BlockState& state, const Touch& touch);
  LaneMask touch_cells(const Touch& touch);
  static bool read(Cell& cell, const Ordering& ordering, const Stamp& now);
  void write(Cell& cell, bool& contended, const Ordering& ordering, const Stamp& now, const Touch& touch,
             bool unsure);

  const Launch& launch_;
  const GlobalMemory& memory_;
  const Journal& journal_;
  unsigned granule_;

  // What each run hands on to the next: a read is unsure even if the write that it races with comes later.
  Shadow<bool> contended_global_, contended_shared_;
  std::map<std::uint64_t, bool> scattered_;  // allocations that are written at unsure places or moments
  bool scattered_shared_ = false;
  bool any_astray_ = false;
  bool learned_ = false;
  bool unsure_tests_ = false;  // of mbarriers
  std::uint64_t instructions_ = 0;

  Shadow<Cell> global_;
  std::deque<BlockState> blocks_;                    // by slot
  LaneMask unsure_addresses_ = 0, unsure_data_ = 0;  // of the instruction at hand
};

}  // namespace heddle::reference
