#include "testbench/tools/report/chrome_timeline.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>
#include <utility>

#include "systemc/trace/json_text.h"
#include "systemc/trace/kernel_name.h"

namespace heddle {
namespace {

// Viewers sort by process: each GPU's streams come first, and then its SMs.
constexpr unsigned kProcessesPerDevice = 10000;
constexpr unsigned kMigrationThread = 1U << 30;
constexpr std::string_view kUnfinished = R"(,"unfinished":true)";
constexpr std::string_view kWholeEnding = "\n]}\n", kPartialEnding = "\n],\"partial\":true}\n";

}  // namespace

ChromeTimeline::ChromeTimeline(const std::string& path, const TraceGate& gate, const GpuConfig& config)
    : file_(path, "choose fewer blocks with --trace-sm or --trace-launch"),
      gate_(gate),
      microseconds_per_cycle_(config.chip.picoseconds_per_cycle() * 1e-6) {
  file_.write(fmt::format(R"({{"displayTimeUnit":"ns","otherData":{{"gpu":{}}},"traceEvents":[)",
                          json_text(config.name)));
}

ChromeTimeline::Track ChromeTimeline::named(Track track, const std::string& process,
                                            const std::string& thread) {
  const auto describe = [&](std::string_view key, const std::string& argument) {
    file_.write(fmt::format(R"({}{{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{{}}}}})",
                            std::exchange(separator_, ",\n"), key, track.process, track.thread, argument));
  };
  if (processes_.insert(track.process).second) {
    describe("process_name", R"("name":)" + json_text(process));
    describe("process_sort_index", fmt::format(R"("sort_index":{})", track.process));
  }
  if (tracks_.insert(track).second) describe("thread_name", R"("name":)" + json_text(thread));
  return track;
}

ChromeTimeline::Track ChromeTimeline::stream_track(unsigned device, StreamId stream) {
  const auto number = static_cast<unsigned>(stream);
  const std::string name = number == kMigrationThread ? "unified memory"
                           : stream == kDefaultStream ? "default stream"
                                                      : fmt::format("stream {}", number);
  return named({device * kProcessesPerDevice + 1, number + 1}, fmt::format("GPU {}", device), name);
}

void ChromeTimeline::write(const Slice& slice, std::uint64_t end, std::string_view more_arguments) {
  file_.write(fmt::format(
      R"({}{{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{:.6f},"dur":{:.6f},"args":{{{}{}}}}})",
      std::exchange(separator_, ",\n"), json_text(slice.name), slice.category, slice.track.process,
      slice.track.thread, slice.start * microseconds_per_cycle_,
      (std::max(end, slice.start) - slice.start) * microseconds_per_cycle_, slice.arguments, more_arguments));
}

void ChromeTimeline::launch_started(const LaunchStats& stats, const Launch& /*launch*/) {
  launches_[stats.launch] = {
      stream_track(stats.device, stats.stream), plain_kernel_name(stats.kernel), "kernel",
      fmt::format(R"("launch":{},"grid":[{},{},{}],"block":[{},{},{}],"registers":{},"shared_bytes":{})",
                  stats.launch, stats.grid.x, stats.grid.y, stats.grid.z, stats.block.x, stats.block.y,
                  stats.block.z, stats.registers_per_thread, stats.shared_bytes),
      stats.start_cycle};
}

void ChromeTimeline::launch_finished(const LaunchStats& stats) {
  if (const auto launch = launches_.extract(stats.launch)) {
    write(launch.mapped(), stats.end_cycle,
          fmt::format(R"(,"cycles":{}{})", stats.cycles, stats.finished ? "" : kUnfinished));
  }
}

void ChromeTimeline::block_started(std::uint64_t cycle, unsigned device, unsigned sm, unsigned block_slot,
                                   const Launch& launch, std::uint64_t block) {
  const std::vector<unsigned>& sms = gate_.selection().sms;
  if (!launches_.contains(launch.id)) return;  // it began before a fork
  if (!gate_.selects(launch.id) || (!sms.empty() && std::ranges::count(sms, sm) == 0)) return;
  const Track track =
      named({device * kProcessesPerDevice + 2 + sm, block_slot + 1}, fmt::format("GPU {}, SM {}", device, sm),
            fmt::format("block slot {}", block_slot));
  const Dim3 index = launch.grid.coordinates(block);
  blocks_[{device, sm, block_slot}] = {
      track, launches_[launch.id].name, "block",
      fmt::format(R"("launch":{},"block":[{},{},{}])", launch.id, index.x, index.y, index.z), cycle};
}

void ChromeTimeline::block_finished(std::uint64_t cycle, unsigned device, unsigned sm, unsigned block_slot) {
  if (const auto block = blocks_.extract({device, sm, block_slot})) write(block.mapped(), cycle);
}

void ChromeTimeline::transferred(const Transfer& transfer) {
  constexpr std::array kNames{"copy to device", "copy to host", "copy on device",
                              "peer copy",      "fill",         "move pages"};
  // Pages move while a kernel runs, and slices on one track must not cross.
  const bool migration = transfer.kind == TransferKind::kMigration;
  write({stream_track(transfer.device, migration ? StreamId{kMigrationThread} : transfer.stream),
         kNames.at(static_cast<unsigned>(transfer.kind)), "copy",
         fmt::format(R"("bytes":{})", transfer.bytes), transfer.start_cycle},
        transfer.end_cycle);
}

void ChromeTimeline::checkpoint() { file_.publish("", kPartialEnding); }

void ChromeTimeline::finish(std::uint64_t now, bool partial) {
  for (const auto& [id, launch] : launches_) write(launch, now, kUnfinished);
  for (const auto& [place, block] : blocks_) write(block, now, kUnfinished);
  file_.commit("", partial ? kPartialEnding : kWholeEnding);
}

}  // namespace heddle
