#include <gmock/gmock.h>

#include "isa/reference/check.h"
#include "isa/reference/sanitizer.h"
#include "isa/support/error.h"
#include "testbench/tests/unit/reference/untimed_bench.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

// The reference stands in for the timed model, and then one word of `out` is spoiled.
std::string verdict(const std::string& body, std::uint32_t spoiled, std::uint32_t blocks = 1) {
  UntimedBench bench(kernel_with(body), {.blocks = blocks, .threads = 64});
  LaunchCheck check(bench.launch, bench.memory, bench.options);
  UntimedBench twin(kernel_with(body), {.blocks = blocks, .threads = 64});
  twin.run();
  std::vector<std::uint32_t> words = twin.output();
  words[spoiled] ^= 0x100;
  bench.memory.write(bench.out, std::as_bytes(std::span(words)));
  try {
    const LaunchCheck::Summary summary = check.compare();
    EXPECT_EQ(bench.output(), words);
    return summary.racy_bytes == 1 ? "excused" : "missed";
  } catch (const MismatchError& error) {
    return error.what();
  }
}

TEST(Check, LeavesMemoryAsItWasAndCountsWhatItCompares) {
  UntimedBench bench(kernel_with("st.global.u16 [%mine], 7;"), {});
  LaunchCheck check(bench.launch, bench.memory, bench.options);
  EXPECT_THAT(bench.output(), testing::Each(0));
  bench.run();
  const LaunchCheck::Summary summary = check.compare();
  EXPECT_EQ(summary.compared_bytes, 64);
  EXPECT_EQ(summary.racy_bytes, 0);
}

TEST(Check, SaysWhereAWrongValueIsAndWhoStoredIt) {
  EXPECT_EQ(
      verdict("st.global.u32 [%mine], %t;", 100, 2),
      "k.ptx:10:1: error: the timed model and the reference differ in 1 element, after launch 0 (kernel k)\n"
      "  element 100 of 'out' is 0x00000124, but the reference has 0x00000024\n"
      "    stored by block (1,0,0), thread (36,0,0), with the st.global.u32 at line 10");
}

TEST(Check, FindsAStoreThatNoThreadMakes) {
  EXPECT_THAT(verdict("st.global.u32 [%mine], %t;", 500),
              AllOf(HasSubstr("element 500"), HasSubstr("no thread stores")));
}

const std::string kFromTheOtherWarp = "xor.b32 %r2, %slot, 128; ld.shared.u32 %r1, [%r2];";
const std::string kKeep = "st.global.u32 [%mine], %r1;";

TEST(Check, ComparesWhatEveryScheduleAgreesOn) {
  for (const std::string& body : {
           std::string("red.global.add.u32 [%out], %t;"),
           "st.shared.u32 [%slot], %t; bar.sync 0;" + kFromTheOtherWarp + kKeep,
           "st.shared.u32 [%slot], 0; bar.sync 0; red.shared.max.u32 [box], %t; bar.sync 0; ld.shared.u32 "
           "%r1, [box];" +
               kKeep,
           "mov.u32 %r1, %clock; st.global.u32 [%mine+1024], %r1; mov.u32 %r1, 5;" + kKeep,
       }) {
    EXPECT_THAT(verdict(body, 0, 2), HasSubstr("element 0 of 'out'")) << body;
  }
}

TEST(Check, ExcusesWhatDependsOnTiming) {
  for (const std::string& body : {
           "mov.u32 %r1, %clock; shfl.sync.bfly.b32 %r1, %r1, 1, 31, -1;" + kKeep,
           "mov.u32 %r1, %smid; st.shared.u32 [%slot], %r1; bar.sync 0;" + kFromTheOtherWarp + kKeep,
           "atom.global.add.u32 %r1, [%out+1024], 1;" + kKeep,
           "ld.shared.u32 %r1, [%slot];" + kKeep,
           "st.shared.u32 [%slot], 0; bar.sync 0;" + kFromTheOtherWarp + "st.shared.u32 [%slot], 1;" + kKeep,
           "ld.global.u32 %r1, [%out+400]; add.u32 %r1, %r1, 1;" + kKeep,  // the second block writes it later
           std::string("red.global.add.f32 [%out], 0f3DCCCCCD;"),
           std::string("red.global.add.u32 [%out], 3; red.global.xor.b32 [%out], %t;"),
           std::string("st.global.u32 [%out], %b;"),
           std::string("atom.global.add.u32 %r1, [%out+1024], 1; mad.wide.u32 %d0, %r1, 4, %out; "
                       "st.global.u32 [%d0], %t;"),
           std::string("mov.u32 %r1, %clock; setp.eq.u32 %p0, %r1, 123456; @%p0 st.global.u32 [%out], 1;"),
       }) {
    EXPECT_EQ(verdict(body, 0, 2), "excused") << body;
  }
}

std::string finding(const std::string& body, bool independent = true) {
  UntimedBench bench(
      kernel_with(body, ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);"),
      {.threads = 64, .compile = {.independent_scheduling = independent}});
  Sanitizer sanitizer;
  sanitizer.host_wrote(bench.in, 1024);
  bench.options.sanitizer = &sanitizer;
  return bench.fault();
}

TEST(Sanitizer, FindsAMissingBarrier) {
  EXPECT_EQ(finding("st.shared.u32 [%slot], %t;\n" + kFromTheOtherWarp + kKeep),
            "k.ptx:10:1: error: race in shared memory: st.shared.u32 writes address 0x80\n"
            "  in kernel k, block (0,0,0), thread (32,0,0)\n"
            "  note: thread (0,0,0) read it with the ld.shared.u32 at line 11, and no __syncthreads() lies "
            "between the two");
}

TEST(Sanitizer, FindsEachKindOfRace) {
  for (const std::string& body : {
           std::string("st.shared.u32 [box], %t;"),
           "st.shared.u32 [%slot], %t; bar.sync 0;" + kFromTheOtherWarp + "st.shared.u32 [%slot], %r1;",
           std::string("st.shared.u32 [%slot], 0; xor.b32 %r2, %slot, 128; red.shared.add.u32 [%r2], 1;"),
           "st.shared.u32 [%slot], %t; shr.u32 %r2, %t, 5; bar.sync %r2, 32;" + kFromTheOtherWarp + kKeep,
           "st.shared.u32 [%slot], %t; bar.warp.sync -1;" + kFromTheOtherWarp + kKeep,
       }) {
    EXPECT_THAT(finding(body), HasSubstr("race in shared memory")) << body;
  }
}

TEST(Sanitizer, WantsLanesToSynchronizeUnlessTheyRunInLockstep) {
  const std::string store = "st.shared.u32 [%slot], %t;";
  const std::string from_neighbour = "xor.b32 %r2, %slot, 4; ld.shared.u32 %r1, [%r2];" + kKeep;
  EXPECT_THAT(finding(store + from_neighbour), HasSubstr("no __syncwarp()"));
  EXPECT_EQ(finding(store + "bar.warp.sync -1;" + from_neighbour), "");
  EXPECT_EQ(finding(store + "membar.cta;" + from_neighbour), "");
  EXPECT_EQ(finding(store + from_neighbour, false), "");
}

TEST(Sanitizer, TakesNoOrderFromPrintf) {
  const std::string print =
      "{ .param .b64 f; .param .b32 r; st.param.b64 [f], %in; call (r), vprintf, (f, f); }";
  const std::string store = "st.shared.u32 [%slot], %t;";
  EXPECT_THAT(finding(store + print + "xor.b32 %r2, %slot, 4; ld.shared.u32 %r1, [%r2];" + kKeep),
              HasSubstr("no __syncwarp()"));
  const std::string first_stores = "setp.ge.u32 %p0, %t, 32; @!%p0 " + store;
  EXPECT_THAT(finding(first_stores + print + "@!%p0 ret;" + kFromTheOtherWarp + kKeep),
              HasSubstr("no __syncthreads()"));
}

TEST(Sanitizer, FindsReadsOfWhatNothingWrote) {
  EXPECT_THAT(finding("ld.global.u32 %r1, [%in+1024];" + kKeep),
              HasSubstr("nothing has written element 256 of 'in'"));
  EXPECT_THAT(finding("red.global.add.u32 [%out+8], 1;"), HasSubstr("element 2 of 'out'"));
  EXPECT_THAT(finding("st.shared.u32 [%slot], 1; bar.sync 0; ld.shared.u32 %r1, [%slot+4];" + kKeep),
              AllOf(HasSubstr("nothing has written shared address 0x100"), HasSubstr("thread (63,0,0)")));
  EXPECT_THAT(
      finding(
          ".local .b32 a[2]; st.local.u32 [a], 1; and.b32 %r1, %t, 4; cvt.u64.u32 %d1, %r1; mov.u64 %d0, a;"
          "add.u64 %d0, %d0, %d1; ld.local.u32 %r1, [%d0];" +
          kKeep),
      AllOf(HasSubstr("nothing has written local address"), HasSubstr("thread (4,0,0)")));
}

TEST(Sanitizer, BlamesTheReadWhoseGarbageReachesTheResults) {
  const std::string discarded =
      "ld.volatile.shared.u32 %r3, [box+500]; ld.global.u32 %r4, [%in]; and.b32 %r3, %r3, %r4;";
  EXPECT_EQ(finding(discarded + "st.global.u32 [%mine], %r3;"), "");
  EXPECT_THAT(finding(discarded + "\nld.shared.u32 %r1, [box+8]; add.u32 %r1, %r1, %r3;" + kKeep),
              AllOf(HasSubstr("k.ptx:11:1"), HasSubstr("shared address 0x8")));
}

TEST(Sanitizer, IsSilentOnCorrectKernels) {
  for (const std::string& body : {
           "st.shared.u32 [%slot], %t; bar.sync 0;" + kFromTheOtherWarp +
               "bar.sync 0; st.shared.u32 [%slot], %r1;",
           "st.shared.u32 [box], 0; bar.sync 0; red.shared.add.u32 [box], 1; bar.sync 0; ld.shared.u32 %r1, "
           "[box];" +
               kKeep,
           std::string("mov.u32 %r1, box; add.u32 %r1, %r1, %t; st.shared.u8 [%r1], %t;"),
           "st.global.u32 [%mine], %t; bar.sync 0; ld.global.u32 %r1, [%out];" + kKeep,
           "st.shared.u32 [box+256], 0; bar.sync 0; setp.lt.u32 %p0, %t, 32; @%p0 bra WAIT; st.shared.u32 "
           "[%slot], %t;"
           "membar.cta; st.volatile.shared.u32 [box+256], 1; ret;"
           "WAIT: ld.volatile.shared.u32 %r1, [box+256]; setp.eq.u32 %p0, %r1, 0; @%p0 bra WAIT;" +
               kFromTheOtherWarp + kKeep,
       }) {
    EXPECT_EQ(finding(body), "") << body;
  }
}

}  // namespace
}  // namespace heddle::test
