// Mbarriers, copies, warpgroup products and clusters: what they do, and what the checks say of them.
#include <gmock/gmock.h>

#include "isa/machine/instruction_table.h"
#include "isa/reference/check.h"
#include "isa/reference/sanitizer.h"
#include "isa/support/error.h"
#include "testbench/tests/unit/reference/untimed_bench.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// The body starts on line 11. Thread 0, in which %p0 holds, has set up `bar` for one arrival.
struct HopperBench : UntimedBench {
  explicit HopperBench(const std::string& body, std::uint32_t blocks = 1)
      : UntimedBench(module_with(body, blocks), {.blocks = blocks, .threads = 128}) {
    launch.cluster = Dim3{blocks};
  }

  static std::string module_with(const std::string& body, std::uint32_t blocks) {
    std::string text = kernel_with(
        "setp.eq.u32 %p0, %t, 0; @%p0 mbarrier.init.shared.b64 [bar], 1;" +
            std::string(blocks == 1 ? "bar.sync 0;\n" : "barrier.cluster.arrive; barrier.cluster.wait;\n") +
            body,
        ".shared .align 8 .b64 bar;");
    return text.replace(text.find("sm_90"), 5, "sm_90a");
  }

  std::string sanitize() {
    Sanitizer sanitizer;
    sanitizer.host_wrote(in, 2048);
    options.sanitizer = &sanitizer;
    return fault();
  }

  // Whether --check notices a wrong first word.
  bool is_compared() {
    LaunchCheck check(launch, memory, options);
    run();
    memory.write(out, std::as_bytes(std::span("oops")));
    try {
      check.compare();
    } catch (const MismatchError& error) {
      return std::string(error.what()).find("element 0 of") != std::string::npos;
    }
    return false;
  }
};

const std::string kExpect = "@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 512;";
const std::string kBulkLoad =
    "@%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [box], [%in], 512, [bar];\n";
const std::string kAwaitPhase = "AGAIN: mbarrier.try_wait.parity.shared.b64 %p1, [bar], 0; @!%p1 bra AGAIN;";
const std::string kShowSlot = "ld.shared.u32 %r1, [%slot]; st.global.u32 [%mine], %r1;";
const std::string kFillBox = "st.shared.u32 [%slot], %t; fence.proxy.async; bar.sync 0;";
const std::string kClusterSync = "barrier.cluster.arrive; barrier.cluster.wait;";
const std::string kPeerSlot = "xor.b32 %r2, %b, 1; mapa.shared::cluster.u32 %r3, %slot, %r2;";
// Both operands are the first 128 bytes of `box`, over and over.
const std::string kProduct =
    "mov.u32 %r1, box; bfe.u32 %r1, %r1, 4, 14; cvt.u64.u32 %d1, %r1; wgmma.fence.sync.aligned;"
    "wgmma.mma_async.sync.aligned.m64n8k32.s32.u8.u8 {%r4, %r5, %r6, %r7}, %d1, %d1, 0;"
    "wgmma.commit_group.sync.aligned;\n";
const std::string kAwaitProduct = "wgmma.wait_group.sync.aligned 0;";
const std::string kShowSum = "st.global.u32 [%mine], %r4;";

TEST(Asynchrony, ACopyIsReadOnlyAfterItsPhase) {
  HopperBench right(kExpect + kBulkLoad + kAwaitPhase + kShowSlot);
  EXPECT_EQ(right.sanitize(), "");
  EXPECT_EQ(right.output()[127], 127);
  EXPECT_THAT(HopperBench(kExpect + kBulkLoad + "bar.sync 0;" + kShowSlot).sanitize(),
              AllOf(HasSubstr("k.ptx:12:"), HasSubstr("at line 11, which may still be writing it"),
                    HasSubstr("no wait for its phase of the mbarrier")));
}

TEST(Asynchrony, ASmallCopyIsReadOnlyAfterItsGroup) {
  const std::string copy = "cp.async.ca.shared.global [%slot], [%in], 4; cp.async.commit_group;";
  EXPECT_EQ(HopperBench(copy + "cp.async.wait_group 0;" + kShowSlot).sanitize(), "");
  EXPECT_THAT(HopperBench(copy + "cp.async.wait_group 1;" + kShowSlot).sanitize(),
              HasSubstr("no cp.async.wait_group"));
}

TEST(Asynchrony, AStoresSourceChangesOnlyAfterItsGroup) {
  const std::string store =
      kFillBox +
      "@%p0 cp.async.bulk.global.shared::cta.bulk_group [%out], [box], 512; cp.async.bulk.commit_group;\n";
  const std::string overwrite = "bar.sync 0; st.shared.u32 [%slot], 999;";
  HopperBench right(store + "cp.async.bulk.wait_group.read 0;" + overwrite);
  EXPECT_EQ(right.sanitize(), "");
  EXPECT_EQ(right.output()[127], 127);
  EXPECT_THAT(HopperBench(store + overwrite).sanitize(),
              HasSubstr("line 11, which may still be reading it: no cp.async.bulk.wait_group"));
}

TEST(Asynchrony, OneWarpsWaitFreesTheOperandsOfAllFour) {
  const std::string ones = "st.shared.u32 [%slot], 0x01010101; bar.sync 0;";
  const std::string overwrite = "@%p0 st.shared.u32 [box], 0;";
  HopperBench right(ones + kProduct + kAwaitProduct + overwrite + kShowSum);
  EXPECT_EQ(right.sanitize(), "");
  EXPECT_THAT(right.output(), testing::Contains(32).Times(128));
  EXPECT_THAT(HopperBench(ones + kProduct + overwrite + kAwaitProduct + kShowSum).sanitize(),
              HasSubstr("line 11, which may still be reading it: no wgmma.wait_group"));
}

TEST(Asynchrony, AnAccumulatorIsUsedOnlyAfterItsWait) {
  EXPECT_THAT(HopperBench(kFillBox + kProduct + kShowSum + kAwaitProduct).sanitize(),
              AllOf(HasSubstr("k.ptx:12:1: error: st.global.u32 uses a register of a wgmma"),
                    HasSubstr("at line 11, and no wgmma.wait_group")));
}

// As in NVIDIA's code, no wait of the compiler's own gives the mistake away.
TEST(Asynchrony, MachineCodeIsWatchedRegisterByRegister) {
  HopperBench bench(kFillBox + kProduct + kAwaitProduct + kShowSum);
  Kernel kernel = *bench.launch.kernel;
  for (Instruction& instruction : kernel.code) {
    if (opcode_of(instruction) == Opcode::kGmmaWait) instruction.modifiers = 1;
  }
  bench.launch.kernel = std::make_shared<Kernel>(kernel);
  EXPECT_THAT(bench.sanitize(), HasSubstr("st.global.u32 uses a register of a wgmma"));
}

TEST(Asynchrony, BlocksOfAClusterRaceAndExit) {
  const std::string send = kPeerSlot + "st.shared::cluster.u32 [%r3], %b;\n";
  HopperBench right(send + kClusterSync + kShowSlot, 2);
  EXPECT_EQ(right.sanitize(), "");
  EXPECT_EQ(right.output()[5], 1);
  EXPECT_THAT(HopperBench(send + kShowSlot + kClusterSync, 2).sanitize(),
              AllOf(HasSubstr("race in shared memory"), HasSubstr("no cluster barrier or mbarrier lies")));
  // Whichever of the two blocks the reference runs first.
  for (const char* sender : {"setp.eq.u32 %p1, %b, 0;", "setp.eq.u32 %p1, %b, 1;"}) {
    EXPECT_THAT(HopperBench(kPeerSlot + sender + "@%p1 st.shared::cluster.u32 [%r3], 1;", 2).sanitize(),
                HasSubstr("which may have exited"));
  }
}

TEST(Asynchrony, AnAsynchronousStoreSignalsItsDestination) {
  const std::string send = kExpect + kPeerSlot +
                           "mov.u32 %r4, bar; mapa.shared::cluster.u32 %r4, %r4, %r2;"
                           "st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%r3], %b, [%r4];";
  HopperBench right(send + kAwaitPhase + kShowSlot, 2);
  EXPECT_EQ(right.sanitize(), "");
  EXPECT_EQ(right.output()[5], 1);
  EXPECT_THAT(HopperBench(send + kClusterSync + kShowSlot + kAwaitPhase, 2).sanitize(),
              HasSubstr("no wait for its phase"));
}

TEST(Asynchrony, AStuckWarpSaysWhatIsMissing) {
  EXPECT_THAT(HopperBench(kExpect + kAwaitPhase).fault(),
              HasSubstr("in a phase of parity 0 that lacks 0 of 1 arrivals and 512 bytes"));
  const std::string last_warp = "setp.ge.u32 %p1, %t, 96;";
  EXPECT_THAT(HopperBench(last_warp + "@%p1 bar.sync 1, 64;" + kClusterSync, 2).fault(),
              HasSubstr("the cluster's barrier, which lacks warp 3 of rank 0; warp 3 of rank 1"));
  EXPECT_THAT(HopperBench(last_warp + "@%p1 exit;" + kProduct + kAwaitProduct + kShowSum).fault(),
              HasSubstr("the rest of its warpgroup: warp 3 (exited)"));
}

TEST(Asynchrony, CheckComparesWhatAWaitOrders) {
  EXPECT_TRUE(HopperBench(kExpect + kBulkLoad + kAwaitPhase + kShowSlot).is_compared());
  EXPECT_TRUE(HopperBench(kFillBox + kProduct + kAwaitProduct + kShowSum).is_compared());
  EXPECT_TRUE(HopperBench(kPeerSlot + "st.shared::cluster.u32 [%r3], %b;" + kClusterSync + kShowSlot, 2)
                  .is_compared());
  EXPECT_FALSE(HopperBench(kExpect + kBulkLoad + "bar.sync 0;" + kShowSlot).is_compared());
  const std::string count_tries =
      "mov.u32 %r1, 0; AGAIN: add.u32 %r1, %r1, 1; mbarrier.try_wait.parity.shared.b64 %p1, [bar], 0;"
      "@!%p1 bra AGAIN; st.global.u32 [%mine], %r1;";
  EXPECT_FALSE(HopperBench(kExpect + kBulkLoad + count_tries).is_compared());
}

}  // namespace
}  // namespace heddle::test
