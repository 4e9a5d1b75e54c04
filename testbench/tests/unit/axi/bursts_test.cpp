// Every kind of burst, from the pins of a manager: into the Verilog memory, and through AxiToTlm.

#include <deque>
#include <map>

#include "testbench/tests/unit/axi/axi_bench.h"

namespace heddle::test {
namespace {

constexpr unsigned kBusBytes = 32;

// The address of each beat. It steps, where the product calculates.
std::vector<std::uint64_t> beat_addresses(const AxiCycle::Request& request) {
  const std::uint64_t size = 1U << request.size, window = size * (request.len + 1);
  std::vector<std::uint64_t> addresses = {request.addr};
  for (std::uint64_t address = request.addr; addresses.size() <= request.len; addresses.push_back(address)) {
    if (request.burst == AxiBurst::kFixed) continue;
    address = (address | (size - 1)) + 1;
    if (request.burst == AxiBurst::kWrap && address % window == 0) address -= window;
  }
  return addresses;
}

// Offers what is in its queues, with random gaps and in no order between the channels.
class PinManager : public sc_core::sc_module {
 public:
  explicit PinManager(AxiBench<>& bench, const sc_core::sc_module_name& name = "manager") : sc_module(name) {
    axi_.bind(bench.signals);
    SC_HAS_PROCESS(PinManager);
    SC_METHOD(tick);
    sensitive << bench.clock.posedge_event();
  }

  std::deque<AxiCycle::Request> aw, ar;
  std::deque<AxiCycle::WriteData> w;
  std::vector<AxiCycle::WriteResponse> b;
  std::vector<AxiCycle::ReadData> r;

 private:
  void tick() {
    axi_.sample(pins_);
    if (pins_.b.transfers()) b.push_back(pins_.b);
    if (pins_.r.transfers()) r.push_back(pins_.r);
    offer(pins_.aw, aw), offer(pins_.w, w), offer(pins_.ar, ar);
    pins_.b.ready = random_() % 4 == 0;
    pins_.r.ready = random_() % 4 != 0;
    axi_.drive(pins_);
  }
  void offer(auto& channel, auto& queue) {
    if (channel.ready) channel.valid = false;
    if (channel.valid || queue.empty() || random_() % 3 == 0) return;
    channel.offer(queue.front());
    queue.pop_front();
  }

  AxiManagerPorts<> axi_{"axi"};
  AxiCycle pins_;
  std::mt19937 random_{3};
};

class AxiBurstsTest : public testing::TestWithParam<bool> {
 protected:
  AxiBurstsTest() {
    if (GetParam()) {
      cells = verilog.emplace(bench).cells;
    } else {
      bench.attach(bridge.emplace("bridge", AxiToTlmOptions{.interleave_reads = true, .stalls = {30}}));
      bridge->socket.bind(memory.emplace().socket);
      cells = memory->cells;
    }
    bench.reset();
  }
  ~AxiBurstsTest() override { sc_core::sc_report_handler::set_actions(kAxiReport, sc_core::SC_UNSPECIFIED); }

  // In the page of its ID, since AXI4 orders nothing between IDs.
  AxiCycle::Request random_request() {
    AxiCycle::Request request{.id = static_cast<std::uint32_t>(random() % 4),
                              .size = static_cast<std::uint8_t>(random() % 6),
                              .burst = static_cast<AxiBurst>(random() % 3)};
    const unsigned size = 1U << request.size;
    const bool wraps = request.burst == AxiBurst::kWrap,
               is_long = request.burst == AxiBurst::kIncr && size < 16;
    request.len = wraps ? (2 << random() % 4) - 1 : is_long && random() % 16 == 0 ? 255 : random() % 16;
    request.addr = request.id * 4096 + (random() % 600 & (wraps ? ~(size - 1) : ~0U));
    return request;
  }
  void write_whole_beats(const AxiCycle::Request& request) {
    manager.aw.push_back(request);
    for (unsigned beat = 0; beat <= request.len; ++beat) {
      AxiCycle::WriteData& data = manager.w.emplace_back(AxiCycle::WriteData{.last = beat == request.len});
      data.data.fill(0xee);
      for (unsigned lane = 0; lane < kBusBytes; ++lane) data.set_strobe(lane);
    }
  }

  std::mt19937 random{11};
  AxiBench<> bench;
  PinManager manager{bench};
  std::optional<VerilogMemory> verilog;
  std::optional<AxiToTlm<>> bridge;
  std::optional<ShufflingMemory> memory;
  std::span<unsigned char> cells;
};

INSTANTIATE_TEST_SUITE_P(, AxiBurstsTest, testing::Bool(),
                         [](const auto& info) { return info.param ? "Verilog" : "AxiToTlm"; });

TEST_P(AxiBurstsTest, RandomWritesLandWhereTheirStrobesSay) {
  ByteVector model(4 * 4096);
  for (unsigned turn = 0; turn < 400; ++turn) {
    const AxiCycle::Request request = manager.aw.emplace_back(random_request());
    const bool sparse = random() % 2 == 0;
    for (const std::uint64_t address : beat_addresses(request)) {
      AxiCycle::WriteData& beat = manager.w.emplace_back();
      std::ranges::copy(random_bytes(random, kBusBytes), beat.data.begin());
      for (std::uint64_t at = address; at <= (address | ((1U << request.size) - 1)); ++at) {
        if (sparse && random() % 2 == 0) continue;
        beat.set_strobe(at % kBusBytes);
        model[at] = beat.data[at % kBusBytes];
      }
    }
    manager.w.back().last = true;
    if (turn % 20 != 19) continue;
    bench.run_until([&] { return manager.b.size() == turn + 1; });
    ASSERT_TRUE(std::ranges::equal(model, cells.first(model.size()))) << turn;
  }
  for (const AxiCycle::WriteResponse& response : manager.b) ASSERT_EQ(response.resp, AxiResponse::kOkay);
}

TEST_P(AxiBurstsTest, RandomReadsReturnTheirLanesInTheOrderOfEachId) {
  std::ranges::copy(random_bytes(random, 4 * 4096), cells.begin());
  std::map<std::uint32_t, std::deque<std::pair<std::uint64_t, unsigned>>> expected;  // address and size
  std::size_t beats = 0;
  for (unsigned turn = 0; turn < 400; ++turn) {
    const AxiCycle::Request request = manager.ar.emplace_back(random_request());
    for (const std::uint64_t address : beat_addresses(request))
      expected[request.id].emplace_back(address, 1U << request.size);
    beats += request.len + 1;
  }
  bench.run_until([&] { return manager.r.size() == beats; });
  for (const AxiCycle::ReadData& beat : manager.r) {
    const auto [address, size] = expected[beat.id].front();
    expected[beat.id].pop_front();
    ASSERT_EQ(beat.resp, AxiResponse::kOkay);
    for (std::uint64_t at = address; at <= (address | (size - 1)); ++at)
      ASSERT_EQ(beat.data[at % kBusBytes], cells[at]) << at;
  }
}

TEST_P(AxiBurstsTest, AForbiddenBurstGetsSlvErrAndWritesNothing) {
  sc_core::sc_report_handler::set_actions(kAxiReport, sc_core::SC_DO_NOTHING);
  const AxiCycle::Request forbidden[] = {{.size = 5, .burst = AxiBurst::kReserved},
                                         {.size = 6},
                                         {.addr = 4064, .len = 1, .size = 5},
                                         {.len = 16, .size = 5, .burst = AxiBurst::kFixed},
                                         {.len = 2, .size = 5, .burst = AxiBurst::kWrap},
                                         {.addr = 4, .len = 1, .size = 5, .burst = AxiBurst::kWrap}};
  for (const AxiCycle::Request& request : forbidden) {
    manager.b.clear(), manager.r.clear();
    manager.ar.push_back(request);
    write_whole_beats(request);
    bench.run_until([&] { return manager.b.size() == 1 && manager.r.size() == request.len + 1U; });
    EXPECT_EQ(manager.b[0].resp, AxiResponse::kSlvErr);
    for (const AxiCycle::ReadData& beat : manager.r) EXPECT_EQ(beat.resp, AxiResponse::kSlvErr);
  }
  EXPECT_EQ(std::ranges::count(cells.first(8192), 0), 8192);
}

TEST_P(AxiBurstsTest, AMissingWlastGetsSlvErrAndTheNextBurstDoesNot) {
  sc_core::sc_report_handler::set_actions(kAxiReport, sc_core::SC_DO_NOTHING);
  write_whole_beats({.len = 1, .size = 5});
  manager.w.back().last = false;
  write_whole_beats({.len = 1, .size = 5});
  bench.run_until([&] { return manager.b.size() == 2; });
  EXPECT_EQ(manager.b[0].resp, AxiResponse::kSlvErr);
  EXPECT_EQ(manager.b[1].resp, AxiResponse::kOkay);
}

TEST(AxiToTlmTest, MakesAPayloadOfEachRunOfAddresses) {
  AxiBench<> bench;
  PinManager manager(bench);
  AxiToTlm<> bridge("bridge");
  ShufflingMemory memory;
  bench.attach(bridge);
  bridge.socket.bind(memory.socket);
  bench.reset();
  manager.ar = {{.addr = 0x103, .len = 3, .size = 2},
                {.addr = 0x218, .len = 3, .size = 3, .burst = AxiBurst::kWrap},
                {.addr = 0x304, .len = 1, .size = 2, .burst = AxiBurst::kFixed}};
  bench.run_until([&] { return manager.r.size() == 10; });
  using testing::Pair;
  EXPECT_THAT(memory.accesses, testing::ElementsAre(Pair(0x103, 13), Pair(0x218, 8), Pair(0x200, 24),
                                                    Pair(0x304, 4), Pair(0x304, 4)));
}

}  // namespace
}  // namespace heddle::test
