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
    Operation executed = operation_with(0, {operand});
    executed.lanes = 0b111;
    operations.send_at(10, executed);
    run_to(1000);
  }

  BranchUnit unit{"branch_unit", context};
  StartSource starts{clock, unit.start_i};
  OperationSource operations{clock, unit.operation_i};
  Sink<WarpStep, WarpStepBus> steps{clock, unit.step_o};
  WarpsSink resumes{clock, unit.resume_o};
};

TEST_F(BranchUnitTest, AnIndirectJumpTakesAStepForEachTarget) {
  execute(with(make_instruction(Opcode::kBranchIndirect), {}, {reg(0)}), {1, 1});
  ASSERT_THAT(steps.cycles(), ElementsAre(12, 13, 14));
  EXPECT_FALSE(steps.seen[1].item.step.last);
  EXPECT_TRUE(steps.seen[2].item.step.last);
  EXPECT_EQ(steps.seen[2].item.step.target, 3);
  EXPECT_EQ(steps.seen[2].item.step.lanes, 0b100);
}

TEST_F(BranchUnitTest, AJumpOutOfTheKernelIsAFault) {
  EXPECT_THROW(execute(with(make_instruction(Opcode::kBranchIndirect), {}, {reg(0)}), {2, 1}), KernelError);
}

TEST_F(BranchUnitTest, ASleepEndsOnTheTimersNextMultipleForTheShortestOfItsLanes) {
  execute(with(make_instruction(Opcode::kSleep), {}, {reg(0)}), {200, 50});
  EXPECT_THAT(resumes.cycles(), ElementsAre(257));
}

TEST(SyncStack, AnswersEachStepButAPushInTheNextCycle) {
  SmBench bench;
  const std::unique_ptr<SyncStack> stack = make_sync_stack_model("sync_stack", bench.context);
  StartSource starts(bench.clock, stack->start_i);
  Source<WarpStep, WarpStepBus> steps(bench.clock, stack->step_i);
  Sink<Redirect, RedirectBus> redirects(bench.clock, stack->redirect_o);
  WarpsSink arrivals(bench.clock, stack->arrived_o), exits(bench.clock, stack->exited_o);
  starts.send_at(1, bench.start_of(5, 0xff));
  steps.send_at(10, {{Action::kPush, 0, 9, 0xff}, 5});
  steps.send_at(11, {{Action::kBranch, 1, 9, 0xf0}, 5});
  steps.send_at(12, {{Action::kPop, 9, 0, 0x0f}, 5});
  steps.send_at(13, {{Action::kPop, 9, 0, 0xf0}, 5});
  steps.send_at(14, {{Action::kBarrier, 10, 0, 0xff}, 5});
  steps.send_at(15, {{Action::kExit, 11, 0, 0xff}, 5});
  bench.run_to(20);
  ASSERT_THAT(redirects.cycles(), ElementsAre(13, 14, 15, 16, 17));
  EXPECT_EQ(redirects.seen[0].item, (Redirect{.pc = 2, .active = 0x0f, .warp = 5}));
  EXPECT_EQ(redirects.seen[1].item, (Redirect{.pc = 9, .active = 0xf0, .warp = 5}));
  EXPECT_EQ(redirects.seen[2].item, (Redirect{.pc = 10, .active = 0xff, .warp = 5}));
  EXPECT_THAT(arrivals.cycles(), ElementsAre(16));
  EXPECT_THAT(exits.cycles(), ElementsAre(17));
}

// A block of three warps. An arrival that is sent in cycle n opens the barrier, at the soonest, in n + 9.
class BarrierTest : public testing::Test, public SmBench {
 protected:
  BarrierTest() {
    load_kernel({with(make_instruction(Opcode::kBarrierResult), {reg(0)}, {})});
    launch.block = {96};
    for (unsigned warp = 0; warp < 3; ++warp) starts.send_at(1 + warp, start_of(warp));
  }
  void arrive_at(Cycle cycle, const BarrierRequest& request) {
    requests.send_at(cycle - 1, request);
    arrivals.send_at(cycle, {bit(request.warp)});
  }

  BarrierUnit unit{"barrier", context};
  StartSource starts{clock, unit.start_i};
  Source<BarrierRequest, BarrierRequestBus> requests{clock, unit.request_i};
  WarpsSource arrivals{clock, unit.arrived_i}, exits{clock, unit.exited_i};
  OperationSource questions{clock, unit.question_i};
  WarpsSink resumes{clock, unit.resume_o};
  Sink<Operation, LateResultBus> answers{clock, unit.answer_o};
};

TEST_F(BarrierTest, CountsAWarpEveryTwoCyclesAndOpensForAll) {
  for (std::uint8_t warp = 0; warp < 3; ++warp) arrive_at(10, {.warp = warp});
  run_to(50);
  ASSERT_THAT(resumes.cycles(), ElementsAre(14 + 9));
  EXPECT_EQ(resumes.seen[0].item.warps, 0b111);
}

TEST_F(BarrierTest, DoesNotWaitForAWarpThatExits) {
  arrive_at(10, {.warp = 0});
  arrive_at(20, {.warp = 1});
  exits.send_at(40, {0b100});
  run_to(30);
  EXPECT_EQ(unit.wait_of(1), "barrier 0 (64 of 96 threads have arrived)");
  run_to(60);
  EXPECT_THAT(resumes.cycles(), ElementsAre(49));
}

TEST_F(BarrierTest, ANamedBarrierWaitsForItsOwnCountAndAnArrivalDoesNotWait) {
  arrive_at(10, {.warp = 0});
  arrive_at(20, {.threads = 64, .mode = BarrierMode::kArrive, .warp = 1, .barrier = 7});
  arrive_at(30, {.threads = 64, .warp = 2, .barrier = 7});
  run_to(60);
  ASSERT_THAT(resumes.cycles(), ElementsAre(29, 39));
  EXPECT_EQ(resumes.seen[0].item.warps, 0b010);
  EXPECT_EQ(resumes.seen[1].item.warps, 0b100);
}

TEST_F(BarrierTest, CountsTheVotesOfTheWholeBlock) {
  for (std::uint8_t warp = 0; warp < 3; ++warp)
    arrive_at(10, {.mode = BarrierMode::kCount, .warp = warp, .true_votes = 5});
  questions.send_at(30, operation(0, 1));
  run_to(80);
  ASSERT_THAT(answers.cycles(), ElementsAre(63));
  EXPECT_EQ(answers.seen[0].item.data->results[0][9], 15);
}

}  // namespace
}  // namespace heddle::test
