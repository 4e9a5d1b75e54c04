// Blocks with ports in the places of the L2's slices and the DRAM's channels: our own, and faulty ones.

#include <gmock/gmock.h>

#include "isa/machine/fault.h"
#include "isa/support/error.h"
#include "testbench/tests/unit/memory/random_traffic.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

enum class Ported : std::uint8_t { kL2, kDram, kBoth };
constexpr std::array kPortedNames = {"L2", "Dram", "Both"};

ChipOptions with_ports(Ported ported, ChipOptions options = {}) {
  const MemoryConfig config = options.config;
  if (ported != Ported::kDram) {
    options.make_l2 = [config](const char* name, ClockGroup& clock, unsigned index) {
      return make_l2_model(name, clock, config.l2, index);
    };
  }
  if (ported != Ported::kL2) {
    options.make_dram = [config](const char* name, ClockGroup& clock, unsigned index) {
      return make_dram_model(name, clock, config, index);
    };
  }
  return options;
}

std::uint32_t host_reads(MemoryChip& chip, std::uint64_t address) {
  std::uint32_t word = 0;
  chip.system.read(address, std::as_writable_bytes(std::span(&word, 1)));
  return word;
}

void host_writes(MemoryChip& chip, std::uint64_t address, std::uint32_t word) {
  chip.system.write(address, std::as_bytes(std::span(&word, 1)));
}

class PortedModels : public testing::TestWithParam<Ported> {};

INSTANTIATE_TEST_SUITE_P(Transactors, PortedModels,
                         testing::Values(Ported::kL2, Ported::kDram, Ported::kBoth),
                         [](const auto& info) { return kPortedNames[info.index]; });

TEST_P(PortedModels, AddNoCycleToAMissAHitOrAnAtomic) {
  MemoryChip chip(with_ports(GetParam()));
  chip.warm_tlbs();
  const std::uint64_t line = chip.line_of(0);
  EXPECT_EQ(chip.read(1, line), (Answer{chip.kL2Hit + chip.kDram + chip.kFar, chip.cell(line)}));
  EXPECT_EQ(chip.read(0, line, 0b0010), (Answer{chip.kL2Hit, chip.cell(line + 32)}));
  chip.write(0, store(line, 5, 8));
  EXPECT_EQ(ask(chip, chip.sms[1].lsu, atomic_add(line, 1)), (Answer{chip.kL2Hit + chip.kFar, 5}));
  EXPECT_EQ(chip.counter("dram_read_bytes"), 64);
  EXPECT_EQ(chip.counter("l2_read_hit_sectors"), 1);
}

TEST_P(PortedModels, LetTheHostSeeAndChangeWhatTheL2Holds) {
  MemoryChip chip(with_ports(GetParam()));
  chip.warm_tlbs();
  const std::uint64_t line = chip.line_of(0);
  chip.write(0, store(line, 77, 8));
  EXPECT_NE(chip.cell(line), 77);
  EXPECT_EQ(host_reads(chip, line), 77);
  host_writes(chip, line, 88);
  EXPECT_EQ(chip.read(0, line), (Answer{chip.kL2Hit, 88}));
  chip.write(0, store(line + 8, 99, 2));
  chip.system.discard(line + 8, 4);
  chip.system.empty_caches();
  EXPECT_EQ((std::array{chip.cell(line), chip.cell(line + 4), chip.cell(line + 8), chip.cell(line + 12)}),
            (std::array<std::uint32_t, 4>{88, 77, 77, 99}));
  EXPECT_EQ(chip.read(0, line).latency, chip.kL2Hit + chip.kDram);
}

TEST_P(PortedModels, TakeAHostWriteWhileAFillIsOnItsWay) {
  MemoryChip chip(with_ports(GetParam()));
  chip.warm_tlbs();
  for (Cycle delay = 1; delay < chip.kL2Hit + chip.kDram; ++delay) {
    const std::uint64_t line = chip.line_of(0, delay);
    chip.sms[0].lsu.send(load(line));
    chip.run(delay);
    host_writes(chip, line, 88);
    chip.run(200);
    EXPECT_EQ(chip.read(0, line).word, 88) << delay;
  }
}

// An L2 that caches nothing sends each store straight on, and the slow DRAM lets them queue up.
TEST_P(PortedModels, TakeAHostWriteWhileWriteBacksAreOnTheirWay) {
  ChipOptions options;
  options.config.l2.caches_global = false;
  options.config.dram.burst_cycles = 20;
  MemoryChip chip(with_ports(GetParam(), options));
  chip.warm_tlbs();
  for (unsigned round = 0; round < 12; ++round) {
    for (unsigned nth = 0; nth < 10; ++nth) chip.sms[0].lsu.send(store(chip.line_of(0, nth), round, 32));
    chip.run(60 + 7 * round);
    for (unsigned nth = round % 2; nth < 10; nth += 2) host_writes(chip, chip.line_of(0, nth), 88);
    chip.run(2000);
    for (unsigned nth = 0; nth < 10; ++nth) {
      EXPECT_EQ(host_reads(chip, chip.line_of(0, nth)), nth % 2 == round % 2 ? 88 : round);
      EXPECT_EQ(host_reads(chip, chip.line_of(0, nth) + 4), round);
    }
  }
}

TEST_P(PortedModels, KeepEveryByteAndTheSameCyclesHoweverTheyAreClocked) {
  for (unsigned seed = 0; seed < 5; ++seed) {
    SCOPED_TRACE(seed);
    ChipOptions options = with_ports(GetParam(), varied_chip(seed));
    const auto plain = run_traffic(options, is_paged(seed), seed);
    options.clocks = {.never_sleep = seed % 2 == 0, .reverse_order = seed % 2 == 1};
    EXPECT_TRUE(run_traffic(options, is_paged(seed), seed) == plain);
  }
}

// An L2 that answers each request at once with zeros, and then does `extra`.
class FaultyL2 final : public PortedBlock<L2Ports> {
 public:
  using Extra = std::function<void(L2Ports<Channels>&, const L2Request&, L2Reply&)>;
  FaultyL2(const sc_core::sc_module_name& name, ClockGroup& clock, Extra extra)
      : PortedBlock(name, clock), extra_(std::move(extra)) {}

 private:
  void tick() override {
    const L2Request* request = request_i[0].peek();
    if (request == nullptr || !extra_) return;
    extra_(*this, *request, reply_o[0].push() = {.id = request->id});
    request_i[0].pop();
  }

  Extra extra_;
};

ChipOptions with_faulty_l2(const FaultyL2::Extra& extra) {
  return {.make_l2 = [extra](const char* name, ClockGroup& clock, unsigned /*index*/) {
    return std::make_unique<FaultyL2>(name, clock, extra);
  }};
}

void expect_refusal(const ChipOptions& options, const LineRequest& request, const std::string& message) {
  {
    MemoryChip chip(options);
    LineRequest placed = request;
    placed.address = chip.line_of(0);
    EXPECT_THAT([&] { chip.write(0, placed); }, ThrowsMessage<MismatchError>(HasSubstr(message)));
    chip.system.write_back();  // the driver clears up like this
  }
  sc_core::sc_get_curr_simcontext()->reset();
}

TEST(FaultyL2s, GiveTheirWrongDataToTheSmAndAreCountedAtTheirPorts) {
  MemoryChip chip(with_faulty_l2([](auto&, auto&, L2Reply& reply) { reply.data[0] = 9, reply.hits = 1; }));
  EXPECT_EQ(chip.read(0, chip.line_of(0), 3).word, 9);
  EXPECT_EQ(chip.counter("l2_read_sectors"), 2);
  EXPECT_EQ(chip.counter("l2_read_hit_sectors"), 1);
}

TEST(FaultyL2s, AreToldWhichRuleTheyBreak) {
  const auto expect = [](const FaultyL2::Extra& extra, const char* message) {
    expect_refusal(with_faulty_l2(extra), load(0), message);
  };
  expect([](auto&, auto&, L2Reply& reply) { reply.id = 7; },
         "memory.l2.slice0: the design sends a reply on reply0_o with id 7, which no request in flight has");
  expect([](auto& ports, auto&, auto&) { ports.reply_o[1].push({}); }, "on reply1_o with id 0");
  expect([](auto& ports, auto&, auto&) { ports.snooped_o.push({}); }, "no snoop is in flight");
  const auto sends = [](unsigned port, DramRequest wrong) {
    return [=](auto& ports, const L2Request& request, auto&) {
      (ports.dram_o[port].push() = wrong).address += request.address;
    };
  };
  expect(sends(1, {.sectors = 1}), "on dram1_o: the line is at home in another channel");
  expect(sends(0, {.address = 4, .sectors = 1}), "address must be that of a line");
  expect(sends(0, {}), "it asks for no sector");
  expect(sends(0, {.write = true, .sectors = 1, .byte_enables = {0, 1}}), "bytes outside its sectors");
  expect(sends(0, {.address = kLineBytes, .write = true, .sectors = 1, .byte_enables = {1}}),
         "the slice cannot hold that line");
}

TEST(FaultyL2s, ThatTakeNoRequestHaveHung) {
  MemoryChip chip(with_faulty_l2({}));
  chip.sms[0].lsu.send(load(chip.line_of(0)));
  EXPECT_THAT(
      [&] { chip.run(30000); },
      ThrowsMessage<KernelError>(testing::ContainsRegex(
          "slice0: the design has hung .* not answered the read of line .* on request0_i with id 0")));
}

TEST(FaultyL2s, ThatIgnoreASnoopHaveHung) {
  MemoryChip chip(with_faulty_l2([](auto&, auto&, auto&) {}));
  chip.write(0, store(chip.line_of(0), 77));
  EXPECT_THAT([&] { host_reads(chip, chip.line_of(0)); },
              ThrowsMessage<KernelError>(HasSubstr("it has not answered the snoop 'clean' of line")));
  EXPECT_THROW(chip.system.rethrow_failure(), KernelError);
}

// Sends one write to the DRAM, which acknowledges it at once, and notes how long the reply takes.
class WritingL2 final : public PortedBlock<L2Ports> {
 public:
  WritingL2(const sc_core::sc_module_name& name, ClockGroup& clock, Cycle& latency)
      : PortedBlock(name, clock), latency_(latency) {}

 private:
  void tick() override {
    if (const L2Request* request = request_i[0].peek()) {
      dram_o[0].push({.address = request->address, .write = true, .sectors = 1});
      sent_at_ = now();
      request_i[0].pop();
    }
    if (dram_i[0].peek() == nullptr) return;
    latency_ = now() - sent_at_;
    dram_i[0].pop();
  }

  Cycle& latency_;
  Cycle sent_at_ = 0;
};

// What is sent at one edge is on the pins until the next, so the edge after that is the first for a reply.
TEST(L2Transactor, GivesNoReplyBeforeItsRequestHasLeftThePins) {
  Cycle latency = 0;
  MemoryChip chip({.make_l2 = [&](const char* name, ClockGroup& clock, unsigned /*index*/) {
    return std::make_unique<WritingL2>(name, clock, latency);
  }});
  chip.write(0, store(chip.line_of(0), 77));
  EXPECT_EQ(latency, 2);
}

// A DRAM channel that takes each request at once, and leaves the rest to `act`.
class FaultyDram final : public PortedBlock<DramPorts> {
 public:
  using Act = std::function<void(DramPorts<Channels>&, const DramRequest&)>;
  FaultyDram(const sc_core::sc_module_name& name, ClockGroup& clock, Act act)
      : PortedBlock(name, clock), act_(std::move(act)) {}

 private:
  void tick() override {
    if (request_i.peek() == nullptr) return;
    act_(*this, *request_i.peek());
    request_i.pop();
  }

  Act act_;
};

ChipOptions with_faulty_dram(const FaultyDram::Act& act) {
  ChipOptions options{.make_dram = [act](const char* name, ClockGroup& clock, unsigned /*index*/) {
    return std::make_unique<FaultyDram>(name, clock, act);
  }};
  options.config.l2.caches_global = false;
  return options;
}

TEST(FaultyDrams, AreToldWhichRuleTheyBreak) {
  const auto expect = [](const FaultyDram::Act& act, const char* message) {
    expect_refusal(with_faulty_dram(act), store(0, 77), message);
  };
  expect([](auto& ports, auto&) { ports.reply_o.push({.id = 7}); },
         "memory.dram.channel0: the design sends a reply on reply_o with id 7");
  expect([](auto& ports, auto& request) { ports.reply_o.push({request.id}); },
         "before its bytes have gone out on cell_write_o");
  expect([](auto& ports, auto& request) { ports.cell_write_o.send({request.address, {0xff}}); },
         "that no write in flight changes");
  expect([](auto& ports, auto& request) { ports.cell_read_o.send({request.address + 1}); },
         "on cell_read_o, which is not that of a line in this channel");
}

TEST(FaultyDrams, ThatNeverAnswerHaveHung) {
  MemoryChip chip(with_faulty_dram([](auto&, auto&) {}));
  chip.sms[0].lsu.send(load(chip.line_of(0)));
  EXPECT_THAT([&] { chip.run(30000); },
              ThrowsMessage<KernelError>(HasSubstr("channel0: the design has hung")));
}

TEST(FaultyDrams, ThatAnswerAllButOneRequestStarveIt) {
  MemoryChip chip(with_faulty_dram([](auto& ports, auto& request) {
    if (request.id != 0) ports.reply_o.push({request.id});
  }));
  const auto keep_asking = [&] {
    for (unsigned turn = 0; turn < 200; ++turn) {
      chip.sms[0].lsu.send(load(chip.line_of(0, turn != 0), 1, CachePolicy::kBypassL1));
      chip.run(10000);
    }
  };
  EXPECT_THAT(keep_asking, ThrowsMessage<KernelError>(HasSubstr("has starved a request")));
}

}  // namespace
}  // namespace heddle::test
