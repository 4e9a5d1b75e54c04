#pragma once

#include <deque>
#include <string>
#include <vector>

#include "heddle/async_messages.h"
#include "systemc/config/chip_config.h"
#include "systemc/kernel/fifo.h"
#include "systemc/kernel/link.h"
#include "systemc/memory/rate_limiter.h"

namespace heddle {

struct PacketInFlight {
  ClusterPacket packet;
  Cycle due;
};

// The network's end at one SM. It takes the SM's packets as fast as its path out allows, and holds those that
// come until the SM takes them. A packet for the same SM takes as long as any, but turns round here.
class NetworkPort : public Block {
 public:
  Link<PacketInFlight> sent_o;

  NetworkPort(const sc_core::sc_module_name& name, ClockGroup& clock, const ClustersConfig& config,
              unsigned sm, Fifo<ClusterPacket>::Out& from_sm, Fifo<ClusterPacket>::In& to_sm);
  const char* kind() const override { return kUntracedKind; }

  // Of the latency, the rest is a cycle each in the SM's two queues and on the last link.
  static Cycle cycles_to_switch(const ClustersConfig& config) { return config.latency - 3; }
  void receive(std::span<const PacketInFlight> packets);
  void reset() override;

 private:
  void tick() override;
  void send();
  void deliver(std::deque<PacketInFlight>& packets);

  Fifo<ClusterPacket>::In packet_i{this, "packet_i"};
  Fifo<ClusterPacket>::Out packet_o{this, "packet_o"};
  Fifo<ClusterPacket> outgoing_, incoming_;
  const ClustersConfig& config_;
  unsigned sm_;
  RateLimiter path_out_;
  std::deque<PacketInFlight> arrivals_, own_;
};

// Carries packets between the SMs. Each SM has a path out and a path in, and nothing else is shared. Packets
// that want one path in take it in the order in which they come, and then in that of their senders' numbers.
//
// The whole latency lies before the switch, so the SMs can run that far ahead of it. It never refuses a
// packet: each sender bounds those that it has in flight.
class ClusterNetwork : public Block {
 public:
  ClusterNetwork(const sc_core::sc_module_name& name, ClockGroup& clock, const ClustersConfig& config);

  // Each SM in turn.
  void join(const std::string& sm, ClockGroup& sm_clock, Fifo<ClusterPacket>::Out& from_sm,
            Fifo<ClusterPacket>::In& to_sm);

  void reset() override;
  void show(SignalSink& sink) const override;
  void report(Counters& counters) const override;

 private:
  // The packet that was last given an SM's path in.
  struct Booking {
    Cycle cycle = kNever;
    PacketKind kind = PacketKind::kAccess;
    std::uint16_t from_sm = 0;
    std::uint8_t flits = 0;
  };
  struct Station {
    Station(const std::string& name, ClockGroup& clock, const ClustersConfig& config, unsigned sm,
            Fifo<ClusterPacket>::Out& from_sm, Fifo<ClusterPacket>::In& to_sm)
        : port(name.c_str(), clock, config, sm, from_sm, to_sm), path_in(config.receive_rate) {}

    NetworkPort port;
    Link<PacketInFlight> delivered_o;
    std::deque<PacketInFlight> sent;
    RateLimiter path_in;
    Booking last;
  };
  struct Counts {
    std::uint64_t packets = 0, flits = 0, wait_cycles = 0;
  };

  void tick() override;
  void take(unsigned sm, std::span<const PacketInFlight> packets);
  void route(const ClusterPacket& packet);

  const ClustersConfig& config_;
  std::deque<Station> stations_;
  std::vector<Cycle> first_due_;  // of each station's `sent`
  Counts counts_;
};

}  // namespace heddle
