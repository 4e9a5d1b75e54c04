#pragma once

// Four SMs' caches with a crossbar, an L2 and DRAM channels, and a checker on every outer socket.

#include <gmock/gmock.h>

#include "systemc/kernel/timekeeper.h"
#include "systemc/memory/address_map.h"
#include "systemc/memory/memory_system.h"
#include "testbench/tests/unit/memory/memory_bench.h"
#include "testbench/tests/unit/memory/plain_memory.h"
#include "testbench/tests/unit/memory/protocol_checker.h"

namespace heddle::test {

struct ChipOptions {
  MemoryConfig config = small_memory();
  ClockOptions clocks;
  PageTable* page_table = nullptr;
  std::optional<PlainMemory::Style> plain_dram;
  PortedBlockMaker<L2Ports> make_l2;
  PortedBlockMaker<DramPorts> make_dram;
  // Puts the parts on islands. There are then no checkers, since those go by SystemC's time.
  std::optional<Timekeeper::Options> islands;
};

struct MemoryChip : CountingCells {
  static constexpr unsigned kSms = 4;  // the even ones are in partition 0
  // Seven hops of a cycle, the two ways through the crossbar, the L2 and the L1.
  static constexpr Cycle kL2Hit = 7 + 3 + 10 + 20 + 5;
  static constexpr Cycle kFar = 40;
  // To the channel and back, tRCD, CL, two bursts, and the L2's miss latency.
  static constexpr Cycle kDram = 2 + 12 + 10 + 4 + 30;

  explicit MemoryChip(const ChipOptions& options = {})
      : config(options.config),
        domain("clock", sc_core::sc_time(1, sc_core::SC_NS), options.clocks),
        timekeeper(options.islands ? std::make_unique<Timekeeper>("timekeeper", *options.islands) : nullptr),
        system("memory", config, kSms, cells,
               {.clocks = options.clocks,
                .timekeeper = timekeeper.get(),
                .sm_clocks = make_sm_clocks(options.clocks),
                .page_table = options.page_table,
                .bind_dram =
                    [&](unsigned /*index*/, auto& slice, auto* channel) {
                      if (channel == nullptr)
                        channel = &plain.emplace_back(cells, *options.plain_dram, 15).socket;
                      join(slice, *channel);
                    },
                .own_dram = !options.plain_dram,
                .make_l2 = options.make_l2,
                .make_dram = options.make_dram}) {
    for (unsigned index = 0; index < kSms; ++index) {
      SmUnderTest& sm = sms.emplace_back(timekeeper ? sm_clocks[index] : domain, config);
      join(sm.memory.socket, system.socket(index));
    }
  }
  ~MemoryChip() {
    for (const ProtocolChecker& checker : checkers) EXPECT_THAT(checker.breaches, testing::IsEmpty());
  }

  std::vector<ClockDomain*> make_sm_clocks(ClockOptions options) {
    std::vector<ClockDomain*> clocks;
    while (timekeeper && clocks.size() < kSms) {
      clocks.push_back(&sm_clocks.emplace_back(sc_core::sc_gen_unique_name("sm_clock"), domain.period(),
                                               options, &timekeeper->add_island(IslandKind::kSm)));
    }
    return clocks;
  }
  void join(tlm::tlm_initiator_socket<>& from, tlm::tlm_target_socket<>& to) {
    timekeeper ? from.bind(to) : checkers.emplace_back().insert(from, to);
  }

  void run(Cycle cycles) {
    sc_core::sc_start(domain.time_of(domain.now() + cycles) + domain.period() / 2 - sc_core::sc_time_stamp());
    if (timekeeper) timekeeper->catch_up();
    for (ClockDomain& clock : sm_clocks) {
      clock.rethrow_failure();
      clock.catch_up();
    }
    domain.rethrow_failure();
    system.rethrow_failure();
    domain.catch_up();
  }
  Answer read(unsigned sm, std::uint64_t line, std::uint8_t sectors = 1) {
    return ask(*this, sms[sm].lsu, load(line, sectors, CachePolicy::kBypassL1));
  }
  void write(unsigned sm, const LineRequest& request) {
    sms[sm].lsu.send(request);
    run(1000);
  }
  // Brings the first page into every TLB.
  void warm_tlbs() {
    for (unsigned sm = 0; sm < kSms; ++sm) read(sm, base + 60 * 1024);
    system.empty_caches();
    start = totals();
  }
  // The nth line from `base` whose home is `slice`.
  std::uint64_t line_of(unsigned slice, unsigned nth = 0) const {
    for (std::uint64_t line = base;; line += kLineBytes) {
      if (AddressMap(config.l2)(line).slice == slice && nth-- == 0) return line;
    }
  }
  Counters totals() const {
    Counters counters;
    domain.report(counters);
    for (const ClockDomain& clock : sm_clocks) clock.report(counters);
    system.report(counters);
    return counters;
  }
  std::uint64_t counter(std::string_view name) const { return totals().since(start)[name]; }

  MemoryConfig config;
  ClockDomain domain;
  std::unique_ptr<Timekeeper> timekeeper;
  std::deque<ClockDomain> sm_clocks;
  std::deque<ProtocolChecker> checkers;
  std::deque<PlainMemory> plain;
  MemorySystem system;
  std::deque<SmUnderTest> sms;
  Counters start;
};

// Pages of 4 KB. By their number modulo 4: remote, absent until cycle 500, read-only until written, and
// plain.
struct FakeDriver : PageTable {
  PageMapping translate(std::uint64_t address, bool write) override {
    const unsigned kind = address / 4096 % 4;
    write_faults += write && kind == 2;
    return {.retry_at = sc_core::sc_time(kind == 1 ? 500 : 0, sc_core::SC_NS),
            .page_bytes = 4096,
            .remote = kind == 0,
            .read_only = kind == 2};
  }
  sc_core::sc_time book_remote(std::uint64_t /*address*/, unsigned /*bytes*/, bool /*write*/) override {
    return sc_core::sc_time_stamp() + sc_core::sc_time(300, sc_core::SC_NS);
  }
  void read_remote(std::uint64_t address, std::span<std::byte> bytes) override {
    cells->read(address, bytes);
  }
  void write_remote(std::uint64_t address, std::span<const std::byte> bytes) override {
    cells->write(address, bytes);
  }

  GlobalMemory* cells = nullptr;
  unsigned write_faults = 0;
};

}  // namespace heddle::test
