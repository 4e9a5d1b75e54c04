#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <tuple>

#include "systemc/chip/attachments.h"
#include "systemc/trace/streamed_file.h"
#include "systemc/trace/trace_gate.h"

namespace heddle {

// --timeline: launches and copies on their streams, and blocks on their SMs, in the Chrome trace format. The
// selection's SMs and launch choose the blocks.
class ChromeTimeline final : public DeviceObserver {
 public:
  ChromeTimeline(const std::string& path, const TraceGate& gate, const GpuConfig& config);

  // Puts what has ended so far in the file's place, marked as partial.
  void checkpoint();
  // What still runs ends at `now`, marked as unfinished.
  void finish(std::uint64_t now, bool partial);

  void launch_started(const LaunchStats& stats, const Launch& launch) override;
  void launch_finished(const LaunchStats& stats) override;
  void block_started(std::uint64_t cycle, unsigned device, unsigned sm, unsigned block_slot,
                     const Launch& launch, std::uint64_t block) override;
  void block_finished(std::uint64_t cycle, unsigned device, unsigned sm, unsigned block_slot) override;
  void transferred(const Transfer& transfer) override;

 private:
  struct Track {
    unsigned process, thread;
    auto operator<=>(const Track&) const = default;
  };
  struct Slice {
    Track track;
    std::string name, category, arguments;
    std::uint64_t start = 0;
  };

  Track stream_track(unsigned device, StreamId stream);
  Track named(Track track, const std::string& process, const std::string& thread);
  void write(const Slice& slice, std::uint64_t end, std::string_view more_arguments = "");

  StreamedFile file_;
  const TraceGate& gate_;
  double microseconds_per_cycle_;
  const char* separator_ = "\n";
  std::set<unsigned> processes_;
  std::set<Track> tracks_;
  std::map<std::uint64_t, Slice> launches_;
  std::map<std::tuple<unsigned, unsigned, unsigned>, Slice> blocks_;  // by device, SM and slot
};

}  // namespace heddle
