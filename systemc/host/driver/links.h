#pragma once

#include <cstdint>
#include <vector>

#include "systemc/config/chip_config.h"

namespace heddle {

// Where bytes lie: in the memory of the GPU with this number, or in the host's.
using Location = int;
inline constexpr Location kHost = -1;

// The paths that bytes take between the host and the GPUs, and within a GPU. Each direction of each link
// carries one transfer at a time, in the order booked. Times are SM cycles.
class Links {
 public:
  struct Booking {
    std::uint64_t start = 0, end = 0;  // the first byte leaves; the last arrives
  };

  Links(const ChipConfig& config, unsigned devices);

  // `setup` holds the path before the first byte. Bytes move within the host at once.
  Booking book(Location from, Location to, std::uint64_t bytes, std::uint64_t now, std::uint64_t setup = 0);
  std::uint64_t latency(Location from, Location to) const;

 private:
  // When each path is free again. A small access takes a fraction of a cycle.
  struct Paths {
    double from_host = 0, to_host = 0, from_peer = 0, to_peer = 0, within = 0;
  };

  const ChipConfig& config_;
  std::vector<Paths> free_at_;
};

}  // namespace heddle
