#include "systemc/sm/barrier_unit.h"
#include "systemc/sm/branch_unit.h"
#include "systemc/sm/sync_stack.h"
#include "testbench/tests/unit/sm/sm_bench.h"

namespace heddle::test {
namespace {

class BranchUnitTest : public testing::Test, public SmBench {
 protected:
  void execute(const Instruction& instruction, Ramp operand) {
    load_kernel(std::vector(4, instruction));
    starts.send_at(1, start_of(0));
    LightOperation executed = operation_with(0, {operand});
    executed.lanes = 0b111;
    operations.send_at(10, executed);
    run_to(1000);
  }

  BranchUnit unit{"branch_unit", context};
  StartSource starts{clock, unit.start_i};
  OperationSource operations{clock, unit.operation_i};
  BusSink<WarpStep> steps{clock, unit.step_o};
  WarpsSink resumes{clock, unit.resume_o};
  BusSink<FaultReport> faults{clock, unit.fault_o};
};

TEST_F(BranchUnitTest, AnIndirectJumpTakesAStepForEachTarget) {
  execute(with(make_instruction(Opcode::kBranchIndirect), {}, {reg(0)}), {1, 1});
  ASSERT_THAT(steps.cycles(), ElementsAre(12, 13, 14));
  EXPECT_FALSE(steps.seen[1].item.last);
  EXPECT_TRUE(steps.seen[2].item.last);
  EXPECT_EQ(steps.seen[2].item.target, 3);
  EXPECT_EQ(steps.seen[2].item.lanes, 0b100);
}

TEST_F(BranchUnitTest, AJumpOutOfTheKernelIsAFault) {
  execute(with(make_instruction(Opcode::kBranchIndirect), {}, {reg(0)}), {2, 1});
  ASSERT_THAT(faults.cycles(), ElementsAre(12));
  EXPECT_EQ(faults.seen[0].item.cause, FaultCause::kBadJump);
  EXPECT_EQ(faults.seen[0].item.lane, 2);
  EXPECT_THAT(steps.cycles(), ElementsAre());
}

TEST_F(BranchUnitTest, ASleepEndsOnTheTimersNextMultipleForTheShortestOfItsLanes) {
  execute(with(make_instruction(Opcode::kSleep), {}, {reg(0)}), {200, 50});
  EXPECT_THAT(resumes.cycles(), ElementsAre(257));
}

TEST(SyncStack, AnswersEachStepButAPushInTheNextCycle) {
  SmBench bench;
  const auto stack = std::make_unique<SyncStack>("sync_stack", bench.context);
  StartSource starts(bench.clock, stack->start_i);
  BusSource<WarpStep> steps(bench.clock, stack->step_i);
  BusSink<Redirect> redirects(bench.clock, stack->redirect_o);
  WarpsSink arrivals(bench.clock, stack->arrived_o), exits(bench.clock, stack->exited_o);
  bench.tie_off(stack->restore_i);
  starts.send_at(1, bench.start_of(5, 0xff));
  steps.send_at(10, {5, StepAction::kPush, true, 0, 9, 0xff});
  steps.send_at(11, {5, StepAction::kBranch, true, 1, 9, 0xf0});
  steps.send_at(12, {5, StepAction::kPop, true, 9, 0, 0x0f});
  steps.send_at(13, {5, StepAction::kPop, true, 9, 0, 0xf0});
  steps.send_at(14, {5, StepAction::kBarrier, true, 10, 0, 0xff});
  steps.send_at(15, {5, StepAction::kExit, true, 11, 0, 0xff});
  bench.run_to(20);
  ASSERT_THAT(redirects.cycles(), ElementsAre(13, 14, 15, 16, 17));
  EXPECT_EQ(redirects.seen[0].item, (Redirect{.pc = 2, .active = 0x0f, .warp = 5}));
  EXPECT_EQ(redirects.seen[1].item, (Redirect{.pc = 9, .active = 0xf0, .warp = 5}));
  EXPECT_EQ(redirects.seen[2].item, (Redirect{.pc = 10, .active = 0xff, .warp = 5}));
  EXPECT_THAT(arrivals.cycles(), ElementsAre(16));
  EXPECT_THAT(exits.cycles(), ElementsAre(17));
}

// A block of three warps. An arrival that is sent in cycle n opens the barrier, at the soonest, in n + 8.
class BarrierTest : public testing::Test, public SmBench {
 protected:
  BarrierTest() {
    tie_off(unit.halted_i, unit.restore_i);
    load_kernel({with(make_instruction(Opcode::kBarrierResult), {reg(0)}, {})});
    kernel.block[0] = 96;
    for (unsigned warp = 0; warp < 3; ++warp) starts.send_at(1 + warp, start_of(warp));
  }
  void arrive_at(Cycle cycle, const BarrierRequest& request) {
    requests.send_at(cycle - 1, request);
    arrivals.send_at(cycle, {bit(request.warp)});
  }
  void all_arrive_at(Cycle cycle, BarrierRequest request) {
    for (request.warp = 0; request.warp < 3; ++request.warp) requests.send_at(cycle - 1, request);
    arrivals.send_at(cycle, {0b111});
  }

  BarrierUnit unit{"barrier", context};
  StartSource starts{clock, unit.start_i};
  BusSource<BarrierRequest> requests{clock, unit.request_i};
  WarpsSource arrivals{clock, unit.arrived_i}, exits{clock, unit.exited_i};
  OperationSource questions{clock, unit.question_i};
  WarpsSink resumes{clock, unit.resume_o};
  Sink<LightResult> answers{clock, unit.answer_o};
};

TEST_F(BarrierTest, CountsAWarpEveryTwoCyclesAndOpensForAll) {
  all_arrive_at(10, {});
  run_to(50);
  ASSERT_THAT(resumes.cycles(), ElementsAre(14 + 8));
  EXPECT_EQ(resumes.seen[0].item.warps, 0b111);
}

TEST_F(BarrierTest, DoesNotWaitForAWarpThatExits) {
  arrive_at(10, {.warp = 0});
  arrive_at(20, {.warp = 1});
  exits.send_at(40, {0b100});
  run_to(30);
  EXPECT_EQ(unit.wait_of(1), "barrier 0 (64 of 96 threads have arrived)");
  run_to(60);
  EXPECT_THAT(resumes.cycles(), ElementsAre(48));
}

TEST_F(BarrierTest, ANamedBarrierWaitsForItsOwnCountAndAnArrivalDoesNotWait) {
  arrive_at(10, {.warp = 0});
  arrive_at(20, {.threads = 64, .kind = BarrierKind::kArrive, .warp = 1, .barrier = 7});
  arrive_at(30, {.threads = 64, .warp = 2, .barrier = 7});
  run_to(60);
  ASSERT_THAT(resumes.cycles(), ElementsAre(28, 38));
  EXPECT_EQ(resumes.seen[0].item.warps, 0b010);
  EXPECT_EQ(resumes.seen[1].item.warps, 0b100);
}

TEST_F(BarrierTest, CountsTheVotesOfTheWholeBlock) {
  all_arrive_at(10, {.kind = BarrierKind::kCount, .true_votes = 5});
  questions.send_at(30, operation(0, 1));
  run_to(80);
  ASSERT_THAT(answers.cycles(), ElementsAre(63));
  EXPECT_EQ(answers.seen[0].item.data->results[0][9], 15);
}

}  // namespace
}  // namespace heddle::test
