#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>

#include "systemc/lsu/lane_format.h"
#include "systemc/lsu/request_tracker.h"

namespace heddle {

// Shared memory's storage and its atomic unit. It starts as zeros, and only touched pages take host memory.
class SharedBanks {
 public:
  // Carries out one wavefront of the access. What it reads goes to `rows`.
  void serve(const DecodedAccess& access, LaneMask lanes, LsuRows& rows);
  // Writes one wavefront of a copy from the line that has come.
  void copy(const TrackedAccess& access, const TrackedCopy& copy, const LineData& line, LaneMask lanes);

 private:
  struct Free {
    void operator()(std::uint8_t* bytes) const { std::free(bytes); }
  };
  std::uint8_t* bytes() { return bytes_ ? bytes_.get() : allocate(); }
  std::uint8_t* allocate();
  void update(const DecodedAccess& access, LaneMask lanes);

  std::unique_ptr<std::uint8_t, Free> bytes_;
};

}  // namespace heddle
