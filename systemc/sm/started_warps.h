#pragma once

#include <span>

#include "heddle/block_messages.h"
#include "systemc/kernel/block.h"

namespace heddle {

// For Block::check_inputs, and no part of the hardware: the warps that have had a start since the last reset.
class StartedWarps {
 public:
  void note(std::span<const WarpStart> starts) const {
    for (const WarpStart& start : starts) warps_ |= bit(start.warp);
  }
  void require(WarpMask warps, const char* port) const {
    Block::require((warps & ~warps_) == 0, port, "this warp has had no start since the last reset");
  }
  // Each item of a bus names one warp, or several.
  void require_each(const auto& port) const {
    for (const auto& item : port.read()) require(warps_in(item), port.entry().name);
  }

 private:
  static WarpMask warps_in(const Warps& item) { return item.warps; }
  static WarpMask warps_in(const auto& item) { return bit(item.warp); }

  mutable WarpMask warps_ = 0;
};

}  // namespace heddle
