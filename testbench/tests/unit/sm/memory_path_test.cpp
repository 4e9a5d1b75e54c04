#include <numeric>

#include "isa/machine/mbarrier.h"
#include "systemc/sm/constant_cache.h"
#include "systemc/sm/memory_port.h"
#include "systemc/sm/memory_queue.h"
#include "testbench/tests/unit/sm/sm_bench.h"

namespace heddle::test {
namespace {

TEST(MemoryQueue, PassesOneInstructionACycleAndOneOfASchedulerEveryFour) {
  SmBench bench;
  bench.load_kernel({store(0, 1)});
  MemoryQueue queue("queue", bench.context);
  BusSource<LightIssued> operations(bench.clock, queue.issued_i);
  Sink<LightIssued> passed(bench.clock, queue.issued_o);
  WarpsSink dequeued(bench.clock, queue.dequeued_o);
  for (std::uint8_t warp : {0, 4, 1}) operations.send_at(10, bench.issued_at(0, warp));
  bench.run_to(30);
  ASSERT_THAT(passed.cycles(), ElementsAre(12, 13, 16));
  EXPECT_EQ(passed.seen[2].item.warp, 4);
  EXPECT_EQ(dequeued.cycles(), passed.cycles());
}

class MemoryPortTest : public testing::Test, public SmBench {
 protected:
  void start(const std::vector<Instruction>& instructions) {
    load_kernel(instructions);
    starts.send_at(1, start_of(0));
  }
  static LsuResult result(std::uint8_t tag, LaneMask lanes, std::uint32_t value, bool done) {
    LsuResult result{.tag = tag, .done = done, .rows = 1, .lanes = lanes};
    result.data[0].fill(value);
    return result;
  }

  MemoryPort port{"port", context};
  StartSource starts{clock, port.start_i};
  Source<LightOperation> operations{clock, port.operation_i};
  BusSource<LsuResult> results{clock, port.result_i};
  BusSource<LsuEvent> events{clock, port.event_i};
  Source<FenceToken> fenced{clock, port.fenced_i};
  Sink<LsuRequest> requests{clock, port.request_o};
  Sink<FenceToken> fences{clock, port.fence_o};
  Sink<LightResult> finished{clock, port.result_o[0]}, also_finished{clock, port.result_o[1]};
  BusSink<FaultReport> faults{clock, port.fault_o};
  WarpsSink resumes{clock, port.resume_o}, acquired{clock, port.acquired_o};
};

TEST_F(MemoryPortTest, GathersPartialResultsThatComeInAnyOrder) {
  start({load(0, 8), load(1, 8)});
  operations.send_at(10, operation_with(0, {{0, 4}}));
  operations.send_at(11, operation_with(1, {{64, 0}}));
  results.send_at(20, result(0, 0x0000'ffff, 5, false));
  results.send_at(21, result(1, kAllLanes, 6, true));
  results.send_at(22, result(0, 0xffff'0000, 7, true));
  run_to(30);
  ASSERT_THAT(requests.cycles(), ElementsAre(12, 13));
  EXPECT_EQ(requests.seen[0].item.addresses[3], 12);
  ASSERT_THAT(finished.cycles(), ElementsAre(23, 24));
  EXPECT_EQ(finished.seen[1].item.pc, 0);
  EXPECT_EQ(finished.seen[1].item.data->results[0][15], 5);
  EXPECT_EQ(finished.seen[1].item.data->results[0][16], 7);
}

TEST_F(MemoryPortTest, MergesTheLanesThatAddOneToTheSameSharedWord) {
  const Access counting{
      .kind = AccessKind::kReduce, .space = Space::kShared, .synchronizing = true, .counts_lanes = true};
  start({with(make_access(counting), {}, {reg(8), number(1)})});
  const LightOperation operation = operation_with(0, {{0, 0}, {1, 0}});
  for (unsigned lane = 0; lane < kWarpSize; ++lane) operation.data->sources[0][lane] = lane % 3 * 4;
  operations.send_at(10, operation);
  run_to(15);
  const LsuRequest& request = requests.seen.at(0).item;
  EXPECT_EQ(request.lanes, 0b111);
  EXPECT_THAT(std::span(request.data[0]).first(3), ElementsAre(11, 11, 10));
}

TEST_F(MemoryPortTest, ASharedLoadReturnsLaterForEachWavefront) {
  start({load(0, 8)});
  operations.send_at(10, operation_with(0, {{0, 32}}));
  events.send_at(18, {.spaces = LsuEvent::kShared, .wavefronts = 8});
  results.send_at(20, result(0, kAllLanes, 5, true));
  run_to(50);
  EXPECT_THAT(finished.cycles(), ElementsAre(22 + 10 + 8));
}

TEST_F(MemoryPortTest, AWarpGetsAWavefrontEveryOtherCycle) {
  start({load(0, 8), load(1, 8)});
  operations.send_at(10, operation_with(0, {{0, 32}}));
  operations.send_at(11, operation_with(1, {{0, 32}}));
  for (std::uint8_t tag = 0; tag < 2; ++tag) {
    events.send_at(18 + 8 * tag, {.tag = tag, .spaces = LsuEvent::kShared, .wavefronts = 8});
    results.send_at(20 + 8 * tag, result(tag, kAllLanes, 5, true));
  }
  run_to(70);
  EXPECT_THAT(finished.cycles(), ElementsAre(40, 40 + 2 * 8));
}

TEST_F(MemoryPortTest, AnAccessOutOfBoundsIsAFault) {
  start({load(0, 8)});
  operations.send_at(10, operation_with(0, {{0, 64}}));
  run_to(20);
  ASSERT_THAT(faults.cycles(), ElementsAre(12));
  EXPECT_EQ(faults.seen[0].item.cause, FaultCause::kOutOfBounds);
  EXPECT_EQ(faults.seen[0].item.address, 1024);
  EXPECT_EQ(requests.seen.at(0).item.lanes, 0);
}

TEST_F(MemoryPortTest, AFenceWaitsForEarlierStoresAndThenForTheL1) {
  start({store(8, 0), make_instruction(Opcode::kFence, static_cast<std::uint32_t>(FenceScope::kDevice))});
  operations.send_at(10, operation_with(0, {{0, 4}}));
  operations.send_at(11, operation(1));
  results.send_at(20, {.done = true});
  fenced.send_at(40, {0});
  run_to(50);
  EXPECT_THAT(fences.cycles(), ElementsAre(22));
  EXPECT_THAT(acquired.cycles(), ElementsAre(42));
  EXPECT_THAT(resumes.cycles(), ElementsAre(42 + 2));
}

TEST_F(MemoryPortTest, AWaitForCopiesLeavesTheNewestGroupsPending) {
  start({with(make_access({.kind = AccessKind::kCopyAsync}), {}, {reg(0), reg(1), reg(2), reg(3)}),
         make_instruction(Opcode::kCommitCopies), make_instruction(Opcode::kWaitCopies, 1)});
  for (Cycle cycle : {10, 12}) {
    operations.send_at(cycle, operation_with(0, {{0x2000, 4}, {1}, {0, 4}, {4}}));
    operations.send_at(cycle + 1, operation(1));
  }
  operations.send_at(14, operation(2));
  results.send_at(30, {.tag = 0, .done = true});
  run_to(50);
  EXPECT_THAT(resumes.cycles(), ElementsAre(32));
}

TEST_F(MemoryPortTest, AnArrivalAfterCopiesWaitsForEarlierOnesAloneAndLetsOthersPass) {
  const auto arrival = [](bool after_copies) {
    const MbarrierMode mode{.arrivals = MbarrierMode::Arrivals::kOne, .after_copies = after_copies};
    Instruction update = make_instruction(Opcode::kMbarrierUpdate, encode(mode));
    update.access = {.space = Space::kShared, .bytes = sizeof(MbarrierState)};
    return with(update, {Operand{}, Operand{}}, {reg(0), number(0)});
  };
  start({with(make_access({.kind = AccessKind::kCopyAsync}), {}, {reg(0), reg(1), reg(2), reg(3)}),
         arrival(true), arrival(false)});
  Sink<LightOperation> arrivals{clock, port.unit_o[MemoryPort::kMbarrier]};
  operations.send_at(10, operation_with(0, {{0x2000, 4}, {1}, {0, 4}, {4}}));
  operations.send_at(11, operation_with(1, {{512}, {0}}));
  operations.send_at(12, operation_with(0, {{0x2000, 4}, {1}, {0, 4}, {4}}));
  operations.send_at(13, operation_with(2, {{512}, {0}}));
  results.send_at(30, {.tag = 0, .done = true});
  run_to(40);
  ASSERT_THAT(arrivals.cycles(), ElementsAre(15, 32));
  EXPECT_EQ(arrivals.seen[1].item.pc, 1);
  EXPECT_THAT(resumes.cycles(), ElementsAre());
}

// Memory answers in ten cycles, and each byte holds its place in its line.
class ConstantCacheTest : public testing::Test, public SmBench {
 protected:
  ConstantCacheTest() {
    const Access signed_byte{.space = Space::kConstant, .bytes = 1, .sign_extend = true};
    load_kernel({with(make_access(signed_byte), {reg(0)}, {reg(2), number(0)})});
    requests.on_item = [this](const LineRequest& request) {
      LineReply reply{.id = request.id};
      std::iota(reply.data.begin(), reply.data.end(), 100);
      replies.send_at(domain.now() + 10, reply);
    };
  }

  ConstantCache cache{"cache", context};
  StartSource starts{clock, cache.start_i};
  Source<LightOperation> loads{clock, cache.operation_i};
  Source<LineReply> replies{clock, cache.reply_i};
  Sink<LineRequest> requests{clock, cache.line_o};
  Sink<LightResult> results{clock, cache.result_o};
};

TEST_F(ConstantCacheTest, BroadcastsOneAddressAndReplaysForEachOther) {
  loads.send_at(10, operation_with(0, {{0x1040}, {0}}));
  loads.send_at(100, operation_with(0, {{0x1041}, {0}}));
  loads.send_at(200, operation_with(0, {{0x1040, 1}, {0}}));
  run_to(1000);
  ASSERT_THAT(requests.cycles(), ElementsAre(12 + 26));
  EXPECT_EQ(requests.seen[0].item.sectors, 0b1100);
  ASSERT_THAT(results.cycles(), ElementsAre(44 + 26, 122, 222 + 31 * 11));
  EXPECT_EQ(results.seen[1].item.data->results[0][31], 0xffff'ff00 + 165);
  EXPECT_EQ(results.seen[2].item.data->results[0][31], 0xffff'ff00 + 195);
}

TEST_F(ConstantCacheTest, ANewLaunchEmptiesIt) {
  loads.send_at(10, operation_with(0, {{0x1040}, {0}}));
  starts.send_at(80, start_of(0));
  loads.send_at(100, operation_with(0, {{0x1040}, {0}}));
  run_to(200);
  EXPECT_THAT(requests.cycles(), ElementsAre(12 + 26, 102 + 26));
}

TEST_F(ConstantCacheTest, MissesOverlapAndLoadsEndInOrder) {
  for (std::uint32_t load = 0; load < 3; ++load)
    loads.send_at(10 + load, operation_with(0, {{0x1000 + 64 * load}, {0}}));
  run_to(100);
  EXPECT_THAT(requests.cycles(), ElementsAre(38, 39, 40));
  EXPECT_THAT(results.cycles(), ElementsAre(70, 72, 74));
}

}  // namespace
}  // namespace heddle::test
