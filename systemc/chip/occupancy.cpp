#include "systemc/chip/occupancy.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "isa/support/bits.h"

namespace heddle {

BlockFootprint footprint_of(const GpuConfig& config, const BlockNeeds& needs) {
  const RegisterFileConfig& file = config.sm.registers;
  const SharedAllocationConfig& shared = config.sm.shared_memory;
  const std::uint64_t warps = divide_up(needs.threads, kWarpSize);
  const std::uint64_t for_a_warp = std::uint64_t{needs.registers} * kWarpSize;
  const std::uint64_t registers =
      file.allocate_by_block ? round_up(round_up(warps, file.warp_unit) * for_a_warp, file.allocation_unit)
                             : warps * round_up(for_a_warp, file.allocation_unit);
  const auto saturated = [](std::uint64_t value) {
    return static_cast<std::uint32_t>(
        std::min<std::uint64_t>(value, std::numeric_limits<std::uint32_t>::max()));
  };
  return {.warps = saturated(warps),
          .registers = saturated(registers),
          .shared_bytes = saturated(
              round_up(std::uint64_t{needs.shared_bytes} + shared.reserved_bytes, shared.allocation_unit))};
}

// The smallest split that is as large as was asked for, and that holds a block.
std::uint32_t shared_capacity(const GpuConfig& config, const BlockNeeds& needs) {
  const std::uint32_t all = config.sm.shared_memory.bytes;
  if (!needs.carveout_percent) return all;
  const std::vector<std::uint32_t> splits = config.memory.shared_split_bytes();
  const auto split = std::ranges::lower_bound(
      splits, std::max(all * *needs.carveout_percent / 100, footprint_of(config, needs).shared_bytes));
  return split == splits.end() ? all : std::min(*split, all);
}

Occupancy occupancy_of(const GpuConfig& config, const BlockNeeds& needs) {
  const SmConfig& sm = config.sm;
  const BlockFootprint block = footprint_of(config, needs);
  Occupancy occupancy{.max_warps_per_sm = sm.max_warps};
  // Among equal limits the first is named.
  const auto allow = [&](const char* resource, std::uint32_t blocks) {
    occupancy.blocks_by_limit[resource] = blocks;
    if (!occupancy.limit.empty() && blocks >= occupancy.blocks_per_sm) return;
    occupancy.limit = resource;
    occupancy.blocks_per_sm = blocks;
  };

  const bool legal = needs.threads > 0 && needs.threads <= config.chip.launch.max_block_threads;
  allow("warps", legal ? sm.max_warps / block.warps : 0);
  allow("blocks",
        needs.in_cluster ? std::min(sm.max_blocks, config.chip.clusters.blocks_per_sm) : sm.max_blocks);
  if (needs.registers > sm.registers.max_per_thread) {
    allow("registers", 0);
  } else if (block.registers != 0 && sm.registers.allocate_by_block) {
    allow("registers", sm.registers.count / block.registers);
  } else if (block.registers != 0) {
    const std::uint32_t warps = sm.registers.count / (block.registers / block.warps);
    allow("registers", (warps - warps % sm.registers.warp_unit) / block.warps);
  }
  if (block.shared_bytes != 0) {
    const bool allowed = needs.shared_bytes <= sm.shared_memory.max_block_bytes;
    allow("shared_memory", allowed ? shared_capacity(config, needs) / block.shared_bytes : 0);
  }
  occupancy.warps_per_sm = occupancy.blocks_per_sm * block.warps;
  return occupancy;
}

std::uint32_t largest_block(const GpuConfig& config, std::uint32_t registers) {
  std::uint32_t threads = config.chip.launch.max_block_threads;
  while (threads > 0 && occupancy_of(config, {threads, registers, 0}).blocks_per_sm == 0) {
    threads = (threads - 1) / kWarpSize * kWarpSize;
  }
  return threads;
}

std::vector<std::vector<std::uint16_t>> sm_groups(const GpuConfig& config) {
  const std::vector<std::uint32_t>& sizes = config.chip.clusters.groups;
  const unsigned sms = config.chip.sms;
  std::vector<std::vector<std::uint16_t>> groups;
  if (std::reduce(sizes.begin(), sizes.end()) != sms) {
    groups.resize(divide_up(sms, std::ranges::max(sizes)));
    for (unsigned sm = 0; sm < sms; ++sm) groups[sm % groups.size()].push_back(sm);
    return groups;
  }
  const std::vector<std::uint16_t> paths = config.memory.crossbar.clusters_of(sms);
  std::vector<std::uint16_t> order(sms);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](unsigned sm) { return paths[sm]; });
  for (auto next = order.begin(); const std::uint32_t size : sizes) {
    std::ranges::sort(groups.emplace_back(next, next + size));
    next += size;
  }
  return groups;
}

std::uint32_t cluster_blocks_per_sm(const std::vector<std::vector<std::uint16_t>>& groups,
                                    std::uint32_t cluster_blocks) {
  std::size_t largest = 1;
  for (const auto& group : groups) largest = std::max(largest, group.size());
  return divide_up(cluster_blocks, largest);
}

std::uint32_t resident_clusters(const GpuConfig& config, std::uint32_t blocks_per_sm,
                                std::uint32_t cluster_blocks) {
  if (cluster_blocks == 1) return blocks_per_sm * config.chip.sms;
  std::uint32_t clusters = 0;
  const auto groups = sm_groups(config);
  const std::uint32_t sharing = cluster_blocks_per_sm(groups, cluster_blocks);
  for (const auto& group : groups) {
    if (group.size() * sharing >= cluster_blocks) clusters += group.size() * blocks_per_sm / cluster_blocks;
  }
  return clusters;
}

}  // namespace heddle
