#pragma once

#include <cstdint>
#include <vector>

#include "systemc/config/memory_config.h"
#include "testbench/tools/report/access_shape.h"

namespace heddle {

// Finds the line of global memory on which atomics spend most time. They take turns there, whichever warps
// they come from. The table has a fixed size, so the time is a lower bound.
class HotLines {
 public:
  struct Hottest {
    double l2_cycles = 0;
    std::uint32_t pc = 0;  // of the atomic that takes most of them
  };

  void add(const AccessShape& shape, std::uint32_t pc, const L2Config& l2);
  Hottest hottest() const;

 private:
  // Boyer and Moore's vote: a key with more than half of the weight ends as the leader.
  struct Vote {
    std::uint64_t leader = 0;
    double lead = 0;

    void cast(std::uint64_t key, double weight);
  };
  struct Bucket {
    Vote line, pc;
    std::uint8_t last_sectors = 0;
  };

  std::vector<Bucket> buckets_;
};

}  // namespace heddle
