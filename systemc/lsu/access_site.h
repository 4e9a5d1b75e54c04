#pragma once

#include <cstdint>
#include <vector>

namespace heddle {

struct WarpIdentity;

// The instruction behind an access, for statistics and messages. It comes from the SM's monitor, and is no
// part of the hardware.
struct AccessSite {
  const WarpIdentity* warp = nullptr;
  std::uint32_t pc = 0;
  std::uint32_t launch = 0;  // the low bits of its number
  bool is_counted = true;    // a unit's own accesses belong to no instruction
};
using AccessSites = std::vector<AccessSite>;  // by tag

}  // namespace heddle
