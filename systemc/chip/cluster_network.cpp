#include "systemc/chip/cluster_network.h"

#include <algorithm>

namespace heddle {
namespace {

constexpr unsigned kFlitBytes = 32;

}  // namespace

NetworkPort::NetworkPort(const sc_core::sc_module_name& name, ClockGroup& clock, const ClustersConfig& config,
                         unsigned sm, Fifo<ClusterPacket>::Out& from_sm, Fifo<ClusterPacket>::In& to_sm)
    : Block(name, clock),
      outgoing_(from_sm.make_queue()),
      config_(config),
      sm_(sm),
      path_out_(config.send_rate) {
  connect(outgoing_, from_sm, packet_i);
  connect(incoming_, packet_o, to_sm);
}

void NetworkPort::reset() {
  path_out_ = RateLimiter(config_.send_rate);
  arrivals_.clear();
  own_.clear();
}

void NetworkPort::receive(std::span<const PacketInFlight> packets) {
  if (arrivals_.empty()) wake_at(packets.front().due);
  arrivals_.insert(arrivals_.end(), packets.begin(), packets.end());
}

void NetworkPort::tick() {
  send();
  deliver(arrivals_);
  deliver(own_);
}

void NetworkPort::send() {
  while (const ClusterPacket* packet = packet_i.peek()) {
    if (!packet->repeats) {
      if (path_out_.ready_at() > now()) return wake_at(path_out_.ready_at());
      path_out_.book(now(), packet->flits * kFlitBytes);
    }
    const Cycle last_flit = std::max(path_out_.ready_at(), now() + 1) - 1;
    const Cycle at_switch = last_flit + cycles_to_switch(config_);
    if (packet->to_sm == sm_) {
      own_.push_back({*packet, at_switch + 1});
    } else {
      sent_o.send({*packet, at_switch});
    }
    packet_i.pop();
  }
}

void NetworkPort::deliver(std::deque<PacketInFlight>& packets) {
  if (packets.empty()) return;
  if (packets.front().due <= now() && packet_o.pushed() == nullptr) {
    if (!packet_o.ready()) return;
    packet_o.push(packets.front().packet);
    packets.pop_front();
  }
  if (!packets.empty()) wake_at(std::max(packets.front().due, now() + 1));
}

ClusterNetwork::ClusterNetwork(const sc_core::sc_module_name& name, ClockGroup& clock,
                               const ClustersConfig& config)
    : Block(name, clock), config_(config) {}

void ClusterNetwork::join(const std::string& sm, ClockGroup& sm_clock, Fifo<ClusterPacket>::Out& from_sm,
                          Fifo<ClusterPacket>::In& to_sm) {
  const unsigned index = stations_.size();
  Station& station = stations_.emplace_back(sm + "_network_port", sm_clock, config_, index, from_sm, to_sm);
  first_due_.push_back(kNever);
  ClockDomain *here = &clock().domain(), *there = &sm_clock.domain();
  const Time period = here->period().value();
  station.port.sent_o.join(there, here, NetworkPort::cycles_to_switch(config_) * period,
                           [this, index](std::span<const PacketInFlight> packets) { take(index, packets); });
  station.delivered_o.join(here, there, period, [&station](std::span<const PacketInFlight> packets) {
    station.port.receive(packets);
  });
}

void ClusterNetwork::reset() {
  for (Station& station : stations_) {
    station.sent.clear();
    station.path_in = RateLimiter(config_.receive_rate);
    station.last = {};
  }
  std::ranges::fill(first_due_, kNever);
  counts_ = {};
}

void ClusterNetwork::take(unsigned sm, std::span<const PacketInFlight> packets) {
  std::deque<PacketInFlight>& sent = stations_[sm].sent;
  if (sent.empty()) wake_at(first_due_[sm] = packets.front().due);
  sent.insert(sent.end(), packets.begin(), packets.end());
}

void ClusterNetwork::tick() {
  for (unsigned sm = 0; sm < first_due_.size(); ++sm) {
    if (first_due_[sm] > now()) continue;
    std::deque<PacketInFlight>& sent = stations_[sm].sent;
    for (; !sent.empty() && sent.front().due <= now(); sent.pop_front()) route(sent.front().packet);
    first_due_[sm] = sent.empty() ? kNever : sent.front().due;
    if (!sent.empty()) wake_at(first_due_[sm]);
  }
}

// Its flits have come in behind each other, so a free path adds no more time for them.
void ClusterNetwork::route(const ClusterPacket& packet) {
  require(packet.to_sm < stations_.size(), "packet_o", "a packet must go to an SM of the chip");
  Station& station = stations_[packet.to_sm];
  const Cycle start = station.path_in.book(now(), packet.flits * kFlitBytes);
  station.delivered_o.send({packet, start + 1});
  station.last = {now(), packet.kind, packet.from_sm, packet.flits};
  ++counts_.packets;
  counts_.flits += packet.flits;
  counts_.wait_cycles += start - now();
}

void ClusterNetwork::show(SignalSink& sink) const {
  sink.bits("packets", 64, counts_.packets);
  for (int sm = 0; const Station& station : stations_) {
    if (sink.enter("to", sm++)) {
      const bool busy = station.path_in.ready_at() > now();
      sink.bits("valid", 1, station.last.cycle == now());
      sink.text("kind", name_of(station.last.kind));
      sink.bits("from_sm", 10, station.last.from_sm);
      sink.bits("flits", 6, station.last.flits);
      sink.bits("busy", 1, busy);
      if (busy) sink.changes_at(station.path_in.ready_at());
    }
    sink.leave();
  }
}

void ClusterNetwork::report(Counters& counters) const {
  counters.add("network_packets", counts_.packets);
  counters.add("network_flits", counts_.flits);
  counters.add("network_wait_cycles", counts_.wait_cycles);
}

}  // namespace heddle
