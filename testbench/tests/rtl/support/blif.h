#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace heddle::test {

// A flat circuit. Net 0 is always low and net 1 always high.
struct Circuit {
  using Net = std::uint32_t;
  struct Gate {
    Net y, a, b, s;
    std::uint8_t truth;  // y is its bit a + 2 * b + 4 * s
  };
  struct FlipFlop {
    Net q, d;
  };
  struct Port {
    bool is_output = false;
    std::vector<Net> bits;
  };

  Net nets = 2;
  std::vector<Gate> gates;  // each after those that drive it
  std::vector<FlipFlop> flip_flops;
  std::map<std::string, Port> ports;
};

// Flattens what Yosys's `write_blif -icells -conn -impltf` wrote. Throws if it has a loop or an unknown cell.
Circuit read_blif(const std::string& path);

}  // namespace heddle::test
