// TLM-2.0 traffic through TlmToAxi: into the Verilog memory, and through AxiToTlm into a TLM memory.

#include <fmt/core.h>

#include "testbench/tests/unit/axi/axi_bench.h"
#include "testbench/tests/unit/memory/plain_initiator.h"
#include "testbench/tests/unit/memory/protocol_checker.h"

namespace heddle::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using tlm::TLM_READ_COMMAND;
using tlm::TLM_WRITE_COMMAND;

template <class Bench = AxiBench<>>
struct Managed : Bench {
  explicit Managed(const TlmToAxiOptions& options = {}) : bridge("bridge", options) {
    this->attach(bridge);
    protocol.takes_any_payload = true;
    initiator.socket.bind(protocol.target);
    protocol.initiator.bind(bridge.socket);
  }
  ~Managed() override { EXPECT_THAT(protocol.breaches, IsEmpty()); }

  PlainAccess& make(tlm::tlm_command command, std::uint64_t address, ByteVector bytes) {
    return accesses.emplace_back(command, address, std::move(bytes));
  }
  PlainAccess& send(tlm::tlm_command command, std::uint64_t address, ByteVector bytes) {
    initiator.send(make(command, address, std::move(bytes)));
    return accesses.back();
  }
  void drain() {
    this->run_until([this] {
      while (answered < accesses.size() && accesses[answered].answers == 1) ++answered;
      return answered == accesses.size() && protocol.unfinished() == 0;
    });
  }
  // Sends the last access that was made, and lists its bursts as "TYPE ADDRESS BEATSxSIZE".
  std::vector<std::string> bursts() {
    this->requests.clear();
    initiator.send(accesses.back());
    drain();
    std::vector<std::string> list;
    for (const AxiCycle::Request& request : this->requests) {
      list.push_back(fmt::format("{} {:#x} {}x{}", request.burst == AxiBurst::kFixed ? "FIXED" : "INCR",
                                 request.addr, request.len + 1, 1 << request.size));
    }
    return list;
  }

  // Sends accesses that often overlap, all at once. They must act as if each ran alone, in that order.
  void check_random_traffic(std::span<unsigned char> cells, unsigned count, unsigned longest) {
    constexpr unsigned kStart = 3072, kSpread = 2048;  // around a boundary of 4 KB
    std::mt19937 random(count);
    ByteVector model = random_bytes(random, kStart + kSpread + longest);
    std::ranges::copy(model, cells.begin());
    std::vector<ByteVector> expected;
    for (unsigned turn = 0; turn < count; ++turn) {
      const unsigned limit = random() % 16 == 0 ? longest : random() % 2 == 0 ? 8 : 100;
      const unsigned length = 1 + random() % limit, alignment = random() % 2 == 0 ? 1 : 32;
      const unsigned address = (kStart + random() % kSpread) / alignment * alignment;
      const tlm::tlm_command command = random() % 2 == 0 ? TLM_READ_COMMAND : TLM_WRITE_COMMAND;
      PlainAccess& access = send(command, address, random_bytes(random, length));
      const unsigned width = length <= 100 && random() % 8 == 0 ? 1 + random() % 8 : length;
      access.set_streaming_width(width);
      if (random() % 4 == 0) {
        ByteVector pattern(1 + random() % length);
        for (unsigned char& enable : pattern) enable = random() % 3 == 0 ? 0 : 0xff;
        access.enable_bytes(pattern);
      }
      access.ending = static_cast<PlainAccess::Ending>(random() % 3);
      access.request_delay = nanoseconds(random() % 4 * 0.5);
      access.response_delay = nanoseconds(random() % 4 * 0.5);
      access.sends_note = random() % 8 == 0;
      if (random() % 2 == 0) access.set_mm(&access);

      ByteVector& data = expected.emplace_back(access.data);
      for (unsigned index = 0; index < length; ++index) {
        if (!access.enables.empty() && access.enables[index % access.enables.size()] == 0) continue;
        unsigned char& cell = model[address + index % width];
        access.is_read() ? data[index] = cell : cell = data[index];
      }
    }
    this->reset();
    drain();
    for (unsigned turn = 0; turn < count; ++turn) {
      ASSERT_TRUE(accesses[turn].is_response_ok()) << turn;
      ASSERT_EQ(accesses[turn].data, expected[turn]) << turn;
      ASSERT_EQ(accesses[turn].times_freed, accesses[turn].has_mm() ? 1 : 0) << turn;
    }
    EXPECT_TRUE(std::ranges::equal(model, cells.first(model.size())));
    EXPECT_EQ(this->checker.outstanding(), 0);
    EXPECT_EQ(this->checker.finished_reads() + this->checker.finished_writes(), this->requests.size());
    EXPECT_GT(this->most_outstanding, 2);
  }

  std::deque<PlainAccess> accesses;
  std::size_t answered = 0;
  PlainInitiator initiator;
  ProtocolChecker protocol;
  TlmToAxi<Bench::kDataBits, Bench::kAddressBits, Bench::kIdBits> bridge;
};

template <class Bench = AxiBench<>>
struct RoundTrip : Managed<Bench> {
  explicit RoundTrip(const TlmToAxiOptions& there = {}, const AxiToTlmOptions& back = {})
      : Managed<Bench>(there), reverse("reverse", back) {
    this->attach(reverse);
    reverse.socket.bind(far_protocol.target);
    far_protocol.initiator.bind(memory.socket);
  }
  ~RoundTrip() override { EXPECT_THAT(far_protocol.breaches, IsEmpty()); }

  AxiToTlm<Bench::kDataBits, Bench::kAddressBits, Bench::kIdBits> reverse;
  ProtocolChecker far_protocol;
  ShufflingMemory memory;
};

class TlmToAxiTest : public testing::Test {
 protected:
  Managed<> bench;
  VerilogMemory memory{bench};
};

TEST_F(TlmToAxiTest, RandomTrafficReachesTheVerilogMemory) {
  bench.check_random_traffic(memory.cells, 1500, 5000);
}

TEST(TlmToAxiStalledTest, RandomNarrowTrafficReachesTheVerilogMemory) {
  Managed<> bench({.ids = 3, .max_burst_beats = 7, .max_beat_bytes = 8, .stalls = {.percent = 50}});
  VerilogMemory memory(bench);
  bench.check_random_traffic(memory.cells, 700, 1000);
  for (const AxiCycle::Request& request : bench.requests)
    ASSERT_TRUE(request.id < 3 && request.len < 7 && request.size <= 3);
}

template <class Bench>
void check_round_trip(unsigned percent, bool interleave, unsigned longest) {
  RoundTrip<Bench> bench({.stalls = {percent, 1}},
                         {.max_outstanding = 5, .interleave_reads = interleave, .stalls = {percent, 2}});
  bench.check_random_traffic(bench.memory.cells, 800, longest);
}

TEST(AxiRoundTripTest, At8Bits) { check_round_trip<AxiBench<8, 16, 1>>(0, false, 600); }
TEST(AxiRoundTripTest, At32Bits) { check_round_trip<AxiBench<32, 32, 2>>(40, true, 2000); }
TEST(AxiRoundTripTest, At64Bits) { check_round_trip<AxiBench<64, 40, 32>>(10, true, 5000); }
TEST(AxiRoundTripTest, At1024Bits) { check_round_trip<AxiBench<1024>>(60, false, 9000); }

TEST(AxiRoundTripTest, CutsAt256BeatsAndAt4KB) {
  RoundTrip<AxiBench<32, 32, 2>> bench;
  bench.reset();
  bench.make(TLM_WRITE_COMMAND, 0x901, ByteVector(0x802));
  EXPECT_THAT(bench.bursts(), ElementsAre("INCR 0x901 256x4", "INCR 0xd00 192x4", "INCR 0x1000 65x4"));
}

TEST(AxiRoundTripTest, RefusesAnAddressThatTheBusCannotCarry) {
  RoundTrip<AxiBench<8, 16, 1>> bench;
  bench.reset();
  const PlainAccess& inside = bench.send(TLM_READ_COMMAND, 0xfffe, ByteVector(2));
  const PlainAccess& across = bench.send(TLM_READ_COMMAND, 0xffff, ByteVector(2));
  const PlainAccess& outside = bench.send(TLM_READ_COMMAND, 0x10000, ByteVector(1));
  bench.drain();
  EXPECT_TRUE(inside.is_response_ok());
  EXPECT_EQ(across.get_response_status(), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(outside.get_response_status(), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(bench.requests.size(), 1);
}

TEST(AxiRoundTripTest, CarriesErrorsBothWays) {
  RoundTrip<> bench;
  bench.reset();
  bench.memory.status = tlm::TLM_COMMAND_ERROR_RESPONSE;
  for (const tlm::tlm_command command : {TLM_READ_COMMAND, TLM_WRITE_COMMAND}) {
    const PlainAccess& refused = bench.send(command, 0, {1, 2});
    const PlainAccess& outside = bench.send(command, kMemoryBytes, {1, 2});
    bench.drain();
    EXPECT_EQ(refused.get_response_status(), tlm::TLM_GENERIC_ERROR_RESPONSE);
    EXPECT_EQ(outside.get_response_status(), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_THAT(refused.data, ElementsAre(1, 2));
  }
}

TEST(AxiRoundTripTest, InterleavesReadsOnlyIfAsked) {
  const auto changes_of_id = [](bool interleave) {
    unsigned changes = 0;
    {
      RoundTrip<> bench({}, {.interleave_reads = interleave});
      bench.reset();
      for (unsigned page = 0; page < 3; ++page) bench.send(TLM_READ_COMMAND, page * 4096, ByteVector(4096));
      bench.drain();
      for (std::size_t beat = 1; beat < bench.read_ids.size(); ++beat)
        changes += bench.read_ids[beat] != bench.read_ids[beat - 1] ? 1 : 0;
    }
    sc_core::sc_get_curr_simcontext()->reset();
    return changes;
  };
  EXPECT_EQ(changes_of_id(false), 2);
  EXPECT_GT(changes_of_id(true), 200);
}

// A reset at any moment leaves no access unanswered, and what the far target still holds harms no later one.
TEST(AxiRoundTripTest, WorksAfterAResetAtAnyCycle) {
  RoundTrip<> bench({.stalls = {.percent = 20}});
  bench.memory.longest_ns = 100;
  bench.reset();
  unsigned failed = 0;
  for (unsigned char cycle = 0; cycle < 60; ++cycle) {
    const PlainAccess& early = bench.send(TLM_WRITE_COMMAND, 0, ByteVector(100, 0xee));
    bench.send(TLM_READ_COMMAND, 512, ByteVector(200));
    bench.run(cycle + 1);
    bench.reset();
    failed += early.is_response_error() ? 1 : 0;
    bench.send(TLM_WRITE_COMMAND, 0, ByteVector(100, cycle));
    const PlainAccess& read = bench.send(TLM_READ_COMMAND, 0, ByteVector(100));
    bench.drain();
    ASSERT_EQ(read.data, ByteVector(100, cycle));
  }
  EXPECT_GT(failed, 10);
}

TEST_F(TlmToAxiTest, ChoosesTheNarrowestBeatThatHoldsAnAccess) {
  bench.reset();
  const std::tuple<unsigned, unsigned, const char*> cases[] = {
      {0x47, 1, "INCR 0x47 1x1"},   {0x44, 4, "INCR 0x44 1x4"},   {0x41, 3, "INCR 0x41 1x4"},
      {0x43, 2, "INCR 0x43 1x8"},   {0x40, 32, "INCR 0x40 1x32"}, {0x5f, 2, "INCR 0x5f 2x32"},
      {0x80, 128, "INCR 0x80 4x32"}};
  for (const auto& [address, bytes, burst] : cases) {
    bench.make(TLM_READ_COMMAND, address, ByteVector(bytes));
    EXPECT_THAT(bench.bursts(), ElementsAre(burst));
  }
}

TEST_F(TlmToAxiTest, StreamsInFixedBursts) {
  bench.reset();
  bench.make(TLM_WRITE_COMMAND, 0x24, ByteVector(74)).set_streaming_width(4);
  EXPECT_THAT(bench.bursts(), ElementsAre("FIXED 0x24 16x4", "FIXED 0x24 2x4", "INCR 0x24 1x2"));
}

TEST_F(TlmToAxiTest, AReadAndAWriteTakeTheMemorysLatency) {
  bench.reset();
  const PlainAccess& read = bench.send(TLM_READ_COMMAND, 0, ByteVector(32));
  bench.drain();
  const PlainAccess& write = bench.send(TLM_WRITE_COMMAND, 0, ByteVector(32));
  bench.drain();
  // Half a cycle to the first edge, and one to the handshake. The memory takes data a cycle after its
  // address.
  EXPECT_EQ(read.answered_at - read.sent_at, nanoseconds(1.5 + kMemoryLatency));
  EXPECT_EQ(write.answered_at - write.sent_at, nanoseconds(2.5 + kMemoryLatency));
}

TEST_F(TlmToAxiTest, MovesABeatInEachCycleInEachDirection) {
  bench.reset();
  for (unsigned line = 0; line < 100; ++line) {
    bench.send(TLM_READ_COMMAND, line * 128, ByteVector(128));
    bench.send(TLM_WRITE_COMMAND, 0x10000 + line * 128, ByteVector(128));
  }
  bench.drain();
  EXPECT_EQ(bench.accesses.back().answered_at - bench.accesses.front().sent_at,
            nanoseconds(400 + 2.5 + kMemoryLatency));
}

TEST_F(TlmToAxiTest, ServesManyBlockingThreadsAtOnce) {
  for (unsigned char thread = 0; thread < 8; ++thread) {
    PlainAccess& write = bench.make(TLM_WRITE_COMMAND, thread * 50, ByteVector(50, thread + 1));
    PlainAccess& read = bench.make(TLM_READ_COMMAND, thread * 50, ByteVector(50));
    write.request_delay = nanoseconds(20);
    sc_core::sc_spawn([&] { bench.initiator.transport(write), bench.initiator.transport(read); });
  }
  bench.reset();
  bench.run(16);
  EXPECT_THAT(bench.requests, IsEmpty());
  bench.drain();
  for (unsigned thread = 0; thread < 8; ++thread)
    EXPECT_EQ(bench.accesses[2 * thread + 1].data, ByteVector(50, thread + 1));
  EXPECT_GT(bench.most_outstanding, 4);
}

TEST_F(TlmToAxiTest, OutlivesAThreadThatIsKilledInTheMiddle) {
  sc_core::sc_process_handle victim = sc_core::sc_spawn([&] {
    PlainAccess read(TLM_READ_COMMAND, 0, ByteVector(200'000));
    bench.initiator.transport(read);
  });
  sc_core::sc_spawn([&] { sc_core::wait(nanoseconds(30)), victim.kill(); });
  bench.reset();
  bench.run(40);
  const PlainAccess& write = bench.send(TLM_WRITE_COMMAND, 0, {9});
  bench.drain();
  EXPECT_TRUE(write.is_response_ok());
  EXPECT_EQ(memory.cells[0], 9);
}

TEST_F(TlmToAxiTest, AnswersBadPayloadsWithoutABurst) {
  bench.reset();
  const PlainAccess& ignored = bench.send(tlm::TLM_IGNORE_COMMAND, 0, {});
  const PlainAccess& empty = bench.send(TLM_READ_COMMAND, 0, {});
  const PlainAccess& wrapping = bench.send(TLM_READ_COMMAND, ~std::uint64_t{0}, {0, 0});
  PlainAccess& null = bench.send(TLM_WRITE_COMMAND, 0, {1});
  null.set_data_ptr(nullptr);
  PlainAccess& half_enabled = bench.send(TLM_WRITE_COMMAND, 0, {1});
  half_enabled.enable_bytes({0x0f});
  bench.drain();
  EXPECT_EQ(ignored.get_response_status(), tlm::TLM_OK_RESPONSE);
  EXPECT_EQ(empty.get_response_status(), tlm::TLM_BURST_ERROR_RESPONSE);
  EXPECT_EQ(wrapping.get_response_status(), tlm::TLM_ADDRESS_ERROR_RESPONSE);
  EXPECT_EQ(null.get_response_status(), tlm::TLM_GENERIC_ERROR_RESPONSE);
  EXPECT_EQ(half_enabled.get_response_status(), tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE);
  EXPECT_THAT(bench.requests, IsEmpty());
}

TEST_F(TlmToAxiTest, AnAccessBeyondTheMemoryIsAnAddressError) {
  bench.reset();
  for (const std::uint64_t address : {std::uint64_t{kMemoryBytes - 1}, std::uint64_t{1} << 40}) {
    const PlainAccess& write = bench.send(TLM_WRITE_COMMAND, address, {1, 2});
    const PlainAccess& read = bench.send(TLM_READ_COMMAND, address, {7, 7});
    bench.drain();
    EXPECT_EQ(write.get_response_status(), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(read.get_response_status(), tlm::TLM_ADDRESS_ERROR_RESPONSE);
    EXPECT_EQ(read.data[1], 7);
  }
  EXPECT_THAT(memory.cells.first(2), ElementsAre(0, 0));
}

TEST_F(TlmToAxiTest, AResetFailsWhatIsInProgressAndHoldsWhatComesLater) {
  bench.reset();
  memory.cells[0x20000] = 5;
  const PlainAccess& write = bench.send(TLM_WRITE_COMMAND, 0, ByteVector(2000));
  const PlainAccess& read = bench.send(TLM_READ_COMMAND, 0x10000, ByteVector(300'000));
  bench.run(10);
  bench.reset_n = false;
  bench.run(1);
  EXPECT_EQ(write.get_response_status(), tlm::TLM_GENERIC_ERROR_RESPONSE);
  EXPECT_EQ(read.get_response_status(), tlm::TLM_GENERIC_ERROR_RESPONSE);
  const PlainAccess& held = bench.send(TLM_READ_COMMAND, 0x20000, {0});
  bench.run(50);
  EXPECT_EQ(held.answers, 0);
  bench.reset_n = true;
  bench.drain();
  EXPECT_THAT(held.data, ElementsAre(5));
}

TEST_F(TlmToAxiTest, DebugTransportUsesTheHook) {
  bench.reset();
  PlainAccess write(TLM_WRITE_COMMAND, kMemoryBytes - 3, {1, 2, 3, 4});
  EXPECT_EQ(bench.initiator.socket->transport_dbg(write), 0);
  bench.bridge.debug_transport = debug_transport_to(memory.array);
  EXPECT_EQ(bench.initiator.socket->transport_dbg(write), 3);
  const PlainAccess& read = bench.send(TLM_READ_COMMAND, kMemoryBytes - 3, ByteVector(3));
  bench.drain();
  EXPECT_THAT(read.data, ElementsAre(1, 2, 3));

  bench.bridge.debug_transport = debug_transport_to(memory.array, kMemoryBytes);
  EXPECT_EQ(bench.initiator.socket->transport_dbg(write), 0);
  PlainAccess moved(TLM_READ_COMMAND, 2 * kMemoryBytes - 1, {0});
  EXPECT_EQ(bench.initiator.socket->transport_dbg(moved), 1);
  EXPECT_THAT(moved.data, ElementsAre(3));
}

TEST(TlmToAxiAloneTest, ReportsAResponseThatItDidNotAskFor) {
  Managed<> bench;
  sc_core::sc_report_handler::set_actions(kAxiReport, sc_core::SC_CACHE_REPORT);
  bench.reset();
  const int before = sc_core::sc_report_handler::get_count(kAxiReport);
  bench.signals.bvalid = true;
  bench.run(1);
  sc_core::sc_report_handler::set_actions(kAxiReport, sc_core::SC_UNSPECIFIED);
  EXPECT_EQ(sc_core::sc_report_handler::get_count(kAxiReport) - before, 2);  // the other is the checker's
}

TEST(TlmToAxiAloneTest, RefusesBadOptions) {
  const std::pair<TlmToAxiOptions, const char*> cases[] = {
      {{.ids = 0}, "bridge: ids must be from 1 to 4096, not 0"},
      {{.max_outstanding = 0}, "max_outstanding must be from 1"},
      {{.max_burst_beats = 257}, "max_burst_beats must be from 1 to 256, not 257"},
      {{.max_beat_bytes = 0}, "max_beat_bytes must be a power of two, not 0"},
      {{.stalls = {.percent = 100}}, "stalls.percent must be from 0 to 99"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { TlmToAxi<>("bridge", bad.first); },
                testing::ThrowsMessage<std::exception>(HasSubstr(bad.second)));
  }
}

}  // namespace
}  // namespace heddle::test
