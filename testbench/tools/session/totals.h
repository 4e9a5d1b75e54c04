#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "heddle/types.h"

namespace heddle {

// The sums over some launches.
struct Totals {
  std::uint64_t launches = 0, timed_launches = 0, unfinished_launches = 0, overlapped_launches = 0;
  std::uint64_t cycles = 0, sm_active_cycles = 0;
  std::uint64_t timed_instructions = 0;
  std::map<std::string, std::uint64_t> counters;

  void add(const LaunchStats& launch);
  // Zero if nothing counted it.
  std::uint64_t operator[](const std::string& counter) const;
  // The figures that are one count over another, such as "ipc". Those over zero are left out.
  std::map<std::string, double> ratios() const;
};

}  // namespace heddle
