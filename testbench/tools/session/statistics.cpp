#include "testbench/tools/session/statistics.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "systemc/config/gpu_config.h"
#include "systemc/host/io/names.h"
#include "testbench/tools/session/totals.h"

namespace heddle {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;

Json extent_json(const Extent& extent) { return Json::array({extent.x, extent.y, extent.z}); }

Json launch_json(const LaunchStats& launch, std::uint64_t sm_clock_hz) {
  Json row;
  row["kernel"] = launch.kernel;
  row["launch"] = launch.launch;
  row["code"] = launch.code == CodeForm::kSass ? "sass" : "ptx";
  row["device"] = launch.device;
  row["stream"] = static_cast<std::uint32_t>(launch.stream);
  row["grid"] = extent_json(launch.grid);
  row["block"] = extent_json(launch.block);
  if (launch.cluster) row["cluster"] = extent_json(*launch.cluster);
  if (launch.dependent) row["dependent"] = true;
  row["registers_per_thread"] = launch.registers_per_thread;
  row["shared_bytes"] = launch.shared_bytes;
  row["local_bytes"] = launch.local_bytes;
  row["blocks_per_sm"] = launch.occupancy.blocks_per_sm;
  row["occupancy"] = launch.occupancy.fraction();
  row["occupancy_limit"] = launch.occupancy.limit;
  row["timed"] = launch.timed;
  row["finished"] = launch.finished;
  if (launch.overlapped) row["overlapped"] = true;
  row["cycles"] = launch.cycles;
  row["sm_active_cycles"] = launch.sm_active_cycles;
  row["sms_used"] = launch.sms_used;
  row["start_cycle"] = launch.start_cycle;
  row["end_cycle"] = launch.end_cycle;
  row["sm_clock_hz"] = sm_clock_hz;
  Totals totals;
  totals.add(launch);
  for (const auto& [name, ratio] : totals.ratios()) row[name] = ratio;
  for (const auto& [name, count] : launch.counters) row[name] = count;
  return row;
}

std::string pretty(const Json& value) { return value.dump(1, ' ', false, Json::error_handler_t::replace); }

// The document is one object, cut open at its list of launches.
std::string start_text(const GpuConfig& config, const std::vector<std::string>& settings) {
  Json members;
  members["format"] = kFormat;
  members["gpu"] = config.name;
  members["settings"] = settings;
  const std::string text = pretty(members);
  return text.substr(0, text.rfind('\n')) + ",\n \"launches\": [";
}

std::string end_text(const RunOutcome& outcome) {
  Json members;
  members["system"] = outcome.system_counters;
  members["partial"] = !outcome.stopped_by.empty();
  if (!outcome.stopped_by.empty()) members["stopped_by"] = outcome.stopped_by;
  if (!outcome.refused.empty()) members["refused"] = outcome.refused;
  return "\n ]," + pretty(members).substr(1) + "\n";
}

}  // namespace

StatisticsFile::StatisticsFile(const std::string& path, const GpuConfig& config,
                               const std::vector<std::string>& settings)
    : file_(path),
      sm_clock_hz_(static_cast<std::uint64_t>(1e6 * config.chip.sm_clock_mhz)),
      unwritten_(start_text(config, settings)) {}

void StatisticsFile::add(const LaunchStats& launch) {
  unwritten_ += std::exchange(has_launches_, true) ? ",\n  " : "\n  ";
  unwritten_ += join(split(pretty(launch_json(launch, sm_clock_hz_)), '\n'), "\n  ");
}

void StatisticsFile::checkpoint(const RunOutcome& outcome) {
  if (file_.is_stream()) return;
  file_.write(std::exchange(unwritten_, ""));
  file_.publish(end_text(outcome));
}

void StatisticsFile::finish(const RunOutcome& outcome) {
  file_.write(std::exchange(unwritten_, ""));
  file_.commit(end_text(outcome));
}

}  // namespace heddle
