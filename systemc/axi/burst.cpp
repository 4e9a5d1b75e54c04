#include "systemc/axi/burst.h"

#include <fmt/core.h>

namespace heddle::axi {

Beat beat_of(const Request& request, unsigned index, unsigned bus_bytes) {
  const std::uint64_t size = std::min(beat_bytes_of(request), bus_bytes);
  std::uint64_t address = request.addr;
  if (index != 0 && request.burst != AxiBurst::kFixed) address = address / size * size + index * size;
  if (request.burst == AxiBurst::kWrap) {
    const std::uint64_t window = size * beats_of(request);
    address = request.addr / window * window + address % window;
  }
  return {address, static_cast<unsigned>(address % bus_bytes), static_cast<unsigned>(size - address % size)};
}

std::optional<Breach> check_shape(const Request& request, unsigned bus_bytes) {
  const unsigned beats = beats_of(request), size = beat_bytes_of(request);
  if (size > bus_bytes) return Breach{"size", fmt::format("is wider than the bus of {} bytes", bus_bytes)};
  switch (request.burst) {
    case AxiBurst::kFixed:
      if (beats > kMaxFixedBeats) return Breach{"fixed-length", "has more than 16 beats"};
      return std::nullopt;
    case AxiBurst::kIncr:
      if (request.addr % kBoundaryBytes / size * size + beats * size > kBoundaryBytes)
        return Breach{"4kb-boundary", "crosses a boundary of 4 KB"};
      return std::nullopt;
    case AxiBurst::kWrap:
      if (beats < 2 || beats > kMaxFixedBeats || !std::has_single_bit(beats))
        return Breach{"wrap-length", "must have 2, 4, 8 or 16 beats"};
      if (request.addr % size != 0) return Breach{"wrap-alignment", "is not aligned to the size of a beat"};
      return std::nullopt;
    case AxiBurst::kReserved:
      break;
  }
  return Breach{"burst-type", "has a type that is none of FIXED, INCR and WRAP"};
}

std::optional<Breach> check_attributes(const Request& request) {
  constexpr unsigned kModifiable = 0b0010, kAllocate = 0b1100, kMaxExclusiveBytes = 128;
  if ((request.cache & kModifiable) == 0 && (request.cache & kAllocate) != 0)
    return Breach{"cache", fmt::format("has the reserved memory type {:#06b}", request.cache)};
  const unsigned bytes = beats_of(request) * beat_bytes_of(request);
  if (request.lock != 0 && (beats_of(request) > kMaxFixedBeats || !std::has_single_bit(bytes) ||
                            bytes > kMaxExclusiveBytes || request.addr % bytes != 0)) {
    return Breach{"exclusive",
                  "is exclusive, so it must be an aligned power of two of at most 128 bytes "
                  "and 16 beats"};
  }
  return std::nullopt;
}

std::string describe(const Request& request) {
  constexpr std::array kTypes = {"FIXED", "INCR", "WRAP", "reserved"};
  const auto counted = [](unsigned count, const char* noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
  };
  return fmt::format("the {} burst of {} of {} at {:#x} with ID {}",
                     kTypes[std::min<unsigned>(static_cast<unsigned>(request.burst), kTypes.size() - 1)],
                     counted(beats_of(request), "beat"), counted(beat_bytes_of(request), "byte"),
                     request.addr, request.id);
}

}  // namespace heddle::axi
