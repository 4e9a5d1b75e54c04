#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "isa/reference/thread_block.h"

namespace heddle::reference {

// Blocks that start together, and keep their shared memory until all have ended. In most launches each block
// is a cluster of its own. It can be used again for another.
class Cluster {
 public:
  // `slot` tells apart the clusters that run at once.
  Cluster(const Launch& launch, std::uint32_t slot);
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster() = default;

  void start(std::uint64_t index, Divergence divergence);

  std::uint64_t index() const { return index_; }
  std::uint32_t slot() const { return slot_; }
  std::deque<ThreadBlock>& blocks() { return blocks_; }  // by rank
  const std::deque<ThreadBlock>& blocks() const { return blocks_; }
  bool has_ended() const;
  bool is_deadlocked() const;

  // The barrier counts whole warps, and not those that have exited.
  void arrive(const ThreadBlock& block, const WarpState& warp);
  // Whether the warp has arrived, and the barrier has not opened since.
  bool must_wait(const ThreadBlock& block, const WarpState& warp) const;
  // Opens the barrier if it is complete. The caller releases the warps that wait.
  bool open_barrier();

  void list_live_warps(std::vector<StuckWarp>& stuck) const;

 private:
  std::string barrier_text() const;

  const Launch& launch_;
  std::uint32_t slot_;
  std::uint64_t index_ = 0;
  std::deque<ThreadBlock> blocks_;
  std::vector<WarpSet> arrived_;  // by rank
};

std::uint64_t count_clusters(const Launch& launch);
Dim3 block_of(const Launch& launch, std::uint64_t cluster, std::uint32_t rank);

}  // namespace heddle::reference
