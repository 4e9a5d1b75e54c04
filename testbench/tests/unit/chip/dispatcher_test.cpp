#include "systemc/chip/dispatcher.h"

#include <gmock/gmock.h>

#include "systemc/chip/front_end.h"
#include "testbench/tests/unit/support/bench.h"

namespace heddle::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(Occupancy, G80LosesABlockToOneMoreRegister) {
  const GpuConfig g80 = load_gpu("g80");
  EXPECT_EQ(occupancy_of(g80, {256, 10, 0}).blocks_per_sm, 3);
  EXPECT_EQ(occupancy_of(g80, {256, 11, 0}).blocks_per_sm, 2);
  EXPECT_EQ(occupancy_of(g80, {256, 11, 0}).limit, "registers");
  EXPECT_EQ(largest_block(g80, 20), 384);
}

// The blocks are those that the H100's driver reports.
TEST(Occupancy, NamesTheResourceThatRunsOutOnTheH100) {
  const GpuConfig h100;
  const auto fit = [&](BlockNeeds needs) {
    const Occupancy occupancy = occupancy_of(h100, needs);
    return std::pair(occupancy.blocks_per_sm, occupancy.limit);
  };
  EXPECT_THAT(fit({32, 16, 0}), testing::Pair(32, "blocks"));
  EXPECT_THAT(fit({96, 16, 0}), testing::Pair(21, "warps"));
  EXPECT_THAT(fit({32, 16, 7000}), testing::Pair(28, "shared_memory"));
  EXPECT_THAT(fit({1024, 65, 0}), testing::Pair(0, "registers"));
  EXPECT_THAT(fit({2048, 16, 0}), testing::Pair(0, "warps"));
}

TEST(Occupancy, CountsTheClustersThatTheH100Holds) {
  const GpuConfig h100 = load_gpu("h100");
  const auto fitting = [&](unsigned blocks_per_sm, std::initializer_list<unsigned> sizes) {
    std::vector<unsigned> counts;
    for (const unsigned size : sizes) counts.push_back(resident_clusters(h100, blocks_per_sm, size));
    return counts;
  };
  EXPECT_THAT(fitting(1, {2, 3, 4, 5, 6, 7, 8, 9, 10, 16}), ElementsAre(66, 39, 30, 22, 17, 15, 15, 9, 7, 7));
  EXPECT_THAT(fitting(2, {2, 4, 8, 16}), ElementsAre(132, 62, 30, 14));
  EXPECT_THAT(fitting(8, {2, 4, 8, 16}), ElementsAre(528, 248, 124, 58));
  EXPECT_EQ(resident_clusters(load_gpu("h100", {"chip.sms=4"}), 8, 16), 2);
}

// Two SMs of four warps. A block is sent in at most every third cycle, and the way there and back takes five.
class DispatcherTest : public testing::Test, public Bench {
 protected:
  struct FakeSm {
    FakeSm(Bench& bench, Dispatcher::SmPorts& ports)
        : starts(bench.clock, ports.start_o),
          ends(bench.clock, ports.end_i),
          answers(bench.clock, ports.fenced_i) {}
    // The block's writes reach the L2 ten cycles later.
    void end_at(Cycle cycle, const BlockEnd& end) {
      ends.send_at(cycle, end);
      answers.send_at(cycle + 10, {++ended});
    }
    std::vector<std::uint64_t> blocks() const {
      std::vector<std::uint64_t> numbers;
      for (const auto& start : starts.seen) numbers.push_back(start.item.block_index[0]);
      return numbers;
    }

    Sink<BlockStart> starts;
    Source<BlockEnd> ends;
    Source<FenceToken> answers;
    std::uint16_t ended = 0;
  };

  static GpuConfig small_chip() {
    GpuConfig config;
    config.chip.sms = 2;
    config.chip.sm_clock_mhz = 1000;
    config.chip.launch.grid_setup_cycles = 10;
    config.chip.launch.block_interval_ps = 3000;
    config.chip.launch.sm_block_interval = 2;
    config.chip.launch.block_latency = 5;
    config.chip.launch.block_setup_cycles = 1;
    config.chip.launch.drain_cycles = 4;
    config.chip.launch.release_ns = 20;
    config.sm.max_warps = 4;
    return config;
  }
  static Launch grid(std::uint64_t id, std::uint32_t blocks, std::uint32_t threads) {
    return {.id = id,
            .kernel = std::make_shared<Kernel>(Kernel{.registers = 16}),
            .grid = {blocks},
            .block = {threads}};
  }

  GpuConfig config = small_chip();
  Dispatcher dispatcher{"dispatcher", clock, config};
  Source<GridCommand> commands{clock, dispatcher.command_i};
  Sink<GridEnd> grid_ends{clock, dispatcher.end_o};
  FakeSm first{*this, dispatcher.sm(0)}, second{*this, dispatcher.sm(1)};
};

TEST_F(DispatcherTest, FillsTheSmsInTurnUpToTheirLimitsAndRefillsTheOneThatEmpties) {
  const Launch launch = grid(0, 5, 64);
  commands.send_at(1, command_for({.launch = &launch}));
  second.end_at(40, {0});
  run_to(60);
  EXPECT_THAT(first.blocks(), ElementsAre(0, 2));
  EXPECT_THAT(second.blocks(), ElementsAre(1, 3, 4));
  EXPECT_THAT(first.starts.cycles(), ElementsAre(13, 17));
  EXPECT_THAT(second.starts.cycles(), ElementsAre(16, 20, 42));
  EXPECT_EQ(first.starts.seen[0].item.warp_slots, 0b0011);
  EXPECT_EQ(first.starts.seen[1].item.warp_slots, 0b1100);
  EXPECT_EQ(first.starts.seen[1].item.shared_base, 1024);
  EXPECT_EQ(second.starts.seen[2].item.warp_slots, 0b0011);
}

TEST_F(DispatcherTest, AGridEndsWhenItsWritesHaveArrivedAndItsBusiestSmGivesItsCycles) {
  const Launch launch = grid(7, 2, 32);
  commands.send_at(1, command_for({.launch = &launch}));
  first.end_at(30, {0});
  second.end_at(50, {0});
  run_to(80);
  ASSERT_THAT(grid_ends.cycles(), ElementsAre(62));
  const GridStatus& status = grid_ends.seen[0].item.status;
  EXPECT_EQ(status.launch, 7);
  EXPECT_EQ(status.sms_used, 2);
  // Of the ten cycles for which each waits for its writes, four count.
  EXPECT_EQ(status.busiest_cycles, 51 + 4 - 6);
  EXPECT_EQ(status.active_cycles, 51 + 4 - 6 + 31 + 4 - 6);
}

TEST_F(DispatcherTest, AnUrgentGridGetsTheNextRoomAndAnEqualOneWaitsItsTurn) {
  const Launch old = grid(0, 3, 128), equal = grid(1, 1, 128), urgent = grid(2, 1, 128);
  commands.send_at(1, command_for({.launch = &old}));
  commands.send_at(20, command_for({.launch = &equal}));
  commands.send_at(21, command_for({.launch = &urgent, .priority = -1}));
  for (const Cycle cycle : {30, 60, 90}) first.end_at(cycle, {0});
  run_to(120);
  std::vector<std::uint64_t> order;
  for (const auto& start : first.starts.seen) order.push_back(start.item.kernel.launch);
  EXPECT_THAT(order, ElementsAre(0, 2, 0, 1));
}

TEST_F(DispatcherTest, APreemptedBlockIsSavedAndLaterRestoredInItsOwnSlots) {
  const Launch launch = grid(0, 1, 64);
  ContextRoutines routines = make_context_routines(launch, 1024);
  routines.save.code_address = 0x4000;
  commands.send_at(1, command_for({.launch = &launch}));
  commands.send_at(
      20, command_for({.kind = GridCommandKind::kPreempt, .launch = &launch, .routines = &routines}));
  first.end_at(30, {.stopped = 0b11});
  first.end_at(40, {});
  commands.send_at(60, command_for({.kind = GridCommandKind::kResume, .launch = &launch}));
  first.end_at(70, {});
  first.end_at(80, {});
  run_to(100);
  std::vector<StartKind> kinds;
  for (const auto& start : first.starts.seen) kinds.push_back(start.item.kind);
  using enum StartKind;
  ASSERT_THAT(kinds, ElementsAre(kFresh, kHalt, kSave, kRestore, kResume));
  EXPECT_EQ(first.starts.seen[2].item.kernel, descriptor_of(routines.save));
  EXPECT_EQ(first.starts.seen[4].item.warp_slots, first.starts.seen[0].item.warp_slots);
  EXPECT_THAT(second.starts.seen, IsEmpty());
  ASSERT_THAT(grid_ends.cycles(), ElementsAre(52, 92));
  EXPECT_TRUE(grid_ends.seen[0].item.preempted);
  EXPECT_FALSE(grid_ends.seen[1].item.preempted);
}

TEST_F(DispatcherTest, AClusterStartsTogetherAndKeepsItsRoomUntilItsLastBlockEnds) {
  Launch launch = grid(0, 2, 128);
  launch.kernel = std::make_shared<Kernel>(Kernel{.registers = 16, .knows_clusters = true});
  launch.grid = {2, 2};
  launch.cluster = Dim3{1, 2};
  const Launch later = grid(1, 1, 32);
  commands.send_at(1, command_for({.launch = &launch}));
  first.end_at(30, {});
  second.end_at(50, {});
  commands.send_at(60, command_for({.launch = &later}));
  first.end_at(70, {});
  second.end_at(100, {});
  run_to(130);
  EXPECT_THAT(first.starts.cycles(), ElementsAre(13, 52, 112));
  EXPECT_THAT(second.starts.cycles(), ElementsAre(13, 52));
  const BlockStart& start = second.starts.seen.at(1).item;
  EXPECT_THAT(start.block_index, ElementsAre(1, 1, 0));
  EXPECT_EQ(start.cluster.number, 1);
  EXPECT_EQ(start.cluster.rank, 1);
  EXPECT_EQ(start.cluster.blocks, 2);
  EXPECT_EQ(start.cluster.sms[0], 0);
  EXPECT_EQ(start.cluster.sms[1], 1);
}

TEST_F(DispatcherTest, ADependentGridIsReleasedWhenTheWritesOfTheOneBeforeItHaveArrived) {
  const Launch primary = grid(0, 2, 32);
  Launch dependent = grid(1, 3, 96);
  dependent.awaits_grids = true;
  commands.send_at(1, command_for({.launch = &primary, .reports_trigger = true}));
  first.ends.send_at(20, {.triggered = true});
  second.end_at(30, {});
  commands.send_at(35, command_for({.launch = &dependent, .awaited = 0}));
  first.end_at(70, {});
  first.end_at(120, {.block_slot = 1});
  run_to(140);
  ASSERT_THAT(grid_ends.cycles(), ElementsAre(32, 82));
  EXPECT_TRUE(grid_ends.seen[0].item.triggered);
  EXPECT_FALSE(grid_ends.seen[1].item.triggered);
  std::vector<std::pair<StartKind, bool>> starts;
  for (const auto& start : first.starts.seen)
    starts.emplace_back(start.item.kind, start.item.kernel.awaits_grids);
  using enum StartKind;
  ASSERT_THAT(starts, ElementsAre(std::pair(kFresh, false), std::pair(kFresh, true),
                                  std::pair(kRelease, false), std::pair(kFresh, false)));
  EXPECT_EQ(first.starts.seen[2].cycle, 82 + 1 + 20);
}

}  // namespace
}  // namespace heddle::test
