// Reset of the blocks that only Heddle's own initiators reach: the page walker and the remote bridge.

#include <gmock/gmock.h>

#include "systemc/memory/memory_system.h"
#include "testbench/tests/unit/memory/memory_bench.h"
#include "testbench/tests/unit/memory/requester.h"

namespace heddle::test {
namespace {

struct SlowLink : PageTable {
  PageMapping translate(std::uint64_t /*address*/, bool /*write*/) override { return {.remote = true}; }
  sc_core::sc_time book_remote(std::uint64_t /*address*/, unsigned /*bytes*/, bool /*write*/) override {
    return sc_core::sc_time_stamp() + sc_core::sc_time(200, sc_core::SC_NS);
  }
  void read_remote(std::uint64_t /*address*/, std::span<std::byte> /*bytes*/) override {}
  void write_remote(std::uint64_t /*address*/, std::span<const std::byte> /*bytes*/) override {}
};

// With `ported`, the L2 and the DRAM are behind their transactors.
MemorySystemOptions reset_options(PageTable& link, bool ported) {
  if (!ported) return {.page_table = &link};
  return {.page_table = &link,
          .make_l2 = [](const char* name, ClockGroup& clock,
                        unsigned index) { return make_l2_model(name, clock, small_memory().l2, index); },
          .make_dram = [](const char* name, ClockGroup& clock,
                          unsigned index) { return make_dram_model(name, clock, small_memory(), index); }};
}

struct ChipReset : testing::TestWithParam<bool>, Bench, CountingCells {
  ChipReset() { requester.socket.bind(system.socket(0)); }

  // Translations, remote reads and local reads in turn. Returns the cycles of the responses, from the start.
  std::vector<Cycle> run_traffic(Cycle cycles) {
    const Cycle start = domain.now();
    requester.responses.clear();
    for (std::uint64_t index = 0; index < 30; ++index) {
      const BusOp op = index % 3 == 0 ? BusOp::kTranslate : BusOp::kRead;
      requester.offer(start + 2 + index, op, base + index % 4 * 65536 + index * kLineBytes).remote =
          index % 3 == 1;
    }
    run(cycles);
    for (Cycle& cycle : requester.responses) cycle -= start;
    return requester.responses;
  }
  void reset() {
    system.reset();
    requester.reset();
  }

  SlowLink link;
  MemorySystem system{"memory", small_memory(), 1, cells, reset_options(link, GetParam())};
  Requester requester{"requester", clock};
};

INSTANTIATE_TEST_SUITE_P(WithPortsOrNot, ChipReset, testing::Bool());

TEST_P(ChipReset, DropsWhatIsInFlightInAnyCycleAndThenRepeatsTheFirstRun) {
  const std::vector<Cycle> fresh = run_traffic(1000);
  ASSERT_EQ(fresh.size(), 30);
  EXPECT_NE(run_traffic(1000), fresh);  // the TLB and the L2 are warm
  for (Cycle cycles = 1; cycles < 260; cycles += 7) {
    reset();
    run_traffic(cycles);
    reset();
    ASSERT_EQ(run_traffic(1000), fresh) << "after a reset in cycle " << cycles;
    ASSERT_EQ(requester.outstanding(), 0);
  }
}

}  // namespace
}  // namespace heddle::test
