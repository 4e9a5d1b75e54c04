#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "systemc/host/driver/hardware.h"
#include "systemc/host/driver/loop_probe.h"

namespace heddle {

// Decides when to probe the timed GPUs for an endless loop. A probe slows the simulation, so it begins only
// after no block has finished for a while, and each that finds progress makes the next wait longer.
class LoopWatch {
 public:
  // `isolated` tells whether nothing but the running grids can change memory.
  LoopWatch(Hardware& hardware, unsigned devices, std::function<bool()> isolated);
  ~LoopWatch();

  // Something else may have changed memory, so what has been seen proves nothing.
  void disturb() { isolated_throughout_ = false; }
  // A grid has started or ended.
  void restart(Cycle now);
  // Between two stretches of cycles. `blocks_done` counts those of all the running grids.
  // Returns whether a probe has begun.
  bool look(Cycle now, std::uint64_t blocks_done);

  // The warps only repeated themselves when last probed.
  bool repeats() const { return repeats_; }
  // They still do, and nothing else has been able to change memory since the probe began.
  bool endless() const { return endless_; }

 private:
  void begin_probes(Cycle now);
  void end_probes(Cycle now);
  void conclude(Cycle now);
  LoopProbe::Verdict judge(Cycle now);

  Hardware& hardware_;
  std::function<bool()> isolated_;
  std::vector<std::unique_ptr<LoopProbe>> probes_;  // for each GPU; null between probes
  Cycle quiet_since_ = 0, patience_ = 0, probing_since_ = 0, last_judged_ = 0;
  std::uint64_t blocks_done_ = 0, max_news_ = 0;
  bool isolated_throughout_ = false, repeats_ = false, endless_ = false;
};

}  // namespace heddle
