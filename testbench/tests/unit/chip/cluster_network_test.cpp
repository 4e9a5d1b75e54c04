#include "systemc/chip/cluster_network.h"

#include <gmock/gmock.h>

#include "testbench/tests/unit/support/bench.h"

namespace heddle::test {
namespace {

// Three SMs. A flit leaves one in two cycles, and enters one in a cycle.
class ClusterNetworkTest : public testing::Test, public Bench {
 protected:
  struct PacketEnd : Block {
    PacketEnd(const sc_core::sc_module_name& name, ClockGroup& clock) : Block(name, clock) {}

    void send(const ClusterPacket& packet) {
      waiting.push_back(packet);
      wake_at(10);
    }
    void tick() override {
      if (const ClusterPacket* packet = packet_i.peek()) {
        seen.emplace_back(now(), packet->cluster);
        packet_i.pop();
      }
      if (now() < 10 || waiting.empty() || !packet_o.ready()) return;
      packet_o.push(waiting.front());
      waiting.pop_front();
      stay_awake();
    }

    Fifo<ClusterPacket>::Out packet_o{this, "packet_o"};
    Fifo<ClusterPacket>::In packet_i{this, "packet_i"};
    std::deque<ClusterPacket> waiting;
    std::vector<std::pair<Cycle, unsigned>> seen;  // with each packet's `cluster`
  };

  ClusterNetworkTest() {
    for (const char* name : {"sm0", "sm1", "sm2"}) {
      PacketEnd& sm = sms.emplace_back(name, clock);
      network.join(name, clock, sm.packet_o, sm.packet_i);
    }
  }

  ClustersConfig config{.latency = 20, .send_rate = 16, .receive_rate = 32};
  ClusterNetwork network{"network", clock, config};
  std::deque<PacketEnd> sms;
};

TEST_F(ClusterNetworkTest, APacketArrivesWithItsLastFlitAndARepeatCostsItsSenderNothing) {
  sms[0].send({.to_sm = 1, .cluster = 1, .flits = 4});
  sms[0].send({.to_sm = 2, .cluster = 2, .flits = 4, .repeats = true});
  sms[0].send({.to_sm = 0, .cluster = 3});
  run_to(100);
  EXPECT_THAT(sms[1].seen, testing::ElementsAre(testing::Pair(10 + 20 + 7, 1)));
  EXPECT_THAT(sms[2].seen, testing::ElementsAre(testing::Pair(10 + 20 + 7, 2)));
  EXPECT_THAT(sms[0].seen, testing::ElementsAre(testing::Pair(10 + 20 + 9, 3)));
}

TEST_F(ClusterNetworkTest, SendersShareThePathIntoAnSmAndEachKeepsItsOrder) {
  sms[1].send({.to_sm = 2, .from_sm = 1, .cluster = 2, .flits = 8});
  sms[1].send({.to_sm = 2, .from_sm = 1, .cluster = 3});
  sms[0].send({.to_sm = 2, .cluster = 1, .flits = 8});
  run_to(100);
  EXPECT_THAT(sms[2].seen,
              testing::ElementsAre(testing::Pair(45, 1), testing::Pair(53, 2), testing::Pair(61, 3)));
  Counters counters;
  network.report(counters);
  EXPECT_EQ(counters["network_flits"], 17);
  EXPECT_EQ(counters["network_wait_cycles"], 8 + 14);
}

}  // namespace
}  // namespace heddle::test
