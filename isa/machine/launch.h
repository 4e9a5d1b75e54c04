#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "isa/machine/kernel.h"
#include "isa/support/bits.h"

namespace heddle {

// The start of a launch's constant bank. The kernel's parameters follow at kParameterOffset. NVIDIA's code
// has another layout: see driver_constants.h.
struct LaunchConstants {
  Dim3 block, grid;
  std::uint32_t dynamic_shared_bytes = 0;
  std::uint32_t sm_count = 0;
  std::uint32_t warp_slots = 0;
  std::uint32_t total_shared_bytes = 0;  // rounded up to the unit of allocation
  std::uint64_t grid_id = 0;
  std::uint64_t bank_address = 0;            // of this bank, for parameters whose address is taken
  std::uint64_t services_address = 0;        // of the printf buffer and the heap: see device_services.h
  std::uint64_t workspace_address = 0;       // of a cooperative launch's grid barrier (%envreg1 and %envreg2)
  std::uint32_t aggregate_shared_bytes = 0;  // with the reserved ones
  std::array<std::uint8_t, 3> cluster{1, 1, 1};
  bool explicit_cluster = false;
};
static_assert(sizeof(LaunchConstants) <= kParameterOffset);

struct Fault;

// One grid, as the reference and the SMs see it.
struct Launch {
  std::uint64_t id = 0;  // counts a device's launches from 0
  std::shared_ptr<const Kernel> kernel;
  Dim3 grid, block;
  std::uint32_t dynamic_shared_bytes = 0;
  std::vector<std::uint32_t> constant_bank;  // a copy lies in global memory at `bank_address`
  std::uint64_t bank_address = 0;
  std::uint64_t code_address = 0;   // global memory that instruction fetches read
  std::uint64_t local_address = 0;  // global memory behind local memory: one stretch for each warp slot
  std::uint64_t start_cycle = 0;    // from which messages count
  unsigned device = 0;
  std::optional<std::uint32_t> carveout_percent;  // of an SM's shared memory, that the launch asks for
  // If set, a read in the padding after a buffer is no fault: it is reported here, and gives zeros.
  std::function<void(const Fault&)> stray_read;

  std::optional<Dim3> cluster;  // its shape in blocks, if the launch or the kernel gives one
  bool awaits_grids = false;    // it may start before the launch ahead of it has ended

  // As the kernel's shared addresses and its cluster barrier see it.
  Dim3 cluster_shape() const { return kernel->knows_clusters ? cluster.value_or(Dim3{}) : Dim3{}; }
  std::uint32_t cluster_blocks() const { return cluster_shape().count(); }
  std::uint32_t rank_of(Dim3 block_index) const {
    const Dim3 shape = cluster_shape();
    return block_index.x % shape.x +
           shape.x * (block_index.y % shape.y + shape.y * (block_index.z % shape.z));
  }

  std::uint32_t warps_per_block() const { return divide_up(block.count(), kWarpSize); }
  std::uint32_t shared_bytes() const { return kernel->shared_bytes + dynamic_shared_bytes; }
  // ptxas may widen a load to 16 bytes, and so read a little past the end.
  std::uint32_t shared_window_bytes() const {
    return kernel->kind == CodeKind::kSass ? round_up(kernel->reserved_shared_bytes + shared_bytes(), 16)
                                           : shared_bytes();
  }
  std::uint64_t local_bytes_per_warp() const { return round_up(kernel->local_bytes, 4) * kWarpSize; }
  // The lanes of a block's `warp`th warp that hold a thread.
  LaneMask lanes_of(std::uint32_t warp) const {
    return static_cast<LaneMask>(
        low_bits(static_cast<unsigned>(block.count() - std::uint64_t{warp} * kWarpSize)));
  }
};

}  // namespace heddle
