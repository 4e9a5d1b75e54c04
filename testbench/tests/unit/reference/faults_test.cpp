#include <fmt/core.h>
#include <gmock/gmock.h>

#include "testbench/tests/unit/reference/untimed_bench.h"

namespace heddle::test {
namespace {

std::string fault_of(const std::string& body, const UntimedBench::Setup& setup = {},
                     const std::string& declarations = "") {
  return UntimedBench(kernel_with(body, declarations), setup).fault();
}

void expect_parts(const std::string& message, std::initializer_list<const char*> parts) {
  for (const char* part : parts) EXPECT_THAT(message, testing::HasSubstr(part));
}

TEST(Faults, AnOverrunNamesThePlaceTheThreadAndTheBuffer) {
  UntimedBench bench(kernel_with(".loc 1 12 3\n  st.global.u32 [%mine], %t;", ".file 1 \"k.cu\""),
                     {.blocks = 3, .threads = 64, .words = 161});
  EXPECT_EQ(bench.fault(),
            fmt::format("k.ptx:11:3: error: st.global.u32 writes 4 bytes at {:#x}, outside every buffer\n"
                        "  in kernel k, block (2,0,0), thread (33,0,0)\n  at k.cu:12\n"
                        "  note: 'out' ends just before this address (161 elements); check its count "
                        "and the launch's args",
                        bench.out + 644));
}

TEST(Faults, AStrayAddressIsPlacedRelativeToTheNearestBuffer) {
  expect_parts(fault_of("st.global.u32 [%out+-8], 1;"), {"'out' starts 8 bytes after this address"});
  expect_parts(fault_of("st.global.u32 [%out+2060], 1;"), {"which would be element 515 of 'out'"});
  expect_parts(fault_of("st.global.u64 [%out+8], 1;", {.words = 3}), {"'out' ends within these bytes"});
  expect_parts(fault_of("mov.u64 %d0, 16; red.add.u32 [%d0], 1;"),
               {"updates 4 bytes at 0x10", "null pointer"});
  expect_parts(fault_of("mov.u64 %d0, 0x7ffc00000000; st.u8 [%d0], 1;"), {"1 byte at", "host pointer"});
}

TEST(Faults, AFreedBufferIsNamed) {
  UntimedBench bench(kernel_with("ld.global.u32 %r1, [%in+8]; st.global.u32 [%mine], %r1;"), {});
  bench.memory.free(bench.in);
  expect_parts(bench.fault(), {"ld.global.u32 reads", "element 2 of 'in', which has been freed"});
}

TEST(Faults, EachSpaceHasItsBounds) {
  expect_parts(
      fault_of("st.shared.u32 [%slot+400], 1;"),
      {"at shared address 0x200, outside the block's shared memory", "thread (28,0,0)", "512 static"});
  expect_parts(
      fault_of(".local .b32 a[4]; mov.u64 %d0, a; mad.wide.u32 %d0, %t, 4096, %d0; cvta.local.u64 %d0, %d0;"
               "st.volatile.u32 [%d0], 1;"),
      {"outside the thread's local memory", "thread (1,0,0)"});
  expect_parts(
      fault_of(
          "mov.u64 %d0, c; mad.wide.u32 %d0, %t, 512, %d0; ld.const.u32 %r1, [%d0]; st.u32 [%mine], %r1;", {},
          ".const .b32 c[4];"),
      {"ld.const.u32 reads 4 bytes", "outside every buffer"});
  expect_parts(fault_of("cp.async.ca.shared.global [box+512], [%in], 4;"),
               {"writes 4 bytes at shared address 0x200"});
  expect_parts(fault_of("cp.async.ca.shared.global [box], [%in+2048], 4;"),
               {"reads 4 bytes", "'in' ends just before"});
  EXPECT_EQ(fault_of("cp.async.ca.shared.global [box], [%in+2048], 4, 0; prefetch.global.L2 [%in+4096];"),
            "");
}

TEST(Faults, EachSpaceNeedsAlignment) {
  expect_parts(fault_of("st.global.v2.u32 [%mine], {%t, %t};"),
               {"misaligned: it is not a multiple of 8", "thread (1,0,0)", "byte 4 of 'out'"});
  expect_parts(fault_of("st.shared.u32 [%slot+2], 1;"), {"at shared address 0x2, which is misaligned"});
  expect_parts(
      fault_of(".local .b32 a[16]; mov.u64 %d0, a; mad.wide.u32 %d0, %t, 1, %d0; st.local.u16 [%d0], 1;"
               "ld.local.u16 %r1, [a]; st.u32 [%mine], %r1;"),
      {"local address", "misaligned"});
}

TEST(Faults, AnAtomicCannotReachLocalMemory) {
  expect_parts(
      fault_of(
          ".local .b32 a[2]; cvta.local.u64 %d0, a; setp.eq.u32 %p0, %t, 3; selp.b64 %d0, %d0, %out, %p0;"
          "red.add.u32 [%d0], 1;"),
      {"in a space that it cannot reach", "thread (3,0,0)"});
}

TEST(Faults, ATrapNamesItsThread) {
  expect_parts(fault_of("setp.eq.u32 %p0, %t, 40; @%p0 trap;", {.threads = 64}),
               {"k.ptx:10:26: error: the kernel executed a trap", "thread (40,0,0)"});
}

TEST(Faults, EndlessRecursionOverflowsTheStack) {
  expect_parts(fault_of("call f, ();", {},
                        ".global .u32 n; .func f() { call f, (); red.global.add.u32 [n], 1; ret; }"),
               {"error: stack overflow", "in kernel k, block (0,0,0), thread (0,0,0)"});
}

TEST(Faults, ACallNeedsAFunction) {
  expect_parts(fault_of("ld.global.u64 %d0, [%in+400]; P: .callprototype _ (); call %d0, (), P;", {},
                        ".func f() { ret; } .global .u64 table = f;"),
               {"k.ptx:10:", "not one of the kernel's functions"});
}

TEST(Faults, ABarrierNeedsAValidNumberAndCount) {
  expect_parts(fault_of("ld.global.u32 %r1, [%in+64]; bar.sync %r1;"), {"bar.sync names barrier 16"});
  expect_parts(fault_of("ld.global.u32 %r1, [%in+80]; bar.sync 0, %r1;"),
               {"waits for 20 threads", "multiple of 32"});
}

TEST(Faults, ADeadlockListsWhatEachWarpWaitsFor) {
  expect_parts(
      fault_of("setp.lt.u32 %p0, %t, 64; @%p0 bra A;\n bar.sync 1; ret;\nA: bar.sync 2;", {.threads = 96}),
      {"error: deadlock",
       "block (0,0,0) warps 0-1: at line 12, lanes 0xffffffff, waiting for barrier 2 (64 of 96 threads",
       "block (0,0,0) warp 2: at line 11, lanes 0xffffffff, waiting for barrier 1 (32 of 96 threads"});
}

TEST(Faults, PathsThatWaitForEachOtherAreListed) {
  expect_parts(fault_of("setp.lt.u32 %p0, %t, 16; @%p0 bra A;\n bar.warp.sync -1; ret;\nA: bar.sync 0;"),
               {"error: deadlock", "lanes 0xffff0000 wait at line 11 for lanes 0x0000ffff",
                "lanes 0x0000ffff wait at line 12 for the rest of the warp"});
}

TEST(Faults, ALoopThatChangesNothingIsStopped) {
  expect_parts(fault_of("L: bra L;", {.blocks = 3}), {"endless loop", "still running"});
  expect_parts(fault_of("L: st.global.u32 [%mine], 1; bar.sync 0; bra L;", {.threads = 128}),
               {"endless loop"});
}

TEST(Faults, ALoopThatCountsIsStoppedAtTheCycleLimit) {
  UntimedBench bench(kernel_with("L: add.u32 %t, %t, 1; st.global.u32 [%mine], %t; bra L;"), {});
  bench.options.max_cycles = 50000;
  expect_parts(bench.fault(), {"limit of 50000 cycles", "warp 0: at line 10"});
}

TEST(Faults, ALockWithinAWarpStarvesOnlyInLockstep) {
  const std::string lock = kernel_with(
      "L: atom.global.cas.b32 %r1, [%out], 0, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra L;\n"
      "ld.volatile.global.u32 %r2, [%out+4]; add.u32 %r2, %r2, 1; st.volatile.global.u32 [%out+4], %r2;\n"
      "atom.global.exch.b32 %r1, [%out], 0;");
  UntimedBench independent(lock, {.threads = 64});
  independent.run();
  EXPECT_EQ(independent.output()[1], 64);
  expect_parts(UntimedBench(lock, {.compile = {.independent_scheduling = false}}).fault(),
               {"a lock starves its holder in block (0,0,0), warp 0",
                "lanes 0xfffffffe spin on the atom.global.cas.b32 at line 10",
                "lanes 0x00000001, which they wait for"});
}

}  // namespace
}  // namespace heddle::test
