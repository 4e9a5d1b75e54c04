#include "isa/reference/cluster.h"

#include <algorithm>
#include <fmt/core.h>

#include "isa/machine/places.h"

namespace heddle::reference {
namespace {

Dim3 grid_of_clusters(const Launch& launch) {
  const Dim3 shape = launch.cluster_shape();
  return {launch.grid.x / shape.x, launch.grid.y / shape.y, launch.grid.z / shape.z};
}

}  // namespace

std::uint64_t count_clusters(const Launch& launch) { return grid_of_clusters(launch).count(); }

Dim3 block_of(const Launch& launch, std::uint64_t cluster, std::uint32_t rank) {
  const Dim3 shape = launch.cluster_shape(), within = shape.coordinates(rank);
  const Dim3 place = grid_of_clusters(launch).coordinates(cluster);
  return {place.x * shape.x + within.x, place.y * shape.y + within.y, place.z * shape.z + within.z};
}

Cluster::Cluster(const Launch& launch, std::uint32_t slot)
    : launch_(launch), slot_(slot), arrived_(launch.cluster_blocks()) {
  for (std::uint32_t rank = 0; rank < arrived_.size(); ++rank)
    blocks_.emplace_back(launch, *this, slot * arrived_.size() + rank, rank);
}

void Cluster::start(std::uint64_t index, Divergence divergence) {
  index_ = index;
  std::ranges::fill(arrived_, 0);
  for (ThreadBlock& block : blocks_) block.start(block_of(launch_, index, block.rank()), divergence);
}

bool Cluster::has_ended() const { return std::ranges::none_of(blocks_, &ThreadBlock::live); }

bool Cluster::is_deadlocked() const {
  return std::ranges::none_of(blocks_, &ThreadBlock::runnable) && !has_ended();
}

void Cluster::arrive(const ThreadBlock& block, const WarpState& warp) {
  arrived_[block.rank()] |= bit(warp.identity.warp_in_block);
}

bool Cluster::must_wait(const ThreadBlock& block, const WarpState& warp) const {
  return (arrived_[block.rank()] & bit(warp.identity.warp_in_block)) != 0;
}

bool Cluster::open_barrier() {
  WarpSet any = 0;
  for (const ThreadBlock& block : blocks_) {
    if ((block.live() & ~arrived_[block.rank()]) != 0) return false;
    any |= arrived_[block.rank()];
  }
  std::ranges::fill(arrived_, 0);
  return any != 0;
}

std::string Cluster::barrier_text() const {
  std::string missing;
  for (const ThreadBlock& block : blocks_) {
    const WarpSet late = block.live() & ~arrived_[block.rank()];
    if (late == 0) continue;
    missing += fmt::format("{}{} of rank {}", missing.empty() ? "" : "; ", warps_text(late), block.rank());
  }
  return fmt::format("the cluster's barrier, which lacks {}", missing);
}

void Cluster::list_live_warps(std::vector<StuckWarp>& stuck) const {
  for (const ThreadBlock& block : blocks_) block.list_live_warps(barrier_text(), stuck);
}

}  // namespace heddle::reference
