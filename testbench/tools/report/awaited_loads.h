#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "systemc/sm/observer.h"

namespace heddle {

// Follows which load fills each of one warp's registers, to say which one a stalled instruction waits for.
// Shuffles and textures count as loads, since they stall a warp in the same way. So do asynchronous copies.
class AwaitedLoads {
 public:
  void issued(const InstructionEvent& event);
  void operands_read(const InstructionEvent& event);
  void written_back(const InstructionEvent& event);

  // The pc of the load that has held `waiter` up for this reason from cycle `since`: of several, the last to
  // arrive.
  std::optional<std::uint32_t> awaited_by(const Instruction& waiter, Stall reason, Cycle since) const;

 private:
  struct Writer {
    Cycle arrival = kNever;
    std::uint32_t pc = 0;
    Stall stall = Stall::kNone;  // that waiting for it causes, if it is a load
  };
  struct Copy {
    Cycle arrival = kNever;
    std::uint32_t pc = 0, serial = 0, group = 0;
  };

  std::optional<std::uint32_t> awaited_copy(unsigned groups_left) const;

  std::vector<Writer> writers_;  // by row
  std::vector<Copy> copies_;     // that had not arrived when the warp last issued
  std::uint32_t committed_groups_ = 0;
};

}  // namespace heddle
