#include "isa/machine/mbarrier.h"

#include <fmt/format.h>

namespace heddle {

std::string mbarrier_text(std::uint32_t address, MbarrierState state) {
  return fmt::format(
      "the mbarrier at shared address {:#x}, in a phase of parity {:d} that lacks {} of {} arrivals and {} "
      "bytes",
      offset_in_block(address), state.parity(), state.pending(), state.expected(), state.bytes());
}

}  // namespace heddle
