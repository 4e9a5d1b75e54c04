// A user's memory behind the L2, and under a real kernel.

#include <heddle/memory_system.h>
#include <heddle/sm_module.h>

#include "testbench/tests/unit/axi/axi_bench.h"
#include "testbench/tests/unit/memory/plain_initiator.h"
#include "testbench/tests/unit/memory/protocol_checker.h"
#include "testbench/tests/unit/support/files.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using tlm::TLM_READ_COMMAND;
using tlm::TLM_WRITE_COMMAND;

// It has 32 lines, so most accesses evict one.
const std::vector<std::string> kTinyL2 = {"memory.l2.slices=4",      "memory.l2.bytes=4096",
                                          "memory.l2.ways=2",        "memory.l2.miss_latency=0",
                                          "memory.l2.far_latency=0", "memory.l2.latency=1"};

class L2ModuleTest : public testing::TestWithParam<unsigned> {
 protected:
  static constexpr unsigned kSpan = 16384;

  L2ModuleTest() {
    initiator.socket.bind(l2.sockets[0]);
    l2.rst_ni.bind(reset_n);
    for (auto& socket : l2.memory_sockets) {
      socket.bind(protocols.emplace_back().target);
      protocols.back().initiator.bind(memories.emplace_back(sc_core::sc_gen_unique_name("memory")).socket);
      memories.back().longest_ns = 300;
    }
    sc_core::sc_start(nanoseconds(1));
  }
  ~L2ModuleTest() override {
    for (const ProtocolChecker& protocol : protocols) EXPECT_THAT(protocol.breaches, IsEmpty());
  }

  PlainAccess& send(tlm::tlm_command command, std::uint64_t address, ByteVector bytes) {
    initiator.send(accesses.emplace_back(command, address, std::move(bytes)));
    return accesses.back();
  }
  // Write-backs may still be on their way afterwards.
  void await_answers() {
    for (unsigned turn = 0; answered < accesses.size(); ++turn) {
      ASSERT_LT(turn, 100'000);
      accesses[answered].answers == 1 ? void(++answered) : sc_core::sc_start(nanoseconds(5));
      l2.rethrow_failure();
    }
  }
  // Sends many accesses at once, and checks them against `model`.
  void check_random_accesses(unsigned count) {
    std::vector<std::pair<const PlainAccess*, ByteVector>> expected;
    for (unsigned turn = 0; turn < count; ++turn) {
      const unsigned length = 1 + random() % 200, address = random() % (kSpan - length);
      const tlm::tlm_command command = random() % 2 == 0 ? TLM_READ_COMMAND : TLM_WRITE_COMMAND;
      const PlainAccess& access = send(command, address, random_bytes(random, length));
      if (access.is_write()) std::ranges::copy(access.data, &model[address]);
      expected.emplace_back(&access, ByteVector(&model[address], &model[address] + length));
    }
    await_answers();
    for (const auto& [access, data] : expected) ASSERT_EQ(access->data, data);
  }
  void check_memories() {
    for (unsigned address = 0; address < kSpan; ++address)
      ASSERT_EQ(memories[l2.memory_socket_of(address)].cells[address], model[address]) << address;
  }

  std::mt19937 random{5};
  ByteVector model = ByteVector(kSpan);
  std::deque<PlainAccess> accesses;
  std::size_t answered = 0;
  sc_core::sc_signal<bool> reset_n{"reset_n", true};
  PlainInitiator initiator;
  L2Module l2{"l2", 1, GetParam(), "h100", kTinyL2};
  std::deque<ProtocolChecker> protocols;
  std::deque<ShufflingMemory> memories;
};

INSTANTIATE_TEST_SUITE_P(MemoryPorts, L2ModuleTest, testing::Values(1, 3), testing::PrintToStringParamName());

TEST_P(L2ModuleTest, StaysRightBeforeMemoriesThatReorder) {
  check_random_accesses(3000);
  sc_core::sc_start(nanoseconds(100'000));
  l2.write_back();
  check_memories();
  for (const ProtocolChecker& protocol : protocols) {
    EXPECT_GT(protocol.requests, 500);
    EXPECT_EQ(protocol.unfinished(), 0);
  }
}

TEST_P(L2ModuleTest, DebugTransportOvertakesWhatIsInFlight) {
  for (unsigned round = 0; round < 100 && !HasFatalFailure(); ++round) {
    check_random_accesses(20);
    const unsigned address = random() % (kSpan / 2);
    PlainAccess access(round % 3 == 0 ? TLM_READ_COMMAND : TLM_WRITE_COMMAND, address,
                       random_bytes(random, kSpan / 2));
    if (access.is_write()) std::ranges::copy(access.data, &model[address]);
    ASSERT_EQ(initiator.socket->transport_dbg(access), kSpan / 2);
    ASSERT_TRUE(std::equal(access.data.begin(), access.data.end(), &model[address])) << round;
  }
  sc_core::sc_start(nanoseconds(100'000));
  l2.write_back();
  check_memories();
}

TEST_P(L2ModuleTest, DropsTheAnswersToRequestsFromBeforeAReset) {
  for (unsigned line = 0; line < 40; ++line) send(TLM_READ_COMMAND, kSpan + line * 128, ByteVector(128));
  for (ShufflingMemory& memory : memories) std::fill_n(&memory.cells[kSpan], 40 * 128, 0xee);
  while (protocols[0].unfinished() < 2) sc_core::sc_start(nanoseconds(1));
  initiator.send_no_more();
  reset_n = false;
  sc_core::sc_start(nanoseconds(1));
  reset_n = true;
  ASSERT_GT(protocols[0].unfinished(), 0);
  answered = accesses.size();
  check_random_accesses(200);
}

TEST_P(L2ModuleTest, AnErrorFromTheMemoryStopsTheRun) {
  send(TLM_READ_COMMAND, kMemoryBytes, ByteVector(4));
  sc_core::sc_start();
  EXPECT_THAT([&] { l2.rethrow_failure(); },
              testing::ThrowsMessage<std::exception>(
                  HasSubstr("answered a read of 64 bytes at 0x400000 with TLM_ADDRESS_ERROR_RESPONSE")));
}

TEST_P(L2ModuleTest, DebugTransportEndsWhereTheMemoryDoes) {
  for (const tlm::tlm_command command : {TLM_READ_COMMAND, TLM_WRITE_COMMAND}) {
    PlainAccess access(command, kMemoryBytes - 200, ByteVector(300));
    EXPECT_EQ(initiator.socket->transport_dbg(access), 200);
  }
}

// A tiled matrix product, as nvcc compiled it, with every instruction and datum in the Verilog memory.
class AxiKernelTest : public testing::TestWithParam<bool> {};

INSTANTIATE_TEST_SUITE_P(, AxiKernelTest, testing::Bool(),
                         [](const auto& info) { return info.param ? "BehindTheL2" : "BehindTheSm"; });

TEST_P(AxiKernelTest, MultipliesMatricesInTheVerilogMemory) {
  constexpr int kSide = 48, kCount = kSide * kSide;
  constexpr Address kA = 0x1000, kB = 0x4000, kC = 0x7000;
  AxiBench<> bench;
  VerilogMemory memory(bench);
  TlmToAxi<> bridge("bridge", {.stalls = {.percent = 10}});
  bench.attach(bridge);
  bridge.debug_transport = debug_transport_to(memory.array);
  SmModule sm("sm", SmWindows{.own = {0x100000, kMemoryBytes - 0x100000}, .shared = {{kA, 0x10000}}});
  std::optional<L2Module> l2;
  if (GetParam()) {
    sm.socket.bind(l2.emplace("l2", 1, 1, "h100", kTinyL2).sockets[0]);
    l2->memory_sockets[0].bind(bridge.socket);
  } else {
    sm.socket.bind(bridge.socket);
  }

  std::mt19937 random(1);
  std::vector<float> a(kCount), b(kCount), c(kCount), expected(kCount);
  for (int index = 0; index < kCount; ++index) a[index] = random() % 32, b[index] = random() % 32;
  for (int index = 0; index < kCount; ++index) {
    for (int k = 0; k < kSide; ++k)
      expected[index] += a[index / kSide * kSide + k] * b[k * kSide + index % kSide];
  }
  std::memcpy(&memory.cells[kA], a.data(), sizeof(float) * kCount);
  std::memcpy(&memory.cells[kB], b.data(), sizeof(float) * kCount);

  bench.reset();
  const ModuleId module =
      sm.load_file(source_path("testbench/data/silicon/kernels/sgemm_tiled/sgemm_tiled.ptx"));
  sm.launch(sm.function(module, "sgemm_tiled"), {.grid = {3, 3}, .block = {16, 16}},
            {kSide, kSide, kA, kB, kC});
  bench.run_until([&] {
    sm.rethrow_failure();
    if (l2) l2->rethrow_failure();
    return sm.launches().size() == 1;
  });
  // Most of the result crosses the bus, and the tiny L2 keeps the rest.
  EXPECT_GE(bench.checker.finished_reads(), 2 * sizeof(float) * kCount / 128);
  EXPECT_GE(bench.checker.finished_writes(), sizeof(float) * kCount / 128 / 2);
  if (l2) l2->write_back();
  std::memcpy(c.data(), &memory.cells[kC], sizeof(float) * kCount);
  EXPECT_EQ(c, expected);
}

TEST(L2ModuleAloneTest, RefusesMoreMemoryPortsThanSlices) {
  EXPECT_THAT([] { L2Module("l2", 1, 81); }, testing::ThrowsMessage<std::exception>(HasSubstr(
                                                 "l2: an L2 of 80 slices has 1 to 80 memory ports, not 81")));
}

}  // namespace
}  // namespace heddle::test
