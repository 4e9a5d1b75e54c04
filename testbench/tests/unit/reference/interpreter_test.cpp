#include <fmt/core.h>
#include <gmock/gmock.h>
#include <set>

#include "testbench/tests/unit/reference/untimed_bench.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;

TEST(Reference, CountsInstructionsRequestsAndSectors) {
  UntimedBench bench(
      kernel_with("mad.wide.u32 %d0, %t, 8, %in; ld.global.u32 %r1, [%d0]; st.global.u32 [%mine], %r1;"),
      {.blocks = 2, .threads = 40});
  const ReferenceCounts counts = bench.run();
  EXPECT_EQ(bench.output()[79], 78);
  EXPECT_EQ(counts.thread_instructions * 4, counts.warp_instructions * 80);
  EXPECT_EQ(counts.global_load_requests, 4);
  EXPECT_EQ(counts.global_load_sectors, 20);
  EXPECT_EQ(counts.global_store_sectors, 10);
}

TEST(Reference, CountsASectorWhoseFirstLanesAreIdleAndOneThatComesBackOnce) {
  UntimedBench bench(kernel_with(R"(
    and.b32 %r0, %t, 15; mad.wide.u32 %d0, %r0, 4, %in;
    and.b32 %r0, %t, 7; setp.ge.u32 %p0, %r0, 3; mov.u32 %r1, 0;
    @%p0 ld.global.u32 %r1, [%d0]; st.global.u32 [%mine], %r1;)"),
                     {.blocks = 1, .threads = 32});
  EXPECT_EQ(bench.run().global_load_sectors, 2);
  EXPECT_EQ(bench.output()[27], 11);
}

// Each block waits for the one after it, so the last must start before the first can end.
const char* const kWaitsForTheNextBlock = R"(
  mad.wide.u32 %d0, %b, 4, %out; setp.eq.u32 %p0, %b, 19; mov.u32 %r1, 0;
  @%p0 bra DONE;
WAIT: ld.volatile.global.u32 %r1, [%d0+4]; setp.eq.u32 %p0, %r1, 0; @%p0 bra WAIT;
DONE: add.u32 %r1, %r1, 1; st.volatile.global.u32 [%d0], %r1;)";

TEST(Reference, StartsTheBlocksThatOthersWaitFor) {
  UntimedBench bench(kernel_with(kWaitsForTheNextBlock), {.blocks = 20});
  bench.run();
  EXPECT_EQ(bench.output()[0], 20);
}

TEST(Reference, SaysWhenTheBlocksThatOthersWaitForCannotStart) {
  UntimedBench bench(kernel_with(kWaitsForTheNextBlock), {.blocks = 20});
  bench.options.resident_blocks = 8;
  EXPECT_THAT(bench.fault(), HasSubstr("12 more blocks cannot start"));
}

TEST(Reference, LetsALongLoopFinish) {
  UntimedBench bench(kernel_with(R"(mov.u32 %r1, 0; ld.global.u32 %r2, [%in+4];
    L: .pragma "nounroll"; add.u32 %r1, %r1, %r2; setp.lt.u32 %p0, %r1, 1000000; @%p0 bra L;
    st.global.u32 [%mine], %r1;)"),
                     {});
  EXPECT_EQ(bench.fault(), "");
  EXPECT_EQ(bench.output()[0], 1000000);
}

TEST(Reference, EndsAWaitOnTheClock) {
  UntimedBench bench(kernel_with("L: mov.u64 %d0, %clock64; setp.lt.u64 %p0, %d0, 2000000; @%p0 bra L;"), {});
  EXPECT_EQ(bench.fault(), "");
}

std::string string_variable(const std::string& name, const std::string& text) {
  std::string bytes;
  for (const char character : text) bytes += std::to_string(character) + ",";
  return fmt::format(".global .b8 {}[] = {{{}0}};", name, bytes);
}

// `stores` fills `arguments`; %d1 is the address of the string "abc".
std::string printed_by(const std::string& format, const std::string& stores, std::uint32_t threads = 1) {
  UntimedBench bench(
      kernel_with(".local .align 8 .b8 arguments[64]; cvta.global.u64 %d1, abc;" + stores +
                      "{ .param .b64 f; .param .b64 a; .param .b32 r; cvta.global.u64 %d0, format; "
                      "st.param.b64 [f], %d0;"
                      "cvta.local.u64 %d0, arguments; st.param.b64 [a], %d0; call (r), vprintf, (f, a); }",
                  ".extern .func (.param .b32 r) vprintf(.param .b64 f, .param .b64 a);" +
                      string_variable("format", format) + string_variable("abc", "abc")),
      {.threads = threads});
  bench.run();
  const std::string text = bench.printed();
  EXPECT_EQ(bench.printed(), "");
  return text;
}

TEST(DeviceServices, PrintfFormatsEachConversion) {
  EXPECT_EQ(
      printed_by(
          "%d %5.1f|%-4s|%llx %hhd%% %c %*u %s",
          "st.local.u32 [arguments], -7; st.local.f64 [arguments+8], 2.26; st.local.u64 [arguments+16], %d1;"
          "st.local.u64 [arguments+24], 0x123456789; st.local.v2.u32 [arguments+32], {255, 65};"
          "st.local.v2.u32 [arguments+40], {3, 9}; st.local.u64 [arguments+48], 0;"),
      "-7   2.3|abc |123456789 -1% A   9 (null)");
}

TEST(DeviceServices, PrintfKeepsTheOrderOfAWarpsLanes) {
  EXPECT_EQ(printed_by("%u,", "st.local.u32 [arguments], %t;", 12), "0,1,2,3,4,5,6,7,8,9,10,11,");
}

TEST(DeviceServices, PrintfShowsAConversionThatItDoesNotKnowAsText) {
  EXPECT_EQ(printed_by("%n %1$d %999999999d %", "st.local.v4.u32 [arguments], {1, 2, 3, 4};"),
            "%n %1$d %999999999d ");
}

const char* const kHeap =
    ".extern .func (.param .b64 p) malloc(.param .b64 n); .extern .func free(.param .b64 p);";
const std::string kMalloc =
    "{ .param .b64 n; .param .b64 p; st.param.b64 [n], %d1; call (p), malloc, (n); ld.param.b64 %d0, [p]; }";
const std::string kFree = "{ .param .b64 p; st.param.b64 [p], %d0; call free, (p); }";

TEST(DeviceServices, MallocGivesSeparateAlignedChunksUntilTheHeapIsFull) {
  UntimedBench bench(
      kernel_with("mov.b64 %d1, 100;" + kMalloc + "cvt.u32.u64 %r1, %d0; st.global.u32 [%mine], %r1;", kHeap),
      {.threads = 64, .words = 64, .heap_bytes = 50 * 112});
  bench.run();
  std::multiset<std::uint32_t> pointers;
  for (const std::uint32_t pointer : bench.output()) pointers.insert(pointer);
  EXPECT_EQ(pointers.erase(0), 14);
  std::uint32_t end = 0;
  for (const std::uint32_t pointer : pointers) {
    EXPECT_TRUE(pointer % 16 == 0 && pointer >= end) << pointer;
    end = pointer + 100;
  }
}

TEST(DeviceServices, FreedMemoryIsUsedAgainUnderBothWaysOfDiverging) {
  for (const bool independent : {true, false}) {
    UntimedBench bench(
        kernel_with("cvt.u64.u32 %d1, %t; mov.u32 %r1, 0; L:" + kMalloc + "st.u32 [%d0], %t;" + kFree +
                        "add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 200; @%p0 bra L;",
                    kHeap),
        {.threads = 64, .heap_bytes = 4096, .compile = {.independent_scheduling = independent}});
    EXPECT_EQ(bench.fault(), "");
  }
}

TEST(DeviceServices, FreeingTwiceIsAFault) {
  UntimedBench bench(kernel_with("mov.b64 %d1, 8;" + kMalloc + kFree + "\n" + kFree, kHeap), {});
  EXPECT_THAT(bench.fault(), testing::ContainsRegex("k.ptx:11:.* error: free is given 0x.*already free"));
}

TEST(DeviceServices, AFailedAssertionShowsItsTextAndPlace) {
  UntimedBench bench(
      kernel_with(
          "setp.ne.u32 %p0, %t, 5; @%p0 ret; { .param .b64 c; .param .b64 f; .param .b32 l; .param .b64 n; "
          ".param .b64 s; cvta.global.u64 %d0, text; st.param.b64 [c], %d0; cvta.global.u64 %d0, file;"
          "st.param.b64 [f], %d0; st.param.b32 [l], 42; cvta.global.u64 %d0, name; st.param.b64 [n], %d0;"
          "st.param.b64 [s], 1; call __assertfail, (c, f, l, n, s); }",
          ".extern .func __assertfail(.param .b64 c, .param .b64 f, .param .b32 l, .param .b64 n, .param "
          ".b64 s);" +
              string_variable("text", "i != 5") + string_variable("file", "k.cu") +
              string_variable("name", "void k()")),
      {});
  const std::string message = bench.fault();
  EXPECT_THAT(message,
              HasSubstr("error: assertion `i != 5` failed\n  in kernel k, block (0,0,0), thread (5,0,0)"));
  EXPECT_THAT(message, HasSubstr("k.cu:42, in void k()"));
}

}  // namespace
}  // namespace heddle::test
