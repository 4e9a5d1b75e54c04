#pragma once

// AXI4's arithmetic of bursts, and the rules that a request must keep.

#include <cstdint>
#include <optional>
#include <string>

#include "heddle/axi_signals.h"

namespace heddle::axi {

using Request = AxiCycle::Request;

inline constexpr unsigned kBoundaryBytes = 4096;  // which no burst crosses
inline constexpr unsigned kMaxBeats = 256, kMaxFixedBeats = 16;

inline unsigned beats_of(const Request& request) { return request.len + 1U; }
inline unsigned beat_bytes_of(const Request& request) { return 1U << request.size; }

// The bytes that one beat may carry.
struct Beat {
  std::uint64_t address;
  unsigned first_lane, bytes;

  bool has_lane(unsigned lane) const { return lane >= first_lane && lane - first_lane < bytes; }
};
Beat beat_of(const Request& request, unsigned index, unsigned bus_bytes);

struct Breach {
  const char* rule;
  std::string cause;
};
// Why the burst's addresses have no meaning, if they have none.
std::optional<Breach> check_shape(const Request& request, unsigned bus_bytes);
// The same for AxLOCK and AxCACHE.
std::optional<Breach> check_attributes(const Request& request);

// "the INCR burst of 4 beats of 32 bytes at 0x80 with ID 3"
std::string describe(const Request& request);

}  // namespace heddle::axi
