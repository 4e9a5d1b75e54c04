#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "systemc/trace/streamed_file.h"
#include "systemc/trace/trace_gate.h"

namespace heddle {

// --log: a line of text for each instruction that issues while the gate is open.
class IssueLog final : public DeviceObserver, public SmObserver {
 public:
  IssueLog(const std::string& path, const TraceGate& gate, const GpuConfig& config);

  // Puts the log so far in its place, marked as partial.
  void checkpoint();
  // Returns false if no instruction was logged.
  bool finish(bool partial);

  void launch_finished(const LaunchStats& stats) override;
  void warp_started(Cycle cycle, const WarpIdentity& warp) override;
  void issued(const InstructionEvent& event) override;

 private:
  using Listing = std::vector<std::string>;  // the end of each instruction's line
  struct Warp {
    const Listing* listing = nullptr;  // null if the warp is not logged
    std::string label;
  };

  const Listing& listing_of(const Launch& launch);

  StreamedFile file_;
  const TraceGate& gate_;
  unsigned slots_;
  std::vector<Warp> warps_;
  std::map<std::uint64_t, Listing> listings_;  // by launch
  bool empty_ = true;
};

}  // namespace heddle
