#include <gmock/gmock.h>

#include "systemc/chip/sm_link.h"
#include "testbench/tests/unit/support/bench.h"

namespace heddle::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

// Ends blocks when it is told to, and takes 20 cycles over a fence.
class ScriptedSm : public Block {
 public:
  ScriptedSm(const sc_core::sc_module_name& name, ClockGroup& clock) : Block(name, clock) {}

  SmStreams streams() { return {&start_i, &end_o, &fence_i, &fenced_o}; }
  void end_at(Cycle cycle, const BlockEnd& end) {
    ends_[cycle] = end;
    wake_at(cycle);
  }

  std::vector<Cycle> starts;

 private:
  void tick() override {
    for (; start_i.peek() != nullptr; start_i.pop()) starts.push_back(now());
    if (ends_.contains(now())) end_o.push(ends_[now()]);
    if (answers_.contains(now())) fenced_o.push(answers_[now()]);
    for (; fence_i.peek() != nullptr; fence_i.pop()) {
      answers_[now() + 20] = *fence_i.peek();
      wake_at(now() + 20);
    }
  }

  Fifo<BlockStart>::In start_i{this, "start_i"};
  Fifo<BlockEnd>::Out end_o{this, "end_o"};
  Fifo<FenceToken>::In fence_i{this, "fence_i"};
  Fifo<FenceToken>::Out fenced_o{this, "fenced_o"};
  std::map<Cycle, BlockEnd> ends_;
  std::map<Cycle, FenceToken> answers_;
};

class DispatchPortTest : public testing::Test, public Bench {
 protected:
  static constexpr Cycle kLatency = 100;
  // From the cycle in which the SM ends a block until the dispatcher hears of it, and of its fence.
  static constexpr Cycle kEnd = 1 + kLatency, kFence = 1 + 1 + 20 + 1 + kLatency;

  DispatchPortTest() {
    port.news_o.join(&domain, nullptr, 0, [this](std::span<const DispatchPort::News> news) {
      for (const DispatchPort::News& item : news) {
        if (item.is_fenced) fences.emplace_back(item.due, item.fence.tag);
        if (!item.is_fenced) ends.emplace_back(item.due, item.end.block_slot);
      }
    });
  }
  void start_at(Cycle cycle, std::uint8_t slot, std::uint64_t launch) {
    DispatchPort::Start start{.due = cycle};
    start.block.block_slot = slot;
    start.block.kernel.launch = launch;
    port.receive({&start, 1});
  }

  ScriptedSm sm{"sm", clock};
  DispatchPort port{"port", clock, sm.streams(), 4, kLatency};
  std::vector<std::pair<Cycle, unsigned>> ends, fences;
};

TEST_F(DispatchPortTest, FencesOnlyAfterTheLastBlockOfAGrid) {
  start_at(5, 0, 7);
  start_at(9, 1, 7);
  sm.end_at(30, {1});
  sm.end_at(80, {0});
  run_to(200);
  EXPECT_THAT(sm.starts, ElementsAre(5, 9));
  EXPECT_THAT(ends, ElementsAre(Pair(30 + kEnd, 1), Pair(80 + kEnd, 0)));
  EXPECT_THAT(fences, ElementsAre(Pair(80 + kFence, 2)));
}

// When the port hears of a block depends on the host, so only the block's own cycle may count.
TEST_F(DispatchPortTest, DoesNotWaitForABlockThatIsStillOnItsWay) {
  start_at(5, 0, 7);
  start_at(32, 1, 7);
  sm.end_at(30, {0});
  run_to(200);
  EXPECT_THAT(fences, ElementsAre(Pair(30 + kFence, 1)));
}

TEST_F(DispatchPortTest, SendsOneMoreFenceForAllTheGridsThatEndDuringOne) {
  for (std::uint8_t slot = 0; slot < 3; ++slot) {
    start_at(5 + slot, slot, 7 + slot);
    sm.end_at(30 + 5 * slot, {slot});
  }
  run_to(200);
  EXPECT_THAT(fences, ElementsAre(Pair(30 + kFence, 1), Pair(30 + kFence + 22, 3)));
}

TEST_F(DispatchPortTest, PassesAFaultOnWithNoFence) {
  start_at(5, 0, 7);
  BlockEnd end;
  end.fault.cause = static_cast<FaultCause>(1);
  sm.end_at(30, end);
  run_to(200);
  EXPECT_THAT(ends, ElementsAre(Pair(30 + kEnd, 0)));
  EXPECT_THAT(fences, IsEmpty());
}

}  // namespace
}  // namespace heddle::test
