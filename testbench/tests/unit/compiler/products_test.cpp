// Warpgroup products: where their accumulators lie, and which waits they get.

#include <algorithm>
#include <fmt/format.h>

#include "isa/machine/warpgroup.h"
#include "testbench/tests/unit/compiler/compiled.h"

namespace heddle::test {
namespace {

constexpr unsigned kWarpgroupThreads = kWarpgroupWarps * kWarpSize, kAccumulators = 16;

// `pattern` for each accumulator, whose number takes the place of {0}.
std::string for_accumulators(const std::string& pattern) {
  std::string text;
  for (unsigned index = 0; index < kAccumulators; ++index) text += fmt::format(fmt::runtime(pattern), index);
  return text;
}

// A and B are all ones, so it adds 32 to each of %x0 to %x15, or whichever `set` names.
std::string product_into(char set) {
  std::string list = for_accumulators(std::string("%") + set + "{0},");
  list.pop_back();
  return "wgmma.mma_async.sync.aligned.m64n32k32.s32.u8.u8 {" + list + "}, %d1, %d1, 1;\n";
}

const std::string kCommitGroup = "wgmma.commit_group.sync.aligned;\n";
std::string wait_for(unsigned groups) { return fmt::format("wgmma.wait_group.sync.aligned {};\n", groups); }
std::string hash_of(char set) {
  return for_accumulators(std::string("mad.lo.u32 %r1, %r1, 3, %") + set + "{0};");
}

// What hash_of makes of accumulators that have gained `gain`.
std::uint32_t hashed(std::uint32_t hash, std::uint32_t thread, std::uint32_t gain) {
  for (unsigned index = 0; index < kAccumulators; ++index) hash = 3 * hash + thread + index + gain;
  return hash;
}

// Runs a body on a warpgroup. Its accumulators %xN and %yN start as %t + N, and %r3 as 3.
class Warpgroup {
 public:
  explicit Warpgroup(const std::string& body, const CompileOptions& options = {})
      : bench_(module_with(body), {.threads = kWarpgroupThreads, .compile = options}) {}

  const Kernel& kernel() const { return *bench_.launch.kernel; }

  std::vector<Instruction> all(Opcode opcode) const {
    std::vector<Instruction> found;
    std::ranges::copy_if(kernel().code, std::back_inserter(found),
                         [&](const Instruction& instruction) { return opcode_of(instruction) == opcode; });
    return found;
  }

  void expect(const std::function<std::uint32_t(std::uint32_t thread)>& word) {
    bench_.run();
    const std::vector<std::uint32_t> found = bench_.output();
    for (std::uint32_t thread = 0; thread < kWarpgroupThreads; ++thread)
      ASSERT_EQ(found[thread], word(thread)) << listing(kernel());
  }

 private:
  static std::string module_with(const std::string& body) {
    std::string text = kernel_with(
        ".reg .b32 %x<16>, %y<16>; st.shared.u32 [%slot], 0x01010101; fence.proxy.async; bar.sync 0;"
        "mov.u32 %r1, box; bfe.u32 %r1, %r1, 4, 14; cvt.u64.u32 %d1, %r1; mov.u32 %r1, 0;"
        "ld.global.u32 %r3, [%in+12];" +
        for_accumulators("add.u32 %x{0}, %t, {0}; add.u32 %y{0}, %t, {0};") + "wgmma.fence.sync.aligned;\n" +
        body + kStoreResult);
    return text.replace(text.find("sm_90"), 5, "sm_90a");
  }

  UntimedBench bench_;
};

const std::string kCountDown = "sub.u32 %r3, %r3, 1; setp.ne.u32 %p1, %r3, 0; @%p1 bra again;\n";

const std::string kPipelinedLoop = "again:\n" + product_into('x') + product_into('x') + kCommitGroup +
                                   product_into('y') + kCommitGroup + wait_for(1) + kCountDown + wait_for(0) +
                                   hash_of('x') + hash_of('y');
std::uint32_t after_pipelined_loop(std::uint32_t thread) {
  return hashed(hashed(0, thread, 192), thread, 96);
}

TEST(Products, StayInFlightRoundALoop) {
  Warpgroup run(kPipelinedLoop);
  run.expect(after_pipelined_loop);
  EXPECT_EQ(run.all(Opcode::kGmmaWait).size(), 2) << listing(run.kernel());
  EXPECT_TRUE(run.all(Opcode::kGmmaCommit).empty());
  const std::vector<Instruction> products = run.all(Opcode::kGmma);
  ASSERT_EQ(products.size(), 3);
  EXPECT_EQ(products[0].target, products[1].target);
  EXPECT_FALSE(decode<WarpgroupMode>(products[0].modifiers).commits);
  EXPECT_TRUE(decode<WarpgroupMode>(products[1].modifiers).commits);
}

TEST(Products, AreWaitedForBeforeTheirAccumulatorsSpill) {
  Warpgroup run(kPipelinedLoop, {.max_registers = 32});
  run.expect(after_pipelined_loop);
  EXPECT_GT(run.kernel().local_bytes, 0);
  EXPECT_GT(run.all(Opcode::kGmmaWait).size(), 2);
  for (const Instruction& wait : run.all(Opcode::kGmmaWait))
    EXPECT_THAT(run.kernel().origins[wait.origin].ptx_text, testing::HasSubstr("wgmma"));
}

TEST(Products, LeaveACopyOfTheirAddendsAlone) {
  Warpgroup run(for_accumulators("mov.u32 %y{0}, %x{0};") + product_into('x') + kCommitGroup + wait_for(0) +
                hash_of('x') + hash_of('y'));
  run.expect([](std::uint32_t thread) { return hashed(hashed(0, thread, 32), thread, 0); });
}

TEST(Products, KeepTheAccumulatorsThatNothingReads) {
  Warpgroup run(product_into('x') + kCommitGroup + "ld.global.v2.u32 {%r4, %r5}, [%in+8];" + wait_for(0) +
                "mad.lo.u32 %r1, %r4, %r5, %x15;");
  run.expect([](std::uint32_t thread) { return 6 + thread + 15 + 32; });
  EXPECT_EQ(run.all(Opcode::kGmmaWait).size(), 1) << listing(run.kernel());
}

TEST(Products, AreWaitedForAtAnEarlyRead) {
  Warpgroup run(product_into('x') + "xor.b32 %r1, %x2, 1;" + kCommitGroup + wait_for(0));
  run.expect([](std::uint32_t thread) { return (thread + 2 + 32) ^ 1; });
  EXPECT_THAT(run.kernel().origins[run.all(Opcode::kGmmaWait).at(0).origin].ptx_text,
              testing::HasSubstr("xor"));
}

TEST(Products, NeedRoomForTheirAccumulators) {
  EXPECT_THAT([] { Warpgroup(kPipelinedLoop, {.max_registers = 24}); },
              testing::ThrowsMessage<std::exception>(testing::HasSubstr("this wgmma needs 32 registers")));
}

TEST(RegisterRequests, RaiseTheLimitOnlyIfTheKernelStatesOne) {
  const std::string body = "setmaxnreg.inc.sync.aligned.u32 64;" + kPipelinedLoop;
  const Warpgroup stated(body, {.max_registers = 32});
  EXPECT_EQ(stated.kernel().registers - stated.kernel().scratch_registers, 32);
  EXPECT_EQ(stated.kernel().local_bytes, 0);
  EXPECT_EQ(stated.all(Opcode::kSetRegisters).size(), 1);
  EXPECT_TRUE(Warpgroup(body).all(Opcode::kSetRegisters).empty());
}

// A is all ones and B all twos, whichever elements the metadata picks. Both repeat one register.
TEST(SparseProducts, GatherTheirFactorsIntoRuns) {
  Compiled(kLoadIndex +
           "ld.global.u32 %r3, [%in+4]; mul.lo.u32 %r3, %r3, 0x11111111; add.u32 %r4, %r3, %r3;"
           "mov.u32 %r5, 0x44444444;"
           "mma.sp.sync.aligned.m16n8k128.row.col.s32.u4.s4.s32 {%r1, %r5, %r6, %r7}, {%r3, %r3, %r3, %r3},"
           "{%r4, %r4, %r4, %r4}, {%r2, %r2, %r2, %r2}, %r5, 0;" +
           kStoreResult)
      .expect([](std::uint32_t thread) { return thread + 64 * 2; });
}

TEST(BitProducts, CountTheBitsThatDiffer) {
  Compiled(kLoadIndex +
           "mov.u32 %r3, 0xff; mov.u32 %r4, 0xff0;"
           "mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%r1, %r5}, {%r3}, {%r4}, {%r2, %r2};" +
           kStoreResult)
      .expect([](std::uint32_t thread) { return thread + 4 * 8; });
}

}  // namespace
}  // namespace heddle::test
