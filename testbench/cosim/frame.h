#pragma once

// The pins of a block in one cycle. Every kind of design, and every recording, meets the chip through this.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "isa/support/bits.h"
#include "testbench/cosim/generate/port_catalog.h"

namespace heddle {

// What the block's neighbours drive is as the clock edge finds it. What the block drives is as the edge
// leaves it.
struct PortPins {
  std::uint64_t valid = 0;  // a bit for each slot
  std::vector<Bits> data;   // of each slot
  bool ready = true;
  // The slots whose items count at this edge: on a bus all, on an input stream the one that is taken, and on
  // an output stream the one that has just appeared.
  std::uint64_t moved = 0;
};

using Frame = std::vector<PortPins>;  // in the order of the block's ports

inline Frame idle_frame(std::span<const CatalogPort> ports) {
  Frame frame;
  for (const CatalogPort& port : ports)
    frame.push_back({.data = std::vector(port.slots, Bits(divide_up(port.bundle->width, 32)))});
  return frame;
}

// The pin "valid", "data" or "ready" of a port: for result_o, result_valid_o and result_ready_i.
inline std::string pin_name(const CatalogPort& port, std::string_view pin) {
  const bool is_output = port.is_output != (pin == "ready");
  return std::string(port.name.substr(0, port.name.size() - 1)).append(pin) + (is_output ? "_o" : "_i");
}

}  // namespace heddle
