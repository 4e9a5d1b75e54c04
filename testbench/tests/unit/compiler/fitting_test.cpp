// What the compiler does where an instruction would not fit its word.

#include "testbench/tests/unit/compiler/compiled.h"

namespace heddle::test {
namespace {

TEST(Fitting, PredicatesBeyondTheLastSpillToGeneralRegisters) {
  static constexpr unsigned kPredicates = 24;
  std::string tests, choices;
  for (unsigned index = 0; index < kPredicates; ++index) {
    const std::string number = std::to_string(index);
    tests += "setp.gt.u32 %q" + number + ", %r2, " + number + ";";
    choices += "selp.u32 %r3, " + number + ", 0, %q" + number + "; add.u32 %r1, %r1, %r3;";
  }
  Compiled code(".reg .pred %q<24>; mov.u32 %r1, 0;" + kLoadIndex + tests + choices + kStoreResult, "",
                {.optimize = false});
  code.expect([](std::uint32_t thread) {
    const std::uint32_t passed = std::min(thread, kPredicates);
    return passed * (passed - 1) / 2;
  });
  EXPECT_GT(code.count(Opcode::kIsetp), kPredicates);
  EXPECT_EQ(code.kernel().local_bytes, 0U);
}

TEST(Fitting, AnAccumulatorThatIsStillNeededIsCopied) {
  // Every element of A and B is 1, so each sum grows by the depth.
  Compiled code(kLoadIndex + R"(mov.u32 %r3, 0x01010101;
      mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%r4, %r5}, {%r3}, {%r3}, {%r2, 0};
      mad.lo.u32 %r1, %r2, 1000, %r4; mad.lo.u32 %r1, %r5, 100000, %r1;)" +
                kStoreResult);
  code.expect([](std::uint32_t thread) { return 1001 * thread + 16 + 1'600'000; });
  EXPECT_EQ(code.at(Opcode::kImma).results[0], code.at(Opcode::kImma).sources[2]);
}

TEST(Fitting, AnOffsetThatIsTooLongIsAddedFirst) {
  Compiled code(R"(mul.wide.u32 %d0, %t, 8; add.u64 %d0, %d0, %in; ld.global.u32 %r2, [%in + 4];
      mul.wide.u32 %d1, %r2, 0x100000; add.u64 %d0, %d0, %d1;
      atom.global.cas.b64 %d2, [%d0 + -0x100000], 5, 7; cvt.u32.u64 %r1, %d2;)" +
                kStoreResult);
  code.expect([](std::uint32_t thread) { return 2 * thread; });
  EXPECT_EQ(code.at(Opcode::kAtomic).access.offset, 0);
}

TEST(Fitting, ALongSharedOffsetOfACopyIsAddedFirst) {
  Compiled code(
      R"(mad.wide.u32 %d0, %t, 4, %in; ld.global.u32 %r2, [%in + 4]; mad.lo.u32 %r3, %r2, 0x100000, %slot;
      cp.async.ca.shared.global [%r3 + -0x100000], [%d0 + 8], 4; cp.async.wait_all;
      ld.shared.u32 %r1, [%slot];)" +
      kStoreResult);
  code.expect([](std::uint32_t thread) { return thread + 2; });
  EXPECT_EQ(code.at(Opcode::kCopyAsync).access.offset, 8);
}

TEST(Fitting, ADoubleLiteralOfTwoWordsIsLoaded) {
  Compiled code(kLoadIndex + R"(cvt.rn.f64.u32 %d1, %r2; fma.rn.f64 %d1, %d1, 0d41D26580B4800000, %d1;
      cvt.rzi.u64.f64 %d1, %d1; cvt.u32.u64 %r1, %d1;)" +
                    kStoreResult,
                "", {.has_uniform_datapath = false, .constant_operands = true});
  code.expect([](std::uint32_t thread) { return thread * 1'234'567'891U; });
}

}  // namespace
}  // namespace heddle::test
