// Illegal stimulus is an SC_ERROR that names the module, the port and the rule.

#include <gmock/gmock.h>

#include "testbench/tests/unit/pins/rig.h"
#include "testbench/tests/unit/pins/sample_program.h"

namespace heddle::test {
namespace {

// Runs what has been sent, expects one error, and resets the module for the next.
void expect_error(RigBase& rig, const std::string& port, const std::string& rule) {
  const ErrorLog log;
  rig.run_to(20);
  EXPECT_THAT(ErrorLog::messages, testing::ElementsAre(testing::AllOf(testing::StartsWith("dut." + port),
                                                                      testing::HasSubstr(rule))));
  rig.reset();
}

Operation operation_of(const char* name) { return sample().operation(0, pc_of(name), {}); }

TEST(IllegalStimulus, EndsTheSimulationByDefault) {
  Rig<ScoreboardPorts> rig;
  rig.retire_i.send(3, sample().retire(0, 0));
  try {
    rig.run_to(5);
  } catch (const sc_core::sc_report& report) {
    EXPECT_THAT(report.what(),
                testing::HasSubstr("heddle: dut.retire_i: the warp has no instruction in flight"));
  }
  EXPECT_EQ(rig.now(), 3);
}

TEST(IllegalStimulus, LeavesTheModuleIdleUntilItsReset) {
  Rig<LanesPorts> rig;
  const ErrorLog log;
  rig.operation_i.send(1, operation_of("POPC"));
  rig.operation_i.send(2, operation_of("EXIT"));
  rig.operation_i.send(3, operation_of("IADD3"));
  rig.run_to(30);
  EXPECT_THAT(rig.outputs, testing::IsEmpty());
  rig.reset();
  rig.operation_i.send(1, operation_of("IADD3"));
  rig.run_to(30);
  EXPECT_THAT(rig.result_o.cycles, testing::ElementsAre(2));
  EXPECT_THAT(ErrorLog::messages,
              testing::ElementsAre("dut.operation_i: op.word is no arithmetic instruction"));
}

TEST(IllegalStimulus, AtTheL2) {
  Rig<L2Ports> rig({"memory.l2.partitions=1"});
  rig.request_i[1].send(1, {.sectors = 1});
  expect_error(rig, "request1_i", "only one partition");
  rig.request_i[0].send(1, {.op = LineOp::kFence, .sectors = 1});
  expect_error(rig, "request0_i", "fences do not come");
  rig.request_i[0].send(1, {.op = LineOp::kAtomic, .sectors = 1, .atomic_bytes = 3});
  expect_error(rig, "request0_i", "atomic_bytes must be");
  rig.request_i[0].send(1, {.op = LineOp::kReduce, .sectors = 1, .atomic_bytes = 4, .byte_enables = {0x1e}});
  expect_error(rig, "request0_i", "whole, aligned operands");
  rig.dram_i[0].send(1, {});
  expect_error(rig, "dram0_i", "no request with this id");
  rig.snoop_i.send(1, {.address = 4});
  expect_error(rig, "snoop_i", "address must be that of a line");
}

TEST(IllegalStimulus, AtTheDramChannel) {
  Rig<DramPorts> rig;
  rig.request_i.send(1, {});
  expect_error(rig, "request_i", "it asks for no sector");
  rig.cell_data_i.send(1, {});
  expect_error(rig, "cell_data_i", "the oldest read");
}

TEST(IllegalStimulus, AtTheBlockManager) {
  Rig<BlockManagerPorts> rig;
  rig.start_i.send(1, {.kernel = sample().kernel, .warp_slots = 0b11});
  expect_error(rig, "start_i", "a bit for each warp");
  for (const unsigned cycle : {1, 5}) rig.start_i.send(cycle, {.kernel = sample().kernel, .warp_slots = 1});
  expect_error(rig, "start_i", "still in use");
  rig.drained_i.send(1, {1});
  expect_error(rig, "drained_i", "holds no warp");
}

TEST(IllegalStimulus, AtFetch) {
  Rig<FetchPorts> rig;
  rig.reply_i.send(1, {});
  expect_error(rig, "reply_i", "no request with this id");
  rig.resume_i.send(1, {1});
  expect_error(rig, "resume_i", "has not stopped");
  rig.start_i.send(1, sample().start(0));
  rig.redirect_i.send(2, {});
  expect_error(rig, "redirect_i", "has not stopped");
  rig.start_i.send(1, sample().start(0));
  rig.credit_i.send(2, {1});
  expect_error(rig, "credit_i", "does not hold that many");
}

TEST(IllegalStimulus, AtDecode) {
  Rig<DecodePorts> rig;
  rig.fetched_i.send(1, sample().fetched(0, 0));
  expect_error(rig, "fetched_i", "no start");
  rig.fetched_i.send(1, sample().fetched(0, 7, 2));  // across the end of a line
  expect_error(rig, "fetched_i", "count must be from 1 to 1");
}

TEST(IllegalStimulus, AtTheScoreboard) {
  Rig<ScoreboardPorts> rig;
  rig.start_i.send(1, sample().start(0));
  for (unsigned count = 0; count < 3; ++count) rig.decoded_i.send(2, sample().decoded(0, 0, 4));
  expect_error(rig, "decoded_i", "no room");
  rig.decoded_i.send(1, sample().decoded(0, 0));  // the reset has ended the warp
  expect_error(rig, "decoded_i", "no start");
  rig.read_i.send(1, {1});
  expect_error(rig, "read_i", "no late read");
}

TEST(IllegalStimulus, AtIssue) {
  Rig<IssuePorts> rig;
  rig.ready_i.send(1, {.first = 1});
  expect_error(rig, "ready_i", "no such instruction");
  rig.dequeued_i.send(1, {1});
  expect_error(rig, "dequeued_i", "no instruction in the memory queue");
  rig.start_i.send(1, sample().start(0));
  for (const unsigned cycle : {2, 3, 4}) rig.decoded_i.send(cycle, sample().decoded(0, 0, 4));
  expect_error(rig, "decoded_i", "no room");
}

TEST(IllegalStimulus, AtTheRegisterFile) {
  Rig<RegisterFilePorts> rig;
  rig.issued_i.send(1, sample().issued(0, pc_of("EXIT")));
  expect_error(rig, "issued_i", "no start");
  rig.start_i.send(1, sample().start(0));
  rig.write_i.send(2, {.count = 1, .rows = {100}, .has_values = true});
  expect_error(rig, "write_i", "outside the window");
}

TEST(IllegalStimulus, AtTheShuffleUnit) {
  Rig<ShufflePorts> rig;
  rig.operation_i.send(1, operation_of("IADD3"));
  expect_error(rig, "operation_i", "no shuffle");
}

TEST(IllegalStimulus, AtWriteBack) {
  Rig<WriteBackPorts> rig;
  rig.late_i[2].send(1, {.count = 5});
  expect_error(rig, "constant_i", "count must be from 0 to 4");
}

TEST(IllegalStimulus, AtTheBranchUnit) {
  Rig<BranchUnitPorts> rig;
  rig.start_i.send(1, sample().start(0));
  rig.operation_i.send(2, operation_of("LDG"));
  expect_error(rig, "operation_i", "no control instruction");
  rig.start_i.send(1, sample().start(0));
  for (const unsigned cycle : {2, 3}) rig.operation_i.send(cycle, operation_of("NANOSLEEP"));
  expect_error(rig, "operation_i", "asleep");
}

TEST(IllegalStimulus, AtTheSyncStack) {
  Rig<SyncStackPorts> rig;
  rig.step_i.send(1, {.lanes = 1});
  expect_error(rig, "step_i", "not running");
  for (const std::uint8_t warp : {0, 4}) {
    rig.start_i.send(1, sample().start(warp));
    rig.step_i.send(5, {.warp = warp, .lanes = 1});
  }
  expect_error(rig, "step_i", "same bank");
  rig.start_i.send(1, sample().start(0));
  rig.restore_i.send(2, {.owner = ContextOwner::kSyncStack, .words = {~0U}});
  expect_error(rig, "restore_i", "did not save");
}

TEST(IllegalStimulus, AtTheBarrier) {
  Rig<BarrierPorts> rig;
  rig.arrived_i.send(1, {1});
  expect_error(rig, "arrived_i", "no start");
  rig.start_i.send(1, sample().start(0));
  for (const unsigned cycle : {2, 3}) rig.arrived_i.send(cycle, {1});
  expect_error(rig, "arrived_i", "already at a barrier");
  rig.start_i.send(1, sample().start(0));
  rig.question_i.send(2, operation_of("IADD3"));
  expect_error(rig, "question_i", "barrier's result");
}

TEST(IllegalStimulus, AtTheMemoryQueue) {
  Rig<MemoryQueuePorts> rig;
  for (unsigned count = 0; count < 6; ++count) rig.issued_i.send(1, sample().issued(0, pc_of("LDG")));
  expect_error(rig, "issued_i", "is full");
  rig.issued_i.send(1, sample().issued(0, pc_of("IADD3")));
  expect_error(rig, "issued_i", "op.route");
}

TEST(IllegalStimulus, AtTheMemoryPort) {
  Rig<MemoryPortPorts> rig;
  rig.fenced_i.send(1, {0});
  expect_error(rig, "fenced_i", "no fence");
  rig.start_i.send(1, sample().start(0));
  rig.operation_i.send(2, operation_of("EXIT"));
  expect_error(rig, "operation_i", "no instruction for the memory queue");
  rig.start_i.send(1, sample().start(0));
  rig.operation_i.send(2, operation_of("LDG"));
  for (unsigned count = 0; count < 2; ++count) rig.result_i.send(5, {.done = true});
  expect_error(rig, "result_i", "not in use");
}

TEST(IllegalStimulus, AtTheConstantCache) {
  Rig<ReadUnitPorts> rig;
  rig.operation_i.send(1, operation_of("LDG"));
  expect_error(rig, "operation_i", "no load from constant memory");
  rig.reply_i.send(1, {});
  expect_error(rig, "reply_i", "no request");
}

TEST(IllegalStimulus, AtTheLsu) {
  Rig<LsuPorts> rig;
  rig.reply_i.send(1, {});
  expect_error(rig, "reply_i", "no request");
  rig.request_i.send(1, {.bytes = 3});
  expect_error(rig, "request_i", "bytes must be");
  for (unsigned count = 0; count < 2; ++count) rig.request_i.send(1, {.tag = 5, .lanes = 1});
  expect_error(rig, "request_i", "still in flight");
  rig.request_i.send(1,
                     {.kind = AccessKind::kAtomic, .space = Space::kShared, .atomic_type = AtomicType::kF32});
  expect_error(rig, "request_i", "on integers");
}

TEST(IllegalStimulus, AtTheL1) {
  Rig<CachePorts> rig;
  rig.fill_i.send(1, {});
  expect_error(rig, "fill_i", "no request");
  rig.request_i[1].send(1, {.address = 4, .sectors = 1});
  expect_error(rig, "request1_i", "that of a line");
  rig.request_i[0].send(1, {});
  expect_error(rig, "request0_i", "no sector");
}

TEST(PinModule, RefusesAGpuOrASettingThatDoesNotExist) {
  EXPECT_THAT([] { LanesModule("lanes", "h1000"); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("h1000")));
  EXPECT_THAT([] { LanesModule("other", "h100", {"sm.lanez=1"}); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("lanez")));
}

}  // namespace
}  // namespace heddle::test
