#include <fmt/core.h>
#include <gmock/gmock.h>
#include <tuple>

#include "isa/support/thread_team.h"
#include "testbench/tests/unit/reference/untimed_bench.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;

constexpr std::uint32_t kBlocks = 2000, kThreads = 64;

// All that the caller of a run can see.
struct Outcome {
  std::vector<std::uint32_t> output;
  std::string printed, fault;
  std::vector<std::pair<std::uint64_t, ReferenceCounts>> slices, reports;
  std::vector<std::uint64_t> stray_reads;
  ReferenceCounts counts;
  std::uint64_t shared_blocks = 0;
};

using Change = std::function<void(UntimedBench&)>;

// %i is the thread's index in the grid.
Outcome run_on(unsigned threads, const std::string& body, const std::string& declarations,
               const Change& change) {
  UntimedBench bench(kernel_with(".reg .b32 %i; mov.u32 %i, %r0;" + body, declarations),
                     {.blocks = kBlocks, .threads = kThreads, .words = kBlocks * kThreads});
  ThreadTeam team(threads);
  Outcome outcome;
  bench.options.team = &team;
  bench.options.always_speculate = true;
  bench.options.progress = [&](std::uint64_t blocks, const ReferenceCounts& counts) {
    outcome.reports.emplace_back(blocks, counts);
  };
  if (change) change(bench);
  if (bench.launch.stray_read)
    bench.launch.stray_read = [&](const Fault& fault) { outcome.stray_reads.push_back(fault.address); };
  ReferenceRun run(bench.launch, bench.memory, bench.options);
  try {
    while (!run.finished()) {
      run.advance();
      outcome.slices.emplace_back(run.finished_blocks(), run.counts());
      if (run.repeats()) throw run.endless_loop();
    }
  } catch (const KernelError& error) {
    outcome.fault = error.what();
  }
  outcome.output = bench.output();
  outcome.printed = bench.printed();
  outcome.counts = run.counts();
  outcome.shared_blocks = run.shared_blocks();
  return outcome;
}

// Expects the same of 1, 2 and 5 threads, and returns the last.
Outcome same_on_any_threads(const std::string& body, const std::string& declarations = "",
                            const Change& change = nullptr) {
  const Outcome one = run_on(1, body, declarations, change);
  Outcome many;
  for (const unsigned threads : {2, 5}) {
    SCOPED_TRACE(fmt::format("{} threads", threads));
    many = run_on(threads, body, declarations, change);
    EXPECT_TRUE(many.output == one.output);
    EXPECT_TRUE(std::tie(many.counts, many.slices, many.reports) ==
                std::tie(one.counts, one.slices, one.reports));
    EXPECT_EQ(many.printed, one.printed);
    EXPECT_EQ(many.fault, one.fault);
    EXPECT_EQ(many.stray_reads, one.stray_reads);
  }
  return many;
}

// About 3 * `times` instructions, which leave a sum in %r7.
std::string busy(const std::string& times) {
  return "mov.u32 %r6, 0; mov.u32 %r7, %i; BUSY: .pragma \"nounroll\"; mad.lo.u32 %r7, %r7, 3, %r6;"
         "add.u32 %r6, %r6, 1; setp.lt.u32 %p3, %r6, " +
         times + "; @%p3 bra BUSY;";
}

TEST(Speculation, SharesBlocksThatWaitForTheirOwnBulkCopies) {
  const Outcome outcome = same_on_any_threads(
      "setp.eq.u32 %p0, %t, 32; @%p0 mbarrier.init.shared.b64 [bar], 1; bar.sync 0;"
      "mad.wide.u32 %d0, %b, 256, %in; mad.wide.u32 %d1, %b, 256, %out;"
      "@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [bar], 256;"
      "@%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [box], [%d0], 256, [bar];"
      "AGAIN: mbarrier.try_wait.parity.shared.b64 %p1, [bar], 0; @!%p1 bra AGAIN;"
      "@%p0 cp.async.bulk.global.shared::cta.bulk_group [%d1], [box], 256;",
      ".shared .align 8 .b64 bar;");
  EXPECT_EQ(outcome.output.back(), kBlocks * kThreads - 1);
  EXPECT_GT(outcome.shared_blocks, 0);
}

TEST(Speculation, SharesBlocksThatUpdateABufferInPlace) {
  const Outcome outcome = same_on_any_threads(busy("10") + R"(
    ld.global.u32 %r1, [%mine]; add.u32 %r1, %r1, %i; st.global.u32 [%mine], %r1; bar.sync 0;
    xor.b64 %d0, %mine, 132; ld.global.u32 %r2, [%d0]; bar.sync 0;
    and.b32 %r7, %r7, 0x100000; add.u32 %r2, %r2, %r7; st.global.u32 [%mine], %r2;)");
  EXPECT_EQ(outcome.output.back() & 0xfffff, (kBlocks * kThreads - 1) ^ 33);
  EXPECT_GT(outcome.shared_blocks, kBlocks / 2);
}

TEST(Speculation, EndsSlicesAndReportsAtTheSameBlocksThoughTheirSizesVary) {
  const Outcome outcome = same_on_any_threads("mul.lo.u32 %r1, %b, %b; rem.u32 %r1, %r1, 331;" + busy("%r1") +
                                              "st.global.u32 [%mine], %r7;");
  EXPECT_GE(outcome.reports.size(), 2);
  EXPECT_GT(outcome.shared_blocks, kBlocks / 2);
}

TEST(Speculation, MovesEveryWidthToAndFromLinesThatBlocksShare) {
  for (const auto& [bytes, type, value] : {std::tuple{1, "s8", "%r1"},
                                           {2, "u16", "%r1"},
                                           {8, "v2.u32", "{%r1, %r2}"},
                                           {16, "v4.u32", "{%r1, %r2, %r3, %r4}"}}) {
    // Seven lanes of each block have a place, and one of them reads the other buffer.
    const Outcome outcome = same_on_any_threads(busy("10") + fmt::format(R"(
      setp.ge.u32 %p0, %t, 7; @%p0 ret;
      mad.lo.u32 %r0, %b, 7, %t; mad.wide.u32 %d0, %r0, {0}, %out; mad.wide.u32 %d1, %r0, {0}, %in;
      mov.u32 %r1, %r7; add.u32 %r2, %i, 1; add.u32 %r3, %i, 2; add.u32 %r4, %i, 3; st.global.{1} [%d0], {2};
      setp.eq.u32 %p0, %t, 0; selp.b64 %d1, %d1, %d0, %p0; ld.global.{1} {2}, [%d1];
      shr.u32 %r1, %r1, 5; st.global.{1} [%d0], {2};)",
                                                                         bytes, type, value));
    EXPECT_GT(outcome.shared_blocks, kBlocks / 2) << type;
  }
}

TEST(Speculation, LetsTheLastWriterWinAndAddsFloatsInOrder) {
  const Outcome outcome = same_on_any_threads(busy("10") + R"(
    st.global.u32 [%in], %i; cvt.rn.f32.u32 %r1, %r7; and.b32 %r0, %i, 7; mad.wide.u32 %d0, %r0, 4, %out;
    red.global.add.f32 [%d0], %r1; red.global.add.u32 [%out+64], 1;)");
  EXPECT_EQ(outcome.output[16], kBlocks * kThreads);
  EXPECT_GT(outcome.shared_blocks, kBlocks / 2);
  const Outcome last = same_on_any_threads(busy("10") + "st.global.u32 [%out], %b;");
  EXPECT_EQ(last.output[0], kBlocks - 1);
  EXPECT_GT(last.shared_blocks, kBlocks / 2);
}

TEST(Speculation, GivesRacesTheResultOfOneThread) {
  for (const char* race :
       {// With the block before, with the block after, and on one word.
        "setp.eq.u32 %p0, %b, 0; @%p0 ret; ld.global.u32 %r1, [%mine+-256]; add.u32 %r1, %r1, %r7;",
        "setp.eq.u32 %p0, %b, 1999; @%p0 ret; ld.global.u32 %r1, [%mine+256]; add.u32 %r1, %r1, %r7;",
        "ld.global.u32 %r1, [%in]; add.u32 %r1, %r1, 1; st.global.u32 [%in], %r1;",
        "atom.global.add.u32 %r1, [%in], %t;",
        "red.global.add.u32 [%in], 1; ld.volatile.global.u32 %r1, [%in];",
        // The buffer is only read until late in the launch.
        "ld.global.u32 %r1, [%in]; setp.eq.u32 %p0, %b, 1500; @%p0 st.global.u32 [%in], 77;",
        "cp.async.ca.shared.global [%slot], [%out], 4; cp.async.wait_all; ld.shared.u32 %r1, [%slot];"
        "add.u32 %r1, %r1, 1; st.global.u32 [%out], %r1;"}) {
    SCOPED_TRACE(race);
    const Outcome outcome = same_on_any_threads(
        busy("10") + race + "setp.eq.u32 %p0, %r7, 12345; @%p0 ret; st.global.u32 [%mine], %r1;");
    EXPECT_EQ(outcome.fault, "");
    EXPECT_NE(outcome.output[1900 * kThreads], 0);
  }
}

TEST(Speculation, ShowsNoBlockWhatAnEarlierOneLeftOnTheChip) {
  const Outcome outcome = same_on_any_threads(busy("10") + R"(
    .local .align 4 .b8 own[256]; mov.u64 %d0, own; and.b32 %r0, %b, 63; mad.wide.u32 %d0, %r0, 4, %d0;
    ld.local.u32 %r1, [%d0]; st.local.u32 [%d0], %r7;
    ld.volatile.shared.u32 %r2, [%slot]; st.shared.u32 [%slot], %r7;
    and.b32 %r0, %b, 1; setp.eq.u32 %p0, %r0, 0; @%p0 ld.global.u32 %r3, [%in+4];
    mov.u32 %r4, %smid; mov.u32 %r5, %warpid; mad.lo.u32 %r4, %r4, 64, %r5; add.u32 %r1, %r1, %r2;
    mad.lo.u32 %r1, %r4, 256, %r1; setp.eq.u32 %p0, %t, 1; @%p0 mov.u32 %r1, %r3; st.global.u32 [%mine], %r1;)");
  EXPECT_EQ(outcome.output[1999 * kThreads], 0);
  EXPECT_GT(outcome.shared_blocks, kBlocks / 2);
}

TEST(Speculation, ReportsTheFirstOfManyFaultsAndKeepsOnlyWhatCameBefore) {
  const Outcome outcome = same_on_any_threads(busy("10") + R"(
    or.b32 %r7, %r7, 1; st.global.u32 [%mine], %r7; setp.eq.u32 %p0, %b, 1501; @%p0 trap;
    setp.ge.u32 %p0, %b, 1500; @%p0 st.global.u32 [%mine+2], 1;)");
  EXPECT_THAT(outcome.fault, HasSubstr("block (1500,0,0)"));
  EXPECT_NE(outcome.output[1500 * kThreads], 0);
  EXPECT_EQ(outcome.output[1501 * kThreads], 0);
  EXPECT_GT(outcome.shared_blocks, 0);
}

TEST(Speculation, ForgetsAFaultThatOnlyAStaleValueCaused) {
  const Outcome outcome = same_on_any_threads(busy("10") + R"(
    ld.global.u32 %r1, [%in]; bar.sync 0; setp.ne.u32 %p0, %r1, %b; @%p0 trap;
    add.u32 %r1, %r1, 1; st.global.u32 [%in], %r1; st.global.u32 [%mine], %r7;)");
  EXPECT_EQ(outcome.fault, "");
}

TEST(Speculation, StopsAtTheCycleLimitAndAtEndlessLoopsAsOneThreadDoes) {
  const std::string slow = "setp.ge.u32 %p0, %b, 1500; selp.u32 %r1, 100, 10, %p0;" + busy("%r1");
  const Outcome limited = same_on_any_threads(slow + "st.global.u32 [%mine], %r7;", "",
                                              [](UntimedBench& bench) { bench.options.max_cycles = 200; });
  EXPECT_THAT(limited.fault, HasSubstr("limit of 200 cycles"));
  EXPECT_GT(limited.shared_blocks, 0);

  const Outcome endless = same_on_any_threads(busy("10") + R"(
    st.global.u32 [%mine], %r7; setp.lt.u32 %p0, %b, 1999; @%p0 ret;
    WAIT: ld.volatile.global.u32 %r1, [%in]; setp.eq.u32 %p0, %r1, 0; @%p0 bra WAIT;)");
  EXPECT_THAT(endless.fault, HasSubstr("block (1999,0,0)"));
  EXPECT_GT(endless.shared_blocks, 0);
}

TEST(Speculation, LetsABlockWaitForALaterOne) {
  const Outcome outcome = same_on_any_threads(busy("10") + R"(
    setp.ne.u32 %p0, %b, 1200; @%p0 bra DONE;
    WAIT: ld.volatile.global.u32 %r1, [%mine+1024]; setp.eq.u32 %p0, %r1, 0; @%p0 bra WAIT;
    DONE: mov.u32 %r1, %smid; shl.b32 %r7, %r7, 8; add.u32 %r1, %r1, %r7; add.u32 %r1, %r1, 1;
    st.volatile.global.u32 [%mine], %r1;)");
  EXPECT_EQ(outcome.fault, "");
  EXPECT_GT(outcome.shared_blocks, 0);
}

TEST(Speculation, PrintsAllocatesAndReportsStrayReadsInOrder) {
  const Outcome outcome = same_on_any_threads(
      busy("10") + R"(
    st.global.u32 [%mine], %r7; rem.u32 %r0, %i, 32000; setp.ne.u32 %p0, %r0, 31999; @%p0 ret;
    .local .align 8 .b8 values[8]; st.local.u32 [values], %b; cvta.local.u64 %d1, values; cvta.global.u64 %d0, text;
    { .param .b64 p0; .param .b64 p1; .param .b32 r; st.param.b64 [p0], %d0; st.param.b64 [p1], %d1;
      call (r), vprintf, (p0, p1); }
    { .param .b64 p0; .param .b64 r; st.param.b64 [p0], 16; call (r), malloc, (p0); ld.param.b32 %r1, [r]; }
    mad.wide.u32 %d0, %b, 1, %in; ld.global.u8 %r2, [%d0+512000]; add.u32 %r1, %r1, %r2; st.global.u32 [%mine], %r1;)",
      ".extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);"
      ".extern .func (.param .b64 r) malloc(.param .b64 a); .global .b8 text[4] = {37, 100, 32, 0};",
      [](UntimedBench& bench) { bench.launch.stray_read = [](const Fault&) {}; });
  EXPECT_EQ(outcome.printed, "499 999 1499 1999 ");
  EXPECT_EQ(outcome.stray_reads.size(), 4);
  EXPECT_GT(outcome.shared_blocks, 0);
}

TEST(Speculation, LeavesClocksAndTheHostsMemoryToOneThread) {
  EXPECT_EQ(same_on_any_threads(busy("10") + "mov.u32 %r1, %clock; xor.b32 %r1, %r1, %r7;"
                                             "st.global.u32 [%mine], %r1;")
                .shared_blocks,
            0);
  std::uint32_t word = 5;
  const auto map = [&](UntimedBench& bench) {
    const std::uint64_t address =
        bench.memory.map_host("host", std::as_writable_bytes(std::span(&word, 1))).address;
    bench.memory.write(bench.in, std::as_bytes(std::span(&address, 1)));
  };
  const Outcome outcome = same_on_any_threads(
      busy("10") +
          "ld.global.u64 %d0, [%in]; ld.global.u32 %r1, [%d0]; setp.ne.u32 %p0, %r7, 12345;"
          "@%p0 st.global.u32 [%mine], %r1;",
      "", map);
  EXPECT_EQ(outcome.output.back(), 5);
  EXPECT_EQ(outcome.shared_blocks, 0);
}

TEST(Speculation, StartsNoThreadForASmallLaunch) {
  UntimedBench bench(kernel_with("st.global.u32 [%mine], %b;"), {.blocks = 16});
  ThreadTeam team(4);
  bench.options.team = &team;
  bench.run();
  EXPECT_EQ(bench.output().back(), 15);
  EXPECT_EQ(ThreadTeam::running_workers(), 0);
}

}  // namespace
}  // namespace heddle::test
