// The bundles of the units that work beside a warp: mbarriers, warpgroup products and the network between
// SMs.
#pragma once

#include "heddle/block_messages.h"
#include "heddle/memory_messages.h"
#include "heddle/pipeline_messages.h"

namespace heddle {

// Registers that follow each other in a warp's window.
struct RegisterRun {
  std::uint8_t warp = 0;
  std::uint8_t first = 0, count = 0;

  static constexpr void fields(auto& self, auto visit) {
    visit("warp", self.warp, kWarpBits), visit("first", self.first), visit("count", self.count, 3);
  }
};

struct RunValues {
  RegisterRun run;
  std::array<Row, kResultRows> values{};

  static constexpr void fields(auto& self, auto visit) {
    visit("run", self.run), visit("values", self.values);
  }
};

// Changes an mbarrier for a copy that has landed, or for a thread of another block.
struct MbarrierSignal {
  std::uint32_t address = 0;  // in the SM's shared memory; in a packet, in that of the block
  std::uint32_t arrivals = 0;
  std::int32_t bytes = 0;  // more to come, or with a minus those that have come
  bool drops = false;

  static constexpr void fields(auto& self, auto visit) {
    visit("address", self.address, 18), visit("arrivals", self.arrivals, 20), visit("bytes", self.bytes);
    visit("drops", self.drops);
  }
};

enum class PacketKind : std::uint8_t {
  kAccess,   // makes `access`, which may have no lanes, and then sends `signal` if it `signals`
  kReply,    // answers each of those. `access` has its tag, and the lanes and data of a load or an atomic.
  kArrived,  // every living warp of the block `from_rank` has arrived once more at the cluster's barrier
  kExited,   // that block no longer takes part in the barrier
};
template <>
inline constexpr auto kValueNames<PacketKind> =
    std::to_array<std::string_view>({"access", "reply", "arrived", "exited"});

// What one SM sends another. Packets between the same two arrive in order.
struct ClusterPacket {
  PacketKind kind = PacketKind::kAccess;
  std::uint16_t to_sm = 0, from_sm = 0;
  std::uint32_t cluster = 0;  // its number
  std::uint8_t to_rank = 0, from_rank = 0;
  std::uint8_t client = 0;  // of the sender's cluster port; it comes back in the reply
  std::uint8_t flits = 1;   // of 32 bytes, that it takes on the wires
  bool repeats = false;     // a multicast's further copy, which costs its sender no time
  bool signals = false;
  MbarrierSignal signal;
  LsuRequest access;

  static constexpr void fields(auto& self, auto visit) {
    visit("kind", self.kind), visit("to_sm", self.to_sm, 10), visit("from_sm", self.from_sm, 10);
    visit("cluster", self.cluster), visit("to_rank", self.to_rank, 4), visit("from_rank", self.from_rank, 4);
    visit("client", self.client, 2), visit("flits", self.flits, 6), visit("repeats", self.repeats);
    visit("signals", self.signals), visit("signal", self.signal), visit("access", self.access);
  }
};

}  // namespace heddle
