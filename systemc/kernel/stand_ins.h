#pragma once

#include <string>
#include <string_view>

#include "systemc/kernel/block.h"

namespace heddle {

class SmMonitor;

// Which copy of a block this is, and who knows the instructions that it works on.
struct BlockPlace {
  unsigned index = 0;
  const SmMonitor* monitor = nullptr;  // null outside an SM
};

// Puts other designs, such as Verilog, in the place of a chip's blocks or beside them. It must outlive the
// chip.
class StandIns {
 public:
  virtual ~StandIns() = default;

  // Whether attach() does anything with a block of this name.
  virtual bool wants(std::string_view name) const = 0;
  // The chip offers each block under its own name, before its ports are bound. It may get a BlockWrapper.
  virtual void attach(Block& block, std::string_view name, const BlockPlace& place) = 0;
  // Then it offers the whole group, so that the other blocks can be made to distrust their inputs.
  virtual void guard(ClockGroup& group) = 0;

  // The sync stack of rtl/ has no port through which its state could be saved.
  virtual bool can_preempt() const = 0;
  // For the report of a deadlock: lines on what the designs have left undone.
  virtual std::string suspicions() const = 0;
};

}  // namespace heddle
