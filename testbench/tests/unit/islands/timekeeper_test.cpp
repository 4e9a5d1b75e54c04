// The timekeeper and its links, with toy blocks.

#include "systemc/kernel/timekeeper.h"

#include <gmock/gmock.h>

#include "systemc/kernel/block.h"
#include "systemc/kernel/deferred_error.h"
#include "systemc/kernel/link.h"

namespace heddle::test {
namespace {

using testing::ElementsAre;

constexpr Time kPeriod = 1000;
constexpr Cycle kLatency = 20;

// An island with one block, which calls `on_tick` in the cycles that were asked for.
class Node : public Block {
 public:
  struct Clocks {
    Clocks(Timekeeper& keeper, IslandKind kind)
        : island(keeper.add_island(kind)),
          domain(sc_core::sc_gen_unique_name("clock"), steps(kPeriod), {}, &island) {}
    Island& island;
    ClockDomain domain;
    ClockGroup group{domain};
  };

  Node(const sc_core::sc_module_name& name, Clocks& clocks)
      : Block(name, clocks.group), island(clocks.island), domain(clocks.domain) {}

  void tick_at(Cycle cycle) { wake_at(cycle); }

  Island& island;
  ClockDomain& domain;
  std::function<void(Cycle)> on_tick;
  std::vector<Cycle> ticks;
  Cycle most_lag = 0;  // behind SystemC's time

 private:
  void tick() override {
    ticks.push_back(now());
    most_lag = std::max<Cycle>(most_lag, sc_core::sc_time_stamp().value() / kPeriod - now());
    if (on_tick) on_tick(now());
  }
};

// A hub, a crossbar and three SMs. A message is the cycle in which its receiver is to tick.
class Islands : public testing::TestWithParam<Timekeeper::Options> {
 protected:
  Islands() {
    for (Node* sm : sms) join(*sm, hub);
  }

  Node& add(IslandKind kind) {
    return nodes.emplace_back(sc_core::sc_gen_unique_name("node"), clocks.emplace_back(keeper, kind));
  }
  Link<Cycle>& join(Node& from, Node& to, Cycle latency = kLatency) {
    Link<Cycle>& link = links.emplace_back();
    link.join(&from.domain, &to.domain, latency * kPeriod, [&to](std::span<const Cycle> cycles) {
      for (const Cycle cycle : cycles) to.tick_at(cycle);
    });
    return link;
  }
  void forward(Node& from, Node& to, Cycle latency) {
    from.on_tick = [&link = join(from, to, latency), latency](Cycle now) { link.send(now + latency); };
  }
  static void keep_busy(Node& node, const std::function<void(Cycle)>& also = [](Cycle) {}) {
    node.on_tick = [&node, also](Cycle now) {
      also(now);
      node.tick_at(now + 1);
    };
    node.tick_at(1);
  }
  // Returns the cycle in which it stopped.
  Cycle run_to(Cycle cycle) {
    for (int turn = 0; turn < 2; ++turn) {
      sc_core::sc_start(steps(cycle * kPeriod + kPeriod / 2) - sc_core::sc_time_stamp());
      cycle = sc_core::sc_time_stamp().value() / kPeriod;
      if (sc_core::sc_time_stamp().value() % kPeriod != 0) break;
    }
    keeper.catch_up();
    return cycle;
  }
  static Cycle lag_if_free() { return GetParam().stretches ? kLatency - 1 : 0; }

  Timekeeper keeper{"timekeeper", GetParam()};
  std::deque<Node::Clocks> clocks;
  std::deque<Node> nodes;
  std::deque<Link<Cycle>> links;
  Node &hub = add(IslandKind::kHub), &crossbar = add(IslandKind::kCrossbar);
  std::array<Node*, 3> sms{&add(IslandKind::kSm), &add(IslandKind::kSm), &add(IslandKind::kSm)};
};

INSTANTIATE_TEST_SUITE_P(Hosts, Islands,
                         testing::Values(Timekeeper::Options{},
                                         Timekeeper::Options{.threads = 3, .edges_worth_sharing = 0},
                                         Timekeeper::Options{.reverse_order = true},
                                         Timekeeper::Options{.stretches = false}));

TEST_P(Islands, AMessageComesInItsCycleWhateverTheLatencies) {
  forward(hub, *sms[0], 1);
  forward(*sms[0], crossbar, 3);
  forward(crossbar, *sms[1], 1);
  forward(*sms[1], hub, 25);
  keep_busy(*sms[2]);
  hub.tick_at(10);
  run_to(100);
  EXPECT_THAT(hub.ticks, ElementsAre(10, 40, 70, 100));
  EXPECT_THAT(sms[0]->ticks, ElementsAre(11, 41, 71));
  EXPECT_THAT(crossbar.ticks, ElementsAre(14, 44, 74));
  EXPECT_THAT(sms[1]->ticks, ElementsAre(15, 45, 75));
}

TEST_P(Islands, ALinkKeepsTheOrderOfItsMessages) {
  std::vector<Cycle> sent, received;
  Link<Cycle>& link = links.emplace_back();
  link.join(&sms[0]->domain, &crossbar.domain, 5 * kPeriod, [&](std::span<const Cycle> cycles) {
    received.insert(received.end(), cycles.begin(), cycles.end());
  });
  keep_busy(*sms[0], [&](Cycle now) {
    for (Cycle count = 0; count < now % 3; ++count) link.send(sent.emplace_back(sent.size()));
  });
  run_to(99);
  EXPECT_EQ(sent.size(), 99);
  EXPECT_EQ(received, sent);
}

TEST_P(Islands, OneFallsBehindByLessThanItsLinkToTheHubUnlessItIsHeld) {
  for (Node* node : {&hub, sms[0], sms[1]}) keep_busy(*node);
  sms[1]->island.hold_in_step();
  run_to(107);
  EXPECT_EQ(sms[0]->ticks.size(), 107);
  EXPECT_EQ(sms[0]->most_lag, lag_if_free());
  EXPECT_EQ(sms[1]->most_lag, 0);
  EXPECT_EQ(hub.most_lag, 0);
}

TEST_P(Islands, AHoldCanBeginAndEndInTheMiddleOfARun) {
  Node& sm = *sms[0];
  keep_busy(sm);
  hub.on_tick = [&](Cycle) {
    sm.island.hold_in_step();
    sm.most_lag = 0;
  };
  hub.tick_at(33);
  run_to(100);
  EXPECT_EQ(sm.most_lag, 0);
  sm.island.release();
  run_to(101);
  run_to(200);
  EXPECT_EQ(sm.most_lag, lag_if_free());
  EXPECT_EQ(sm.ticks.size(), 200);
}

TEST_P(Islands, NothingIsPendingOnceAllAreIdle) {
  forward(*sms[0], crossbar, 30);
  sms[0]->tick_at(5);
  run_to(34);
  EXPECT_TRUE(sc_core::sc_pending_activity());
  run_to(35);
  EXPECT_THAT(crossbar.ticks, ElementsAre(35));
  EXPECT_FALSE(sc_core::sc_pending_activity());
}

TEST_P(Islands, AfterAFailureTheOthersGoOnUntilTheHubCouldHaveHeard) {
  std::vector<Time> faults;
  sms[1]->island.on_fault = [&](Time time) { faults.push_back(time); };
  keep_busy(*sms[0]);
  keep_busy(*sms[1], [](Cycle now) {
    if (now == 47) throw std::runtime_error("broken");
  });
  constexpr Cycle kHeard = 47 + kLatency + 2;  // through the dispatcher and the command processor
  EXPECT_EQ(run_to(1000), kHeard);
  EXPECT_EQ(sms[0]->ticks.back(), kHeard);
  EXPECT_EQ(sms[1]->ticks.back(), 47);
  EXPECT_THAT(faults, ElementsAre(47 * kPeriod));
  EXPECT_THROW(sms[1]->domain.rethrow_failure(), std::runtime_error);
}

TEST_P(Islands, OnlyTheFailureThatIsReportedIsCompletedAndOnlyOnce) {
  std::string completed;
  for (char name = 'a'; Node * sm : sms) {
    keep_busy(*sm, [&, name = name++](Cycle now) {
      if (now == 5) throw Deferred<std::runtime_error>("failed: ", [&, name] { return completed += name; });
    });
  }
  run_to(1000);
  for (int turn = 0; turn < 2; ++turn) {
    EXPECT_THAT([&] { sms[1]->domain.rethrow_failure(); },
                testing::ThrowsMessage<std::runtime_error>(testing::StrEq("failed: b")));
  }
  EXPECT_EQ(completed, "b");
}

TEST_P(Islands, WhatTheyPrintComesByCycleAndThenByIsland) {
  for (char name = 'a'; Node * sm : sms)
    keep_busy(*sm, [name = name++](Cycle now) { print_in_order(name + std::to_string(now)); });
  testing::internal::CaptureStderr();
  run_to(3);
  keeper.print_transcripts();
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "a1b1c1a2b2c2a3b3c3");
}

}  // namespace
}  // namespace heddle::test
