#pragma once

#include "testbench/tests/rtl/lsu/environment.h"

namespace heddle::test {

// A random chip, memory map, back-pressure and spread of reply delays.
Conditions random_conditions(unsigned seed);

// Feeds an environment `count` constrained-random accesses of every kind, between accesses that fill two
// blocks' shared memory and read it back.
class RandomTraffic {
 public:
  RandomTraffic(Environment& environment, std::uint64_t count);

 private:
  static constexpr unsigned kBlockBytes = 4096;

  void refill();
  void read_back();
  Access random_access();
  LaneMask random_lanes();
  Row random_offsets(unsigned bytes, unsigned span);
  void place(LsuRequest& request);
  void place_copy(LsuRequest& request);

  Environment& environment_;
  Random& random_;
  std::uint64_t remaining_;
  std::array<std::uint32_t, 2> bases_{};
};

}  // namespace heddle::test
