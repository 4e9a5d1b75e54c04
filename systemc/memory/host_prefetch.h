#pragma once

#include <cstdint>
#include <span>

#include "systemc/kernel/clock.h"

namespace heddle {

class BusInterface;
class Crossbar;
class CrossbarExit;
class DramChannel;
class L2Slice;
class SectorCache;

// Before a stretch, has the host fetch what the requests in the blocks' queues are about to touch. It changes
// nothing. Where one address leads to the next, it takes each step for all requests at once, so that their
// misses overlap.
struct HostPrefetch {
  static void crossbar(const Crossbar& crossbar);
  // `expected` is about how many requests each lane will pass.
  static void slice(const CrossbarExit& exit, const L2Slice& slice,
                    std::span<const DramChannel* const> channels, unsigned expected);

  // The first step for an SM, before its mail is delivered.
  static void indexes(const BusInterface& bus, const SectorCache& l1);
  // What so many new requests will take from the pools.
  static void room(const BusInterface& bus, const SectorCache& l1, unsigned requests, unsigned reads);
  // For the replies that reach an SM before `end`. It leaves the ids that the L1's client gave them in `ids`,
  // and returns those.
  static std::span<std::uint16_t> replies(const BusInterface& bus, const SectorCache& l1, Cycle end,
                                          std::span<std::uint16_t> ids);
  // These two are the steps for a line that the L1 is about to look up.
  static void tags(const SectorCache& l1, std::uint64_t address);
  static void line(const SectorCache& l1, std::uint64_t address);
};

}  // namespace heddle
