#include "testbench/tools/session/totals.h"

#include "isa/machine/instruction.h"

namespace heddle {

void Totals::add(const LaunchStats& launch) {
  ++launches;
  unfinished_launches += launch.finished ? 0 : 1;
  cycles += launch.cycles;
  overlapped_launches += launch.overlapped;
  sm_active_cycles += launch.sm_active_cycles;
  const std::uint64_t earlier = (*this)["warp_instructions"];
  for (const auto& [name, count] : launch.counters) counters[name] += count;
  if (!launch.timed) return;
  ++timed_launches;
  timed_instructions += (*this)["warp_instructions"] - earlier;
}

std::uint64_t Totals::operator[](const std::string& counter) const {
  const auto found = counters.find(counter);
  return found == counters.end() ? 0 : found->second;
}

std::map<std::string, double> Totals::ratios() const {
  const Totals& count = *this;
  std::map<std::string, double> ratios;
  const auto add = [&](const std::string& name, std::uint64_t part, std::uint64_t whole) {
    if (whole) ratios[name] = static_cast<double>(part) / static_cast<double>(whole);
  };
  add("ipc", timed_instructions, cycles);
  add("ipc_per_sm", timed_instructions, sm_active_cycles);
  add("simd_efficiency",
      count.counters.contains("enabled_thread_instructions") ? count["enabled_thread_instructions"]
                                                             : count["thread_instructions"],
      kWarpSize * count["warp_instructions"]);
  for (const std::string access : {"load", "store", "atomic", "copy"}) {
    const std::string global = "global_" + access, shared = "shared_" + access;
    add(global + "_sectors_per_request", count[global + "_sectors"], count[global + "_requests"]);
    add(shared + "_wavefronts_per_request", count[shared + "_wavefronts"],
        count[shared + "_requests"] + count["matrix_" + access + "_requests"]);
  }
  add("dram_bytes_per_cycle", count["dram_read_bytes"] + count["dram_write_bytes"], cycles);
  add("l1_hit_rate", count["l1_load_hit_sectors"], count["global_load_sectors"]);
  add("l2_hit_rate", count["l2_read_hit_sectors"], count["l2_read_sectors"]);
  add("dram_row_hit_rate", count["dram_row_hits"],
      count["dram_row_hits"] + count["dram_row_misses"] + count["dram_row_conflicts"]);
  return ratios;
}

}  // namespace heddle
