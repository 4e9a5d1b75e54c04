#include <algorithm>
#include <fmt/core.h>

#include "systemc/config/migrations.h"

namespace heddle {
namespace {

bool is_independent(const GpuConfig& gpu) { return gpu.sm.divergence == Divergence::kIndependent; }

Migrations::Split on_if_independent(const std::string& key) {
  return {key, "sm.divergence",
          [key](const GpuConfig& gpu) { return Settings{fmt::format("{}={}", key, is_independent(gpu))}; }};
}

Settings older_reserved_registers(const GpuConfig& gpu) {
  const int in_lockstep = gpu.sm.native_multiply ? 1 : 0;
  return {fmt::format("sm.compiler.reserved_registers={}", is_independent(gpu) ? 3 : in_lockstep)};
}

Settings scoreboard_if_lockstep(const GpuConfig& gpu) {
  return is_independent(gpu) ? Settings{} : Settings{"sm.dependences=scoreboard"};
}

Settings one_atomic_rate(const GpuConfig& gpu) {
  return {fmt::format("memory.l2.partial_atomic_rate={}", gpu.memory.l2.atomic_rate)};
}

// A page walk's latency used to include the way to the walker and back.
Settings hub_within_page_walk(const GpuConfig& gpu) {
  const std::uint32_t walk = gpu.memory.tlb.walk_latency, hub = std::clamp(walk / 2, 1U, 40U);
  return {fmt::format("memory.crossbar.hub_latency={}", hub),
          fmt::format("memory.tlb.walk_latency={}", std::max(walk - hub, 1U))};
}

}  // namespace

const Migrations& migrations() {
  static const Migrations kRows{
      .renamed = {},
      .converted = {},
      .retired =
          {
              {"memory.l2.merge_window",
               "reads now merge until the first one's reply leaves; see memory.l2.merged_reads"},
              {"memory.crossbar.overwrite_window",
               "repeated stores now merge in the store buffer; see memory.store_buffer.lines"},
          },
      .split =
          {
              {"sm.dependences", "sm.divergence", scoreboard_if_lockstep},
              {"sm.compiler.reserved_registers", "sm.divergence", older_reserved_registers},
              {"sm.compiler.reserved_registers", "sm.native_multiply", older_reserved_registers},
              {"memory.l2.partial_atomic_rate", "memory.l2.atomic_rate", one_atomic_rate},
              on_if_independent("sm.compiler.aggregate_atomics"),
              on_if_independent("sm.compiler.adds_as_moves"),
              on_if_independent("sm.compiler.pair_zeros"),
          },
      .added =
          {
              {"chip.launch.block_setup_cycles"},
              {"chip.launch.drain_cycles"},
              {"chip.launch.preload_bytes"},
              {"chip.launch.code_line_cycles"},
              {"chip.launch.parameter_line_cycles"},
              {"chip.launch.dependent_launch"},
              {"chip.launch.trigger_ns"},
              {"chip.launch.release_ns"},
              {"chip.clusters"},
              {"memory.crossbar.hub_latency", hub_within_page_walk},
              {"memory.store_buffer"},
              {"sm.barrier.defers"},
              {"sm.constant_cache.depth"},
              {"sm.constant_cache.miss_cycles"},
              {"sm.converge_interval"},
              {"sm.fetch.converge_cycles"},
              {"sm.fetch.early_skip"},
              {"sm.fetch.operand_miss_cycles"},
              {"sm.fetch.refill_cycles"},
              {"sm.fetch.scheduler_cache_bytes"},
              {"sm.fetch.yield_cycles"},
              {"sm.indirect_interval"},
              {"sm.memory_queue.fence_interval"},
              {"sm.memory_queue.store_cycles"},
              {"sm.memory_queue.shared_store_cycles"},
              {"sm.registers.read_window"},
              {"sm.shortest_sleep_ns"},
              {"sm.uniform_system_cycles"},
              {"lsu.gather"},
              {"sm.tensor.sparse_interval"},
              {"sm.warpgroup"},
              {"sm.mbarrier"},
              {"sm.tma"},
              {"sm.cluster"},
              {"sm.memory_queue.lsu_depth"},
              {"sm.memory_queue.warp_interval"},
              {"sm.memory_queue.warp_backlog"},
              {"memory.l2.bank_queue"},
              {"memory.l2.dram_queue"},
              {"memory.l2.far_queue"},
              {"memory.crossbar.cluster_sms"},
              {"memory.crossbar.leading_sms"},
              {"memory.crossbar.slice_request_rate"},
              {"memory.l2.stripe_bytes"},
          },
  };
  return kRows;
}

}  // namespace heddle
