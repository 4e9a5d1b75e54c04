#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "heddle/types.h"
#include "systemc/config/gpu_config.h"

namespace heddle {

// What a kernel asks of an SM for each block.
struct BlockNeeds {
  std::uint32_t threads = 0;
  std::uint32_t registers = 0;                    // for each thread
  std::uint32_t shared_bytes = 0;                 // static and dynamic
  std::optional<std::uint32_t> carveout_percent;  // of the SM's shared memory; the rest is for the L1
  bool in_cluster = false;                        // the launch has a shape for those, even of one block
};

// What the SM hands out for it, in whole allocation units.
struct BlockFootprint {
  std::uint32_t warps = 0;
  std::uint32_t registers = 0;
  std::uint32_t shared_bytes = 0;
};

BlockFootprint footprint_of(const GpuConfig& config, const BlockNeeds& needs);

// The shared memory that an SM offers such blocks: all it has, unless the kernel asks for a carveout.
std::uint32_t shared_capacity(const GpuConfig& config, const BlockNeeds& needs);

// No blocks if one cannot fit; `limit` then names the resource that it lacks.
Occupancy occupancy_of(const GpuConfig& config, const BlockNeeds& needs);

// The most threads in a block that fits, at this many registers for each.
std::uint32_t largest_block(const GpuConfig& config, std::uint32_t registers);

// The SMs of each group, in rising order. The groups divide the crossbar's clusters, from the first on. If
// they do not add up to the chip's SMs, those take turns in as few groups as the largest size allows.
std::vector<std::vector<std::uint16_t>> sm_groups(const GpuConfig& config);

// The blocks of one cluster that may share an SM: one, unless the chip has no group that is large enough.
std::uint32_t cluster_blocks_per_sm(const std::vector<std::vector<std::uint16_t>>& groups,
                                    std::uint32_t cluster_blocks);

// The clusters of so many blocks that the chip holds at once, if an SM has room for `blocks_per_sm`.
std::uint32_t resident_clusters(const GpuConfig& config, std::uint32_t blocks_per_sm,
                                std::uint32_t cluster_blocks);

}  // namespace heddle
