#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "isa/machine/fault.h"
#include "systemc/sm/observer.h"

namespace heddle {

// Watches one GPU's warps for proof that they will never end by themselves: memory stays as it is, and each
// warp only comes back to states that it has been in, or is held by warps that do.
//
// A warp's state is its pc, its lanes and its registers in program order, taken whenever it jumps back.
class LoopProbe : public SmObserver {
 public:
  enum class Verdict : std::uint8_t { kUndecided, kProgress, kRepeats };

  // `warps` are those that live. Once one of them has done `max_news` new things, the verdict is kProgress.
  LoopProbe(const std::vector<StuckWarp>& warps, Cycle now, std::uint64_t max_news);

  // Takes another GPU's changes to memory as its own.
  void hear_of(const LoopProbe& other);
  bool found_progress() const { return progress_; }
  Verdict judge(const std::vector<StuckWarp>& warps, Cycle now);

  bool follows_stalls() const override { return false; }
  void issued(const InstructionEvent& event) override;
  void accessed(const InstructionEvent& event, const LaneAddresses& addresses) override;
  void written_back(const InstructionEvent& event) override;

 private:
  struct InFlight {
    std::uint32_t serial = 0;
    std::uint64_t place = 0;  // its pc and lanes, if the warp has jumped back to it
    bool landed = false;
    std::uint64_t change = 0;  // to the hash of the registers
    std::vector<Row> atomic_operands;
  };
  struct Warp {
    std::uint64_t block_key = 0;
    std::vector<Row> registers;  // as far as they have been written under the probe
    std::deque<InFlight> in_flight;
    std::uint64_t hash = 0;  // of the registers, after the instructions that have left in_flight
    std::uint32_t last_pc = 0;
    Cycle last_issue = 0;
    std::unordered_set<std::uint64_t> states;  // since the change to memory that has this number:
    std::uint64_t memory_changes = 0;
    std::uint64_t news = 0;
    std::uint64_t calm_laps = 0;  // since the news that came in this cycle:
    Cycle calm_since = 0;
  };

  Warp* find(std::uint32_t sm, std::uint32_t slot);
  static InFlight* find(Warp& warp, std::uint32_t serial);
  void store(Warp& warp, const InstructionEvent& event, const LaneAddresses& addresses);
  void retire(Warp& warp, Cycle now);
  void end_lap(Warp& warp, std::uint64_t state, Cycle now);
  void change_memory(Warp& warp, Cycle now);
  void note_news(Warp& warp, Cycle now);

  std::unordered_map<std::uint32_t, Warp> warps_;
  std::unordered_map<std::uint64_t, std::uint32_t>
      stored_;  // each byte that was last stored, and how, by its place
  std::uint64_t max_news_, memory_changes_ = 0;
  Cycle last_news_, last_change_ = 0;
  bool progress_ = false;
};

}  // namespace heddle
