// The units that work beside the warps, at their pins and to the cycle.

#include <gmock/gmock.h>
#include <numeric>

#include "testbench/tests/unit/pins/rig.h"
#include "testbench/tests/unit/pins/sample_program.h"

namespace heddle::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Ends each access three cycles after it is seen. Every byte that it loads is `byte`.
template <template <class> class Ports>
void answer_banks(Rig<Ports>& rig, std::uint8_t byte = 0) {
  rig.bank_o.on_item = [&rig, byte](const LsuRequest& request) {
    LsuResult result{request.tag, true, 0, request.lanes};
    if (request.kind == AccessKind::kLoad) result.rows = (1 << request.bytes / 4) - 1;
    result.data.fill(ramp(0x0101'0101U * byte, 0));
    rig.bank_i.send(rig.now() + 3, result);
  };
}

class MbarrierModuleTest : public testing::Test {
 protected:
  MbarrierModuleTest() { rig.start_i.send(1, start_in_cluster(0, 1)); }

  Rig<MbarrierPorts> rig{
      {"sm.mbarrier.latency=10", "sm.mbarrier.interval=2", "sm.mbarrier.suspend_cycles=100"}};
};

TEST_F(MbarrierModuleTest, HoldsATestUntilTheArrivalsAndTheBytesHaveCome) {
  rig.operation_i.send(2, async_operation(0, "SYNCS.INIT", {8, 0, kOnePending}));
  rig.operation_i.send(10, async_operation(0, "SYNCS.TEST", {8, 0}));
  rig.signal_i[1].send(20, {.address = 0x1008, .arrivals = 1, .bytes = 64});
  rig.signal_i[0].send(40, {.address = 0x1008, .bytes = -64});
  rig.run_to(60);
  ASSERT_THAT(rig.result_o.cycles, ElementsAre(3 + 10, 41 + 10));
  EXPECT_EQ(rig.result_o.items[1].values[0][0], 1);
  ASSERT_THAT(rig.bank_o.cycles, ElementsAre(3, 21, 41));
  EXPECT_EQ(rig.bank_o.items[2].addresses[0], 0x1008);
  EXPECT_EQ(rig.bank_o.items[2].data[1][0] >> 31, 1);
}

TEST_F(MbarrierModuleTest, FillsFromSharedMemoryAndGivesUpATestInTime) {
  answer_banks(rig, 0x7f);
  rig.operation_i.send(2, async_operation(0, "SYNCS.TEST", {8, 0}));
  rig.run_to(130);
  ASSERT_THAT(rig.bank_o.cycles, ElementsAre(3));
  EXPECT_EQ(rig.bank_o.items[0].kind, AccessKind::kLoad);
  ASSERT_THAT(rig.result_o.cycles, ElementsAre(7 + 100 + 10));
  EXPECT_EQ(rig.result_o.items[0].values[0][0], 0);
}

TEST_F(MbarrierModuleTest, TakesAnIntervalForEachMbarrierThatTheLanesName) {
  Operation init = async_operation(0, "SYNCS.INIT", {0, 0, kOnePending});
  init.lanes = kAllLanes;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) init.sources[0][lane] = lane % 3 * 8;
  rig.operation_i.send(2, init);
  rig.run_to(30);
  EXPECT_THAT(rig.bank_o.cycles, ElementsAre(3, 5, 7));
  EXPECT_THAT(rig.result_o.cycles, ElementsAre(7 + 10));
}

// Memory answers in 20 cycles, and each byte holds its place in its line.
class TmaModuleTest : public testing::Test {
 protected:
  TmaModuleTest() {
    rig.start_i.send(1, start_in_cluster(0, 1));
    answer_banks(rig, 7);
    rig.line_o.on_item = [this](const LineRequest& line) {
      LineReply reply{.id = line.id, .data = tensor_map_line()};
      if (line.address != kTensorMapAddress) std::iota(reply.data.begin(), reply.data.end(), 0);
      if (line.op == LineOp::kRead) rig.reply_i.send(rig.now() + 20, reply);
    };
  }

  Rig<TmaPorts> rig{{"sm.tma.start_cycles=4", "sm.tma.end_cycles=5", "sm.tma.store_cycles=30"}};
};

TEST_F(TmaModuleTest, AMulticastSignalsEachBlockAfterItsLastLineAndEndsWithTheLastAnswer) {
  rig.operation_i.send(2, async_operation(0, "MULTICAST", {0x2060, 0, 0x400, 8, 0b11 << 16 | 64 / 16}));
  rig.remote_o.on_item = [&](const ClusterPacket& packet) {
    rig.remote_i.send(rig.now() + 50, {packet.access.tag, true});
  };
  rig.run_to(100);
  ASSERT_THAT(rig.line_o.cycles, ElementsAre(3 + 4, 8));
  EXPECT_EQ(rig.line_o.items[0].sectors, 0b1000);
  EXPECT_EQ(rig.line_o.items[1].sectors, 0b0001);
  ASSERT_THAT(rig.bank_o.cycles, ElementsAre(28, 29));
  EXPECT_EQ(rig.bank_o.items[0].data[0][1], 0x7372'7170);
  EXPECT_EQ(rig.bank_o.items[1].addresses[1], 0x430);
  ASSERT_THAT(rig.remote_o.cycles, ElementsAre(28, 29));
  EXPECT_FALSE(rig.remote_o.items[0].signals);
  EXPECT_EQ(rig.remote_o.items[1].signal, (MbarrierSignal{.address = 8, .bytes = -64}));
  EXPECT_THAT(rig.signal_o.cycles, ElementsAre(29 + 4 + 5));
  EXPECT_THAT(rig.signal_o.items, ElementsAre(MbarrierSignal{.address = 0x1008, .bytes = -64}));
  EXPECT_THAT(rig.result_o.cycles, ElementsAre(29 + 51));
}

TEST_F(TmaModuleTest, AStoreReadsTheBanksAndWritesOnlyItsOwnBytes) {
  rig.operation_i.send(2, async_operation(0, "BLKCP.G.S", {0x2010, 0, 0x400, 0, 32 / 16}));
  rig.run_to(60);
  EXPECT_THAT(rig.bank_o.cycles, ElementsAre(3 + 4));
  ASSERT_THAT(rig.line_o.cycles, ElementsAre(11));
  EXPECT_THAT(rig.line_o.items[0].byte_enables, ElementsAre(0xffff'0000, 0x0000'ffff, 0, 0));
  EXPECT_EQ(rig.line_o.items[0].data[47], 7);
  EXPECT_THAT(rig.result_o.cycles, ElementsAre(11 + 30));
  EXPECT_THAT(rig.signal_o.cycles, IsEmpty());
}

TEST_F(TmaModuleTest, KeepsATensorMapUntilAFenceAndFillsWhatLiesOutsideTheTensor) {
  for (const unsigned cycle : {2, 100, 200})
    rig.operation_i.send(cycle, async_operation(0, "TMACP", {kTensorMapAddress, 0, 0x400, 8, 0, 0}));
  rig.acquired_i.send(150, {1});
  rig.run_to(300);
  EXPECT_THAT(rig.line_o.cycles, ElementsAre(4, 5, 26, 105, 202, 203, 224));
  ASSERT_THAT(rig.signal_o.cycles, ElementsAre(56, 135, 254));
  EXPECT_EQ(rig.signal_o.items[0].bytes, -64);
  const LsuRequest& inside = rig.bank_o.items.at(1);
  EXPECT_EQ(inside.data[1][2], 0x2726'2524);
  EXPECT_EQ(inside.data[2][2], 0);
}

TEST(ClusterPortModule, AWaitEndsWhenEachBlocksLivingWarpsHaveArrived) {
  Rig<ClusterPorts> rig({"sm.cluster.barrier_cycles=5"});
  for (unsigned warp = 0; warp < 2; ++warp) rig.start_i.send(1, start_in_cluster(warp, 2));
  rig.operation_i.send(5, async_operation(0, "CGABAR.ARRIVE"));
  rig.operation_i.send(6, async_operation(0, "CGABAR.WAIT"));
  rig.exited_i.send(20, {0b10});
  rig.packet_i.send(30, {.kind = PacketKind::kArrived, .cluster = 5, .from_rank = 1});
  rig.run_to(50);
  EXPECT_THAT(rig.packet_o.cycles, ElementsAre(21));
  EXPECT_THAT(rig.packet_o.items,
              ElementsAre(ClusterPacket{
                  .kind = PacketKind::kArrived, .to_sm = 9, .from_sm = 8, .cluster = 5, .to_rank = 1}));
  EXPECT_THAT(rig.result_o.cycles, ElementsAre(6, 31 + 5));
}

TEST(ClusterPortModule, AStoreThatOvertakesItsBlockWaitsAndSignalsOnlyOnceItIsWritten) {
  Rig<ClusterPorts> rig;
  answer_banks(rig);
  rig.packet_i.send(2, {.from_sm = 9,
                        .cluster = 5,
                        .from_rank = 1,
                        .signals = true,
                        .signal = {.address = 8, .bytes = -4},
                        .access = {.tag = 33, .kind = AccessKind::kStore, .lanes = 1, .addresses = {0x400}}});
  rig.start_i.send(10, start_in_cluster(0, 1));
  rig.run_to(30);
  ASSERT_THAT(rig.bank_o.cycles, ElementsAre(11));
  EXPECT_EQ(rig.bank_o.items[0].shared_base, 0x1000);
  EXPECT_THAT(rig.signal_o.cycles, ElementsAre(15));
  EXPECT_THAT(rig.signal_o.items, ElementsAre(MbarrierSignal{.address = 0x1008, .bytes = -4}));
  ASSERT_THAT(rig.packet_o.cycles, ElementsAre(15));
  EXPECT_EQ(rig.packet_o.items[0].to_sm, 9);
  EXPECT_EQ(rig.packet_o.items[0].access.tag, 33);
}

TEST(ClusterPortModule, AnAsynchronousStoreTakesAPacketForEachMbarrierAndEndsWithTheLastReply) {
  Rig<ClusterPorts> rig;
  rig.start_i.send(1, start_in_cluster(0, 1));
  Operation store = async_operation(0, "STAS");
  store.lanes = kAllLanes;
  store.sources[0] = ramp(kOtherBlock + 0x400, 4);
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    store.sources[1][lane] = kOtherBlock + (lane < 8 ? 8 : 16);
  rig.operation_i.send(2, store);
  rig.packet_o.on_item = [&](const ClusterPacket& packet) {
    rig.packet_i.send(rig.now() + 20,
                      {.kind = PacketKind::kReply, .client = packet.client, .access = {packet.access.tag}});
  };
  rig.run_to(40);
  ASSERT_THAT(rig.packet_o.cycles, ElementsAre(3, 4));
  EXPECT_EQ(rig.packet_o.items[1].signal, (MbarrierSignal{.address = 16, .bytes = -96}));
  EXPECT_EQ(rig.packet_o.items[1].flits, 3);
  EXPECT_THAT(rig.result_o.cycles, ElementsAre(25));
}

class WarpgroupModuleTest : public testing::Test {
 protected:
  WarpgroupModuleTest() {
    for (unsigned warp = 0; warp < 4; ++warp) rig.start_i.send(1, start_in_cluster(warp, 4));
    answer_banks(rig, 2);
    rig.run_o.on_item = [this](const RegisterRun& run) {
      rig.addends_i.send(rig.now() + 1, {run, {ramp(0)}});
    };
  }
  // The last warp comes in cycle 20. A descriptor's low bits are its address in units of 16 bytes.
  void multiply(std::uint32_t a_descriptor) {
    for (unsigned warp = 0; warp < 4; ++warp)
      rig.operation_i.send(warp == 3 ? 20 : 5,
                           async_operation(warp, "GMMA.N16", {0, 0, 1, 0, a_descriptor, 0}));
  }

  Rig<WarpgroupPorts> rig{
      {"sm.warpgroup.step_cycles=4", "sm.warpgroup.latency=10", "sm.warpgroup.pool_cycles=7"}};
};

TEST_F(WarpgroupModuleTest, AProductStartsWithItsFourthWarpAndTakesAStepForEachEightColumns) {
  multiply(0);
  rig.operation_i.send(10, async_operation(0, "GMMA.WAIT"));
  rig.run_to(60);
  EXPECT_THAT(rig.bank_o.cycles, ElementsAre(21, 22, 23, 24, 25));  // each quarter of A, and B once
  ASSERT_THAT(rig.sums_o.cycles, ElementsAre(31, 31, 31, 31, 35, 35, 35, 35));
  EXPECT_EQ(rig.sums_o.items[4].run.first, rig.sums_o.items[0].run.first + 4);
  EXPECT_EQ(rig.sums_o.items[0].values[0], ramp(32 * 2 * 2));
  EXPECT_THAT(rig.resume_o.cycles, ElementsAre(6, 21, 35 + 10));
  EXPECT_THAT(rig.resume_o.items, ElementsAre(Warps{0b0111}, Warps{0b1000}, Warps{0b0001}));
  EXPECT_THAT(rig.fault_o.items, IsEmpty());
}

TEST_F(WarpgroupModuleTest, AnOperandBeyondTheBlocksSharedMemoryIsAFault) {
  multiply(0x2000 / 16);
  rig.run_to(30);
  ASSERT_THAT(rig.fault_o.cycles, ElementsAre(21));
  EXPECT_EQ(rig.fault_o.items[0].cause, FaultCause::kOutOfBounds);
}

TEST_F(WarpgroupModuleTest, AWarpGetsOnlyTheRegistersThatAnotherHasGivenUp) {
  rig.operation_i.send(5, async_operation(0, "SETMAXREG.40"));
  rig.operation_i.send(20, async_operation(1, "SETMAXREG.24"));
  rig.operation_i.send(30, async_operation(0, "SETMAXREG.40"));
  rig.run_to(50);
  ASSERT_THAT(rig.result_o.cycles, ElementsAre(6 + 7, 21 + 7, 31 + 7));
  EXPECT_EQ(rig.result_o.items[0].values[0][0], 0);
  EXPECT_EQ(rig.result_o.items[2].values[0][0], 1);
}

TEST(BlockManagerModule, TellsOfABlocksFirstTriggerAloneAndReleasesTheWarpsOfOneLaunch) {
  Rig<BlockManagerPorts> rig;
  BlockStart block{.kernel = sample().kernel, .warp_slots = 0b01, .block_slot = 3};
  rig.start_i.send(1, block);
  ++block.kernel.launch, block.warp_slots = 0b10, block.block_slot = 4;
  rig.start_i.send(2, block);
  for (const unsigned cycle : {10, 15}) rig.trigger_i.send(cycle, {0b01});
  rig.start_i.send(20, {.kernel = block.kernel, .kind = StartKind::kRelease});
  rig.run_to(30);
  EXPECT_THAT(rig.end_o.cycles, ElementsAre(11));
  EXPECT_THAT(rig.end_o.items, ElementsAre(BlockEnd{.block_slot = 3, .triggered = true}));
  EXPECT_THAT(rig.release_o.cycles, ElementsAre(21));
  EXPECT_THAT(rig.release_o.items, ElementsAre(Warps{0b10}));
}

}  // namespace
}  // namespace heddle::test
