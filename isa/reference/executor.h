#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "isa/reference/async_port.h"
#include "isa/reference/memory_port.h"
#include "isa/reference/multiplier.h"

namespace heddle::reference {

// Executes the instructions of one warp at a time.
class Executor {
 public:
  // Why a warp's turn has ended.
  enum class Pause : std::uint8_t {
    kBlocked,    // it has finished, or has met a barrier or gone to sleep
    kPolling,    // it seems to wait for another warp
    kOutOfTime,  // it has used up its backward branches
  };
  // A turn ends only at a barrier or a backward branch, and so a warp that is stuck ends its turns alike.
  struct Turn {
    std::uint32_t loops = 0;
    std::uint32_t polls = 0;  // reads and sleeps of the kind that a thread waits with
  };

  Executor(const Launch& launch, GlobalMemory& memory, Monitors monitors,
           PhaseTests tests = PhaseTests::kPrompt);

  // Nothing of an earlier cluster shows in the new one, so it does not matter which executor runs it.
  void start(Cluster& cluster, std::uint64_t index, Divergence divergence);
  Pause run(ThreadBlock& block, WarpState& warp, Turn turn);

  const ReferenceCounts& counts() const { return counts_; }
  void add(const ReferenceCounts& counts) { counts_ += counts; }
  // From now on, global memory changes only in `draft`. The counts start anew.
  void start_draft(Draft& draft) {
    port_.use(draft);
    counts_ = {};
  }
  // Tells whether a warp from now on changes memory or reads a clock.
  void watch_for_change() {
    port_.watch_for_change();
    clock_read_ = false;
  }
  bool unchanged() const { return port_.unchanged() && !clock_read_; }

 private:
  static constexpr unsigned kQuickSources = 6;

  // A source word is (row & keep) ^ flip; a constant keeps nothing of row 0.
  struct Source {
    std::uint32_t row = 0, keep = 0, flip = 0;
  };
  // An instruction, decoded once. A `quick` one is arithmetic on registers and constants.
  struct Step {
    LaneFunction function = nullptr;
    std::uint32_t modifiers = 0;
    bool quick = false, guarded = false, polls = false, reads_clock = false;
    std::uint8_t source_count = 0, result_count = 0;
    std::array<std::uint16_t, 2> results{};
    std::array<Source, kQuickSources> sources{};
  };

  Step decode(const Instruction& instruction) const;
  std::uint32_t run_quick_steps(WarpState& warp);
  bool execute(ThreadBlock& block, WarpState& warp, const Instruction& instruction, LaneMask lanes);
  bool control(ThreadBlock& block, WarpState& warp, const Instruction& instruction, LaneMask lanes);
  bool execute_async(const AsyncPort::Request& request);
  bool test_mbarriers(const AsyncPort::Request& request);
  void open_cluster_barrier(Cluster& cluster) const;
  void note_arrival(WarpState& warp, const Instruction& instruction, LaneMask lanes) const;
  void open_barriers(ThreadBlock& block) const;

  const Kernel& kernel_;
  const Launch& launch_;
  GlobalMemory& memory_;
  Monitors monitors_;
  ReferenceCounts counts_;
  MemoryPort port_;
  AsyncPort async_port_;
  Multiplier multiplier_;
  PhaseTests tests_;
  std::vector<Step> steps_;
  std::uint64_t slept_ = 0;  // nanoseconds
  bool clock_read_ = false;
  std::array<Row, kMaxSources> sources_{};
  std::array<Row, kMaxResults> results_{};
};

inline constexpr Executor::Turn kTurn{.loops = 4096, .polls = 8};
inline constexpr std::uint64_t kInstructionsPerTurn = 1 << 20;  // of a block

bool reads_clock(const Instruction& instruction);

}  // namespace heddle::reference
