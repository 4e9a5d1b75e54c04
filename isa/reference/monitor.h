#pragma once

#include <optional>
#include <span>

#include "isa/reference/cluster.h"
#include "isa/reference/interpreter.h"

namespace heddle::reference {

// The lanes of one instruction that touch one allocation, or shared or local memory.
struct Touch {
  enum class Kind : std::uint8_t { kRead, kWrite, kUpdate };
  // Of an access that a GPU makes some time after its instruction. The `lanes` then only number its pieces.
  struct Async {
    unsigned lane = 0;                      // which asked for it
    std::optional<std::uint32_t> mbarrier;  // which it signals; otherwise the warp waits for its group
    AtomicOp op = AtomicOp::kAdd;           // of an update
    AtomicType type = AtomicType::kUnsigned;
  };

  ThreadBlock& block;
  ThreadBlock& owner;  // of the shared memory
  const WarpState& warp;
  const Instruction& instruction;
  Kind kind;
  Space space;  // global, shared or local
  LaneMask lanes;
  unsigned bytes;
  const LaneAddresses& addresses;
  const Row* data;  // the words that a plain store writes; otherwise null
  std::optional<Async> async;
  bool on_mbarrier = false;

  unsigned thread(unsigned lane) const { return async ? async->lane : lane; }
  std::uint64_t address(unsigned lane) const {
    if (space == Space::kShared) return offset_in_block(addresses[lane]);
    return space == Space::kGlobal ? addresses[lane] : static_cast<std::uint32_t>(addresses[lane]);
  }
  // The `count` bytes, up to four, that a plain store puts `offset` bytes past a lane's address.
  std::uint32_t stored(unsigned lane, unsigned offset, unsigned count) const {
    return (data[offset / 4][lane] >> offset % 4 * 8) & low_bits(8 * count);
  }
};

// Watches a run of the reference. A warp's `pc` is that of the instruction in question.
class Monitor {
 public:
  virtual ~Monitor() = default;

  virtual void block_started(const ThreadBlock& /*block*/) {}
  virtual void block_ended(const ThreadBlock& /*block*/) {}
  // Before an instruction, whose touches follow. `lanes` pass its guard.
  virtual void executing(const ThreadBlock& /*block*/, const WarpState& /*warp*/,
                         const Instruction& /*instruction*/, LaneMask /*lanes*/) {}
  // Before memory changes.
  virtual void touching(const Touch& /*touch*/) {}
  virtual void arrived(const ThreadBlock& /*block*/, const WarpState& /*warp*/) {}
  virtual void opened(const ThreadBlock& /*block*/, ThreadBlock::Opening /*opening*/) {}

  // An mbarrier's address holds its block's rank.
  virtual void signalled(const ThreadBlock& /*block*/, const WarpState& /*warp*/, std::uint32_t /*mbarrier*/,
                         bool /*ends_phase*/) {}
  // The warp has found a phase to be over.
  virtual void observed(const ThreadBlock& /*block*/, const WarpState& /*warp*/, std::uint32_t /*mbarrier*/) {
  }
  virtual void cluster_barrier_opened(const Cluster& /*cluster*/) {}
  virtual void passed_cluster_barrier(const ThreadBlock& /*block*/, const WarpState& /*warp*/) {}
};

using Monitors = std::span<Monitor* const>;

// How a test of an mbarrier answers. Timing could make a GPU answer in any of these ways.
enum class PhaseTests : std::uint8_t {
  kPrompt,
  kPatient,    // it fails only when no other warp of the cluster can go on
  kReluctant,  // it fails once before it passes
};

// run_reference, watched.
ReferenceCounts run_monitored(const Launch& launch, GlobalMemory& memory, const ReferenceOptions& options,
                              Monitors monitors, PhaseTests tests = PhaseTests::kPrompt);

}  // namespace heddle::reference
