#include "testbench/cosim/design.h"

#include <fmt/core.h>

namespace heddle {

std::string Design::name_of(unsigned port, unsigned slot, const Leaf& leaf) const {
  const CatalogPort& known = ports_[port];
  const unsigned low = slot * known.bundle->width + leaf.position;
  return fmt::format("{}[{}:{}] ({}{})", pin_name(known, "data"), low + leaf.width - 1, low,
                     known.slots > 1 ? fmt::format("slot {}, ", slot) : "", leaf.name);
}

void Design::expect_idle(const Frame& outputs, std::string_view when) const {
  for (unsigned port = 0; port < ports_.size(); ++port) {
    if (!ports_[port].is_output || outputs[port].valid == 0) continue;
    throw DesignFault(
        fmt::format("has {} high {}", name_of(port, std::countr_zero(outputs[port].valid), "valid"), when));
  }
}

}  // namespace heddle
