// One DRAM channel at its socket. The timing table is that of small_memory().

#include <gmock/gmock.h>

#include "systemc/memory/dram_channel.h"
#include "testbench/tests/unit/memory/memory_bench.h"
#include "testbench/tests/unit/memory/protocol_checker.h"
#include "testbench/tests/unit/memory/requester.h"

namespace heddle::test {
namespace {

using testing::ElementsAre;

// Reads the commands off the channel's waveform signals.
struct CommandLog : ClockWatcher, SignalSink {
  void after_edge(ClockGroup& group, std::uint64_t /*ticked*/) override {
    cycle = group.now();
    ++ticks;
    group.blocks().front()->show(*this);
  }
  bool enter(std::string_view /*name*/, int /*index*/, bool /*idle*/) override { return ++depth != 0; }
  void leave() override { --depth; }
  void bits(std::string_view name, unsigned /*width*/, std::uint64_t value) override {
    if (depth == 0 && name == "valid") valid = value != 0;
  }
  void wide(std::string_view /*name*/, std::span<const std::byte> /*bytes*/) override {}
  void text(std::string_view name, std::string_view value) override {
    if (depth == 0 && name == "command" && valid)
      commands.push_back(std::string(value) + "@" + std::to_string(cycle));
  }

  Cycle cycle = 0;
  unsigned ticks = 0, depth = 0;
  bool valid = false;
  std::vector<std::string> commands;
};

struct Dram : testing::Test, Bench, CountingCells {
  void SetUp() override { config.l2.slices = config.l2.partitions = 1; }
  void TearDown() override { EXPECT_THAT(checker.breaches, testing::IsEmpty()); }

  void build() {
    channel.emplace("channel", channel_clock, config, cells);
    channel_clock.watch(&log);
    checker.insert(requester.socket, channel->socket());
  }
  // The address of a bank's nth row.
  std::uint64_t row(unsigned bank, unsigned nth = 0) const {
    std::uint64_t number = base / config.dram.row_bytes + std::uint64_t{nth} * config.dram.banks;
    while (Spread(config.dram.banks)(number).place != bank) ++number;
    return number * config.dram.row_bytes;
  }
  void read(Cycle cycle, std::uint64_t address, SectorMask sectors = 1) {
    requester.offer(cycle, BusOp::kRead, address, sectors);
  }
  void write(Cycle cycle, std::uint64_t address) { requester.offer(cycle, BusOp::kWrite, address); }
  std::uint64_t counter(std::string_view name) const {
    Counters counters;
    domain.report(counters);
    return counters[name];
  }

  MemoryConfig config = small_memory();
  ClockGroup channel_clock{domain};
  std::optional<DramChannel> channel;
  Requester requester{"requester", clock};
  ProtocolChecker checker;
  CommandLog log;
};

TEST_F(Dram, OpensARowThenHitsItThenClosesItForAnother) {
  build();
  read(100, row(0));
  read(200, row(0) + 128);
  read(300, row(0, 1));
  run(400);
  EXPECT_THAT(log.commands, ElementsAre("ACT@100", "RD@112", "RD@200", "PRE@300", "ACT@314", "RD@326"));
  EXPECT_EQ(requester.reads.at(0).cycle, 112 + 10 + 2);
  EXPECT_EQ(requester.reads.at(1).item, cell(row(0) + 128));
  EXPECT_EQ(counter("dram_row_misses"), 1);
  EXPECT_EQ(counter("dram_row_hits"), 1);
  EXPECT_EQ(counter("dram_row_conflicts"), 1);
  EXPECT_EQ(counter("dram_read_bytes"), 96);
}

TEST_F(Dram, ServesARowHitBeforeAnOlderConflictAndKeepsTheRowForTras) {
  build();
  read(100, row(0));
  read(101, row(0, 1));
  read(102, row(0) + 128);
  run(400);
  EXPECT_THAT(log.commands, ElementsAre("ACT@100", "RD@112", "RD@115", "PRE@130", "ACT@144", "RD@156"));
}

TEST_F(Dram, HoldsTheDataBusForEachBurstOfALine) {
  build();
  read(100, row(0), kAllSectors);
  read(101, row(1));
  run(400);
  EXPECT_THAT(log.commands, ElementsAre("ACT@100", "ACT@104", "RD@112", "RD@120"));
  EXPECT_EQ(requester.reads.at(0).cycle, 112 + 10 + 8);
}

TEST_F(Dram, SpacesActivatesWithinAGroupAndByTheFourActivateWindow) {
  config.dram.timing.rcd = 100;
  build();
  Cycle cycle = 100;
  for (unsigned bank : {0, 1, 2, 3, 4}) read(cycle++, row(bank));
  read(150, row(5));
  read(151, row(7));
  run(190);
  EXPECT_THAT(log.commands,
              ElementsAre("ACT@100", "ACT@104", "ACT@108", "ACT@112", "ACT@124", "ACT@150", "ACT@156"));
}

TEST_F(Dram, TurnsTheBusRoundBetweenReadsAndWrites) {
  build();
  read(100, row(0));
  write(101, row(0) + 128);
  read(123, row(0) + 128);
  run(400);
  // A write's data follows a read's after tRTW, and a read waits tWTR after a write's data.
  EXPECT_THAT(log.commands, ElementsAre("ACT@100", "RD@112", "WR@122", "RD@133"));
  EXPECT_EQ(requester.reads.at(1).item, 0xabababab);
}

TEST_F(Dram, LetsAWriteRecoverBeforeItsRowCloses) {
  config.dram.timing.ras = 1;
  build();
  write(100, row(0));
  write(101, row(0, 1));
  run(400);
  EXPECT_THAT(log.commands, ElementsAre("ACT@100", "WR@112", "PRE@126", "ACT@140", "WR@152"));
}

TEST_F(Dram, ClosesItsRowsForARefreshAndKeepsThemForTrfc) {
  config.dram.timing.refi = 1000;
  build();
  read(990, row(0));
  run(1500);
  // The row may close at 1020 (tRAS), is closed at 1034 (tRP) and refreshed by 1134.
  EXPECT_THAT(log.commands, ElementsAre("ACT@990", "REF@1000", "ACT@1134", "RD@1146"));
}

TEST_F(Dram, RefreshesSomeBanksWhileOthersWork) {
  config.dram.timing.refi = 2000;
  config.dram.refresh_banks = 4;
  build();
  read(1010, row(0));
  read(1011, row(4));
  run(1500);
  EXPECT_THAT(log.commands, ElementsAre("ACT@1011", "RD@1023", "ACT@1100", "RD@1112"));
}

TEST_F(Dram, SleepsThroughRefreshesAndStillFeelsThem) {
  config.dram.timing.refi = 1000;
  build();
  read(100, row(0));
  read(1'000'050, row(0));
  run(1'001'000);
  EXPECT_THAT(log.commands, ElementsAre("ACT@100", "RD@112", "ACT@1000100", "RD@1000112"));
  EXPECT_LT(log.ticks, 10);
}

TEST_F(Dram, ClosesARowThatGoesUnused) {
  config.dram.row_timeout = 50;
  build();
  read(100, row(0));
  read(160, row(0));
  read(215, row(0, 1));
  run(400);
  EXPECT_THAT(log.commands, ElementsAre("ACT@100", "RD@112", "RD@160", "ACT@224", "RD@236"));
}

TEST_F(Dram, HoldsBackRequestsWhileItsQueueIsFull) {
  config.dram.read_queue = 2;
  build();
  for (unsigned line = 0; line < 6; ++line) read(100, row(0) + 128 * line);
  run(110);
  EXPECT_EQ(checker.requests, 2);
  run(100);
  EXPECT_EQ(requester.reads.size(), 6);
}

TEST_F(Dram, IsWatchedByACheckerThatCanFail) {
  config.dram.read_queue = 1;
  build();
  run(1);
  TransactionPool pool;
  for (unsigned line = 0; line < 2; ++line) {
    Transaction& impatient = pool.take(BusOp::kRead, base, 1);
    impatient.describe();
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    sc_core::sc_time delay;
    requester.socket->nb_transport_fw(impatient, phase, delay);
  }
  EXPECT_THAT(std::exchange(checker.breaches, {}), ElementsAre(testing::HasSubstr("BEGIN_REQ before")));
}

}  // namespace
}  // namespace heddle::test
