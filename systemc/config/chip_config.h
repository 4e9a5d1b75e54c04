#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "isa/support/error.h"

namespace heddle {

// What the driver accepts in a launch, and how fast the dispatcher starts it.
struct LaunchConfig {
  std::uint32_t max_block_threads = 1024;
  std::uint32_t max_block_xy = 1024, max_block_z = 64;
  std::uint32_t max_grid_x = 2147483647, max_grid_y = 65535, max_grid_z = 65535;
  std::uint32_t max_parameter_bytes = 32764;
  std::uint32_t default_shared_bytes = 49152;  // a CUDA program must ask for more in a block
  std::uint32_t concurrent_grids = 128;
  std::uint32_t priorities = 6;
  // What each launch adds to its stream, beside the kernel's own time.
  std::uint32_t latency_ns = 2800;
  // Cycles for which an idle SM is active with a new grid before the first block is sent.
  std::uint32_t grid_setup_cycles = 80;
  // Between two block starts on the chip. With `first_wave_at_once` that does not hold for the further blocks
  // that find room at the outset, once each SM has one.
  std::uint32_t block_interval_ps = 603;
  bool first_wave_at_once = true;
  // Cycles between two starts on one SM, and one more for each warp.
  std::uint32_t sm_block_interval = 23;
  // Cycles for a block to reach an SM, and for the news of its end to come back.
  std::uint32_t block_latency = 210;
  std::uint32_t block_setup_cycles =
      20;  // of those, the last before a block starts count as the SM's activity
  // After its last block an SM stays active until its writes have reached the L2, but no longer than this.
  std::uint32_t drain_cycles = 130;
  // Of the code and of the parameters, so many bytes are in the second-level constant cache at the start.
  std::uint32_t preload_bytes = 65536;
  // A cluster's SMs take those lines from one cache. Each two that run the grid add so many cycles to the
  // time between an SM's first uses of two lines.
  std::uint32_t code_line_cycles = 3, parameter_line_cycles = 12;
  bool preemption = true;
  // Programmatic dependent launch: the time from a grid's last trigger until the next grid goes to the
  // dispatcher, and from its end until the dispatcher releases that grid's waiting warps.
  bool dependent_launch = true;
  std::uint32_t trigger_ns = 280, release_ns = 370;

  std::uint32_t cycles_to_sm() const { return std::max(block_latency / 2, 2U); }
  std::uint32_t cycles_from_sm() const { return std::max(block_latency, 3U) - cycles_to_sm(); }

  template <class Visit>
  void keys(Visit& visit) {
    visit("max_block_threads", max_block_threads, 1, 2048);
    visit("max_block_xy", max_block_xy, 1, 2048);
    visit("max_block_z", max_block_z, 1, 2048);
    visit("max_grid_x", max_grid_x, 1, 2147483647);
    visit("max_grid_y", max_grid_y, 1, 65535);
    visit("max_grid_z", max_grid_z, 1, 65535);
    visit("max_parameter_bytes", max_parameter_bytes, 0, 32764);
    visit("default_shared_bytes", default_shared_bytes, 0, 1 << 24);
    visit("concurrent_grids", concurrent_grids, 1, 1024);
    visit("priorities", priorities, 1, 64);
    visit("latency_ns", latency_ns, 0, 1000000);
    visit("block_interval_ps", block_interval_ps, 0, 100000000);
    visit("first_wave_at_once", first_wave_at_once);
    visit("sm_block_interval", sm_block_interval, 1, 100000);
    visit("grid_setup_cycles", grid_setup_cycles, 0, 100000);
    visit("block_latency", block_latency, 1, 100000);
    visit("block_setup_cycles", block_setup_cycles, 0, 100000);
    visit("drain_cycles", drain_cycles, 0, 100000000);
    visit("preload_bytes", preload_bytes, 0, 1 << 26);
    visit("code_line_cycles", code_line_cycles, 0, 100);
    visit("parameter_line_cycles", parameter_line_cycles, 0, 100);
    visit("preemption", preemption);
    visit("dependent_launch", dependent_launch);
    visit("trigger_ns", trigger_ns, 0, 1000000);
    visit("release_ns", release_ns, 0, 1000000);
  }
};

// Thread block clusters, and the network between the SMs that they use.
struct ClustersConfig {
  bool present = true;
  // The SMs of each group. A cluster lies within one: see sm_groups.
  std::vector<std::uint32_t> groups = {2, 2, 2, 2, 8, 16, 16, 16, 16, 16, 18, 18};
  std::uint32_t max_blocks = 16;
  std::uint32_t portable_blocks = 8;                // a CUDA program must ask for more in a cluster
  std::uint32_t blocks_per_sm = 8;                  // of a launch with clusters
  std::uint32_t start_interval = 1;                 // cycles that each cluster adds to its blocks' intervals
  std::uint32_t latency = 80;                       // of a packet, one way
  std::uint32_t send_rate = 21, receive_rate = 32;  // bytes a cycle, out of and into each SM

  template <class Visit>
  void keys(Visit& visit) {
    visit("present", present);
    visit("groups", groups, 1, 1024);
    visit("max_blocks", max_blocks, 1, 16);
    visit("portable_blocks", portable_blocks, 1, 16);
    visit("blocks_per_sm", blocks_per_sm, 1, 32);
    visit("start_interval", start_interval, 1, 100000);
    visit("latency", latency, 8, 10000);
    visit("send_rate", send_rate, 1, 65536);
    visit("receive_rate", receive_rate, 1, 65536);
  }
  void validate() const {
    if (groups.empty()) throw InputError("chip.clusters.groups must list at least one group of SMs");
  }
};

// A full-duplex link to the host or to another GPU.
struct LinkConfig {
  std::uint32_t megabytes_per_second = 0;  // each way
  std::uint32_t latency_ns = 0;            // one way

  template <class Visit>
  void keys(Visit& visit) {
    visit("megabytes_per_second", megabytes_per_second, 1, 100000000);
    visit("latency_ns", latency_ns, 0, 1000000);
  }
};

struct UnifiedMemoryConfig {
  bool demand_paging = true;  // without it, a launch first moves all unified memory to its GPU
  std::uint32_t page_bytes = 65536;
  std::uint32_t fault_ns = 32000;  // until the driver takes up a fault or a prefetch
  std::uint32_t page_ns = 8500;    // that it then spends on each page that faulted

  template <class Visit>
  void keys(Visit& visit) {
    visit("demand_paging", demand_paging);
    visit("page_bytes", page_bytes, 4096, 1 << 21);
    visit("fault_ns", fault_ns, 0, 10000000);
    visit("page_ns", page_ns, 0, 10000000);
  }
  void validate() const {
    if (!std::has_single_bit(page_bytes)) {
      throw InputError("chip.unified_memory.page_bytes must be a power of two");
    }
  }
};

// The chip around the SMs and the memory system.
struct ChipConfig {
  std::string product = "NVIDIA H100 80GB HBM3";
  std::uint32_t compute_major = 9, compute_minor = 0;
  std::uint32_t sms = 132;
  std::uint32_t sm_clock_mhz = 1980;
  std::uint32_t memory_mib = 81079;
  std::uint32_t copy_megabytes_per_second = 1500000;  // within the GPU's memory; a fill is twice as fast
  std::uint32_t copy_latency_ns = 1400;               // to start any copy or fill
  LaunchConfig launch;
  ClustersConfig clusters;
  LinkConfig host_link{.megabytes_per_second = 50000, .latency_ns = 500};
  LinkConfig peer_link{.megabytes_per_second = 450000, .latency_ns = 285};
  UnifiedMemoryConfig unified_memory;

  std::uint32_t picoseconds_per_cycle() const { return (1000000 + sm_clock_mhz / 2) / sm_clock_mhz; }

  template <class Visit>
  void keys(Visit& visit) {
    visit("product", product);
    visit("compute_major", compute_major, 1, 99);
    visit("compute_minor", compute_minor, 0, 9);
    visit("sms", sms, 1, 1024);
    visit("sm_clock_mhz", sm_clock_mhz, 1, 10000);
    visit("memory_mib", memory_mib, 1, 1 << 20);
    visit("copy_megabytes_per_second", copy_megabytes_per_second, 1, 100000000);
    visit("copy_latency_ns", copy_latency_ns, 0, 1000000);
    visit("launch", launch);
    visit("clusters", clusters);
    visit("host_link", host_link);
    visit("peer_link", peer_link);
    visit("unified_memory", unified_memory);
  }
};

}  // namespace heddle
