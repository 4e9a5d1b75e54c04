#include "systemc/host/driver/links.h"

#include <algorithm>
#include <cmath>

namespace heddle {

Links::Links(const ChipConfig& config, unsigned devices) : config_(config), free_at_(devices) {}

std::uint64_t Links::latency(Location from, Location to) const {
  if (from == to) return 0;
  const LinkConfig& link = from == kHost || to == kHost ? config_.host_link : config_.peer_link;
  return std::uint64_t{link.latency_ns} * 1000 / config_.picoseconds_per_cycle();
}

Links::Booking Links::book(Location from, Location to, std::uint64_t bytes, std::uint64_t now,
                           std::uint64_t setup) {
  const auto hold = [&](double& sender, double& receiver, std::uint32_t megabytes_per_second) {
    const double start = std::max({static_cast<double>(now), sender, receiver});
    const double picoseconds = 1e6 * static_cast<double>(bytes) / megabytes_per_second;
    sender = receiver = start + static_cast<double>(setup) + picoseconds / config_.picoseconds_per_cycle();
    return Booking{static_cast<std::uint64_t>(start),
                   static_cast<std::uint64_t>(std::ceil(sender)) + latency(from, to)};
  };
  const auto hold_one = [&](double& path, std::uint32_t rate) { return hold(path, path, rate); };

  if (from == kHost && to == kHost) return {now, now};
  if (from == kHost) return hold_one(free_at_[to].from_host, config_.host_link.megabytes_per_second);
  if (to == kHost) return hold_one(free_at_[from].to_host, config_.host_link.megabytes_per_second);
  if (from == to) return hold_one(free_at_[to].within, config_.copy_megabytes_per_second);
  return hold(free_at_[from].to_peer, free_at_[to].from_peer, config_.peer_link.megabytes_per_second);
}

}  // namespace heddle
