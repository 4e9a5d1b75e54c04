#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "systemc/sm/observer.h"

namespace heddle {

// Follows which load fills each of one warp's registers, to say which one a stalled instruction waits for.
// Shuffles and textures count as loads, since they stall a warp in the same way.
class AwaitedLoads {
 public:
  void issued(const InstructionEvent& event);
  void written_back(const InstructionEvent& event);

  // The pc of the load that holds `waiter` up for this reason: of several, the last to arrive.
  std::optional<std::uint32_t> awaited_by(const Instruction& waiter, Stall reason) const;

 private:
  struct Writer {
    Cycle arrival = kNever;
    std::uint32_t pc = 0;
    Stall stall = Stall::kNone;  // that waiting for it causes, if it is a load
  };

  std::vector<Writer> writers_;  // by row
};

}  // namespace heddle
