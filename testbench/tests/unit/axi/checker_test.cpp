// Breaks each rule of the checker, cycle by cycle, and keeps it at its edge.

#include "testbench/tests/unit/axi/axi_bench.h"

namespace heddle::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class AxiCheckerTest : public testing::Test, public sc_core::sc_module {
 protected:
  static constexpr unsigned kWatchdog = 20;

  explicit AxiCheckerTest(const sc_core::sc_module_name& name = "test") : sc_module(name) {
    manager.bind(bench.signals);
    subordinate.bind(bench.signals);
    sc_core::sc_report_handler::set_actions(kAxiReport, sc_core::SC_DO_NOTHING);
  }
  ~AxiCheckerTest() override { sc_core::sc_report_handler::set_actions(kAxiReport, sc_core::SC_UNSPECIFIED); }
  void SetUp() override { bench.reset(); }

  // Holds `pins` for some edges.
  void step(unsigned cycles = 1) {
    manager.drive(pins), subordinate.drive(pins);
    bench.run(cycles);
  }
  template <class Payload>
  void transfer(AxiCycle::Channel<Payload>& channel, const Payload& payload) {
    channel.offer(payload);
    channel.ready = true;
    step();
    channel.valid = channel.ready = false;
  }
  void start_over() {
    pins = {};
    bench.reset_n = false;
    step();
    bench.reset();
  }

  // "CHANNEL rule" for each violation since the last call.
  std::vector<std::string> broken() {
    std::vector<std::string> rules;
    for (const auto& all = bench.checker.violations(); seen < all.size(); ++seen)
      rules.push_back(all[seen].channel + " " + all[seen].rule);
    return rules;
  }
  const std::string& message() const { return bench.checker.violations().at(seen - 1).message; }

  AxiBench<> bench{{.watchdog_cycles = kWatchdog}};
  AxiManagerPorts<> manager{"manager"};
  AxiSubordinatePorts<> subordinate{"subordinate"};
  AxiCycle pins;
  std::size_t seen = 0;
  const std::vector<std::pair<std::string, AxiCycle::Handshake*>> channels = {
      {"AW", &pins.aw}, {"W", &pins.w}, {"B", &pins.b}, {"AR", &pins.ar}, {"R", &pins.r}};

  // Leaves a write of one beat and a read of two waiting for their responses.
  void open_bursts() {
    transfer(pins.aw, {});
    transfer(pins.w, {.last = true});
    transfer(pins.ar, {.len = 1});
  }
};

TEST_F(AxiCheckerTest, ThrowsByDefaultAndNamesTheChannelTheRuleAndTheTime) {
  sc_core::sc_report_handler::set_actions(kAxiReport, sc_core::SC_UNSPECIFIED);
  EXPECT_THAT([&] { transfer(pins.ar, {.addr = 0xfe0, .id = 3, .len = 1, .size = 5}); },
              testing::ThrowsMessage<std::exception>(HasSubstr(
                  "test.bench.checker: channel AR breaks the rule '4kb-boundary' at 4500 ps: the INCR "
                  "burst of 2 beats of 32 bytes at 0xfe0 with ID 3 crosses a boundary of 4 KB")));
  EXPECT_EQ(bench.checker.violations().at(0).time, nanoseconds(4.5));
}

TEST_F(AxiCheckerTest, ValidMustWaitForReady) {
  for (const auto& [name, channel] : channels) {
    start_over();
    open_bursts();
    channel->valid = true;
    step(3);
    EXPECT_THAT(broken(), IsEmpty());
    channel->valid = false;
    step();
    EXPECT_THAT(broken(), ElementsAre(name + " valid-held"));
  }
}

TEST_F(AxiCheckerTest, EachSignalMustHoldWhileItWaits) {
  std::vector<std::tuple<std::string, std::string, AxiCycle::Handshake*, void*>> signals = {
      {"W", "DATA", &pins.w, &pins.w.data}, {"W", "STRB", &pins.w, &pins.w.strb},
      {"W", "LAST", &pins.w, &pins.w.last}, {"B", "ID", &pins.b, &pins.b.id},
      {"B", "RESP", &pins.b, &pins.b.resp}, {"R", "ID", &pins.r, &pins.r.id},
      {"R", "DATA", &pins.r, &pins.r.data}, {"R", "RESP", &pins.r, &pins.r.resp},
      {"R", "LAST", &pins.r, &pins.r.last}};
  for (const auto& [name, a] : {std::pair("AW", &pins.aw), std::pair("AR", &pins.ar)}) {
    const std::pair<const char*, void*> fields[] = {
        {"ID", &a->id},       {"ADDR", &a->addr},    {"LEN", &a->len},     {"SIZE", &a->size},
        {"BURST", &a->burst}, {"LOCK", &a->lock},    {"CACHE", &a->cache}, {"PROT", &a->prot},
        {"QOS", &a->qos},     {"REGION", &a->region}};
    for (const auto& [field, place] : fields) signals.emplace_back(name, field, a, place);
  }
  for (const auto& [name, field, channel, place] : signals) {
    start_over();
    open_bursts();
    pins.w.set_strobe(0);
    channel->valid = true;
    step();
    *static_cast<unsigned char*>(place) ^= 1;
    step();
    ASSERT_THAT(broken(), ElementsAre(name + " payload-stable")) << field;
    EXPECT_THAT(message(), HasSubstr(name + field + " changed"));
  }
}

TEST_F(AxiCheckerTest, LanesThatCarryNothingMayChange) {
  open_bursts();
  pins.w.valid = pins.r.valid = true;
  step();
  pins.w.data[0] = pins.r.data[1] = 1;
  step();
  EXPECT_THAT(broken(), IsEmpty());
}

TEST_F(AxiCheckerTest, ARequestMustBeLegal) {
  using enum AxiBurst;
  const std::pair<AxiCycle::Request, const char*> cases[] = {
      {{.burst = kReserved}, "burst-type"},
      {{.size = 6}, "size"},
      {{.size = 5}, nullptr},
      {{.len = 16, .burst = kFixed}, "fixed-length"},
      {{.addr = 4095, .len = 15, .burst = kFixed}, nullptr},
      {{.len = 0, .burst = kWrap}, "wrap-length"},
      {{.len = 2, .burst = kWrap}, "wrap-length"},
      {{.len = 31, .burst = kWrap}, "wrap-length"},
      {{.addr = 2, .len = 15, .size = 2, .burst = kWrap}, "wrap-alignment"},
      {{.addr = 4092, .len = 15, .size = 2, .burst = kWrap}, nullptr},
      {{.addr = 4095, .len = 1}, "4kb-boundary"},
      {{.addr = 4091, .len = 1, .size = 2}, nullptr},
      {{.cache = 0b0101}, "cache"},
      {{.cache = 0b1111}, nullptr},
      {{.len = 2, .lock = 1}, "exclusive"},
      {{.len = 31, .lock = 1}, "exclusive"},
      {{.len = 7, .size = 5, .lock = 1}, "exclusive"},
      {{.addr = 64, .len = 3, .size = 5, .lock = 1}, "exclusive"},
      {{.addr = 128, .len = 3, .size = 5, .lock = 1}, nullptr}};
  for (const auto& [request, rule] : cases) {
    start_over();
    transfer(pins.aw, request);
    transfer(pins.ar, request);
    if (rule == nullptr) {
      EXPECT_THAT(broken(), IsEmpty()) << message();
    } else {
      EXPECT_THAT(broken(), ElementsAre(std::string("AW ") + rule, std::string("AR ") + rule));
    }
  }
}

TEST_F(AxiCheckerTest, WlastMarksTheLastBeatEvenBeforeTheAddress) {
  transfer(pins.aw, {.len = 1});
  transfer(pins.w, {.last = true});
  EXPECT_THAT(broken(), ElementsAre("W wlast"));
  transfer(pins.w, {});
  transfer(pins.w, {.last = true});
  transfer(pins.w, {});
  EXPECT_EQ(bench.checker.outstanding(), 3);
  transfer(pins.aw, {.len = 1});
  EXPECT_THAT(broken(), IsEmpty());
  transfer(pins.aw, {});
  EXPECT_THAT(broken(), ElementsAre("W wlast"));
  EXPECT_THAT(message(), HasSubstr("WLAST is low in beat 1"));
}

TEST_F(AxiCheckerTest, RlastMarksTheLastBeatOfItsId) {
  transfer(pins.ar, {.id = 1, .len = 1});
  transfer(pins.ar, {.id = 2});
  transfer(pins.ar, {.id = 1});
  transfer(pins.ar, {.id = 3, .len = 1});
  transfer(pins.r, {{.id = 1}});
  transfer(pins.r, {{.id = 2}, {}, true});
  transfer(pins.r, {{.id = 1}, {}, true});
  EXPECT_THAT(broken(), IsEmpty());
  transfer(pins.r, {{.id = 1}});
  transfer(pins.r, {{.id = 3}, {}, true});
  EXPECT_THAT(broken(), ElementsAre("R rlast", "R rlast"));
}

TEST_F(AxiCheckerTest, StrobesStayWithinTheBeat) {
  // The beats have the lanes 5 to 7, and 8 to 11.
  for (const auto& [first, second, breaches] : {std::tuple(0xe0, 0x0f, 0), {0x10, 0, 1}, {0, 0x10, 1}}) {
    transfer(pins.aw, {.addr = 5, .len = 1, .size = 2});
    transfer(pins.w, {.strb = {static_cast<std::uint8_t>(first)}});
    transfer(pins.w, {.strb = {0, static_cast<std::uint8_t>(second)}, .last = true});
    EXPECT_EQ(broken(), std::vector<std::string>(breaches, "W strobes"));
  }
  EXPECT_THAT(message(), HasSubstr("WSTRB[12] is high"));
}

TEST_F(AxiCheckerTest, AResponseNeedsItsRequest) {
  open_bursts();
  transfer(pins.b, {.id = 1});
  transfer(pins.r, {{.id = 1}});
  EXPECT_THAT(broken(), ElementsAre("B no-request", "R no-request"));
  transfer(pins.b, {});
  EXPECT_THAT(broken(), IsEmpty());
  transfer(pins.b, {});
  EXPECT_THAT(broken(), ElementsAre("B no-request"));
}

TEST_F(AxiCheckerTest, AResponseMayNotComeInTheCycleOfItsRequest) {
  transfer(pins.aw, {});
  pins.b.valid = true;
  transfer(pins.w, {.last = true});
  EXPECT_THAT(broken(), ElementsAre("B early-response"));
  pins.r.valid = true;
  transfer(pins.ar, {});
  EXPECT_THAT(broken(), ElementsAre("R no-request"));
}

TEST_F(AxiCheckerTest, OnlyAnExclusiveAccessGetsExokay) {
  for (const std::uint8_t lock : {1, 0}) {
    EXPECT_THAT(broken(), IsEmpty());
    transfer(pins.aw, {.lock = lock});
    transfer(pins.w, {.last = true});
    transfer(pins.b, {.resp = AxiResponse::kExOkay});
    transfer(pins.ar, {.lock = lock});
    transfer(pins.r, {{.resp = AxiResponse::kExOkay}, {}, true});
  }
  EXPECT_THAT(broken(), ElementsAre("B exokay", "R exokay"));
}

TEST_F(AxiCheckerTest, ValidIsLowFromTheSecondEdgeOfAReset) {
  for (const auto& [name, channel] : channels) {
    start_over();
    bench.reset_n = false;
    channel->valid = true;
    step();
    EXPECT_THAT(broken(), IsEmpty());
    step();
    EXPECT_THAT(broken(), ElementsAre(name + " valid-in-reset"));
    channel->valid = false;
  }
  bench.reset_n = true;
  transfer(pins.ar, {});
  EXPECT_THAT(broken(), ElementsAre("AR valid-in-reset"));
}

TEST_F(AxiCheckerTest, AResetForgetsTheBursts) {
  open_bursts();
  start_over();
  transfer(pins.b, {});
  step(2 * kWatchdog);
  EXPECT_THAT(broken(), ElementsAre("B no-request"));
}

TEST_F(AxiCheckerTest, TheWatchdogFindsAReadyThatNeverRises) {
  for (const auto& [name, channel] : channels) {
    start_over();
    if (name == "B") transfer(pins.aw, {}), transfer(pins.w, {.last = true});
    if (name == "R") transfer(pins.ar, {.len = 1});
    channel->valid = true;
    step(kWatchdog - 1);
    EXPECT_THAT(broken(), IsEmpty());
    step(2 * kWatchdog);
    ASSERT_THAT(broken(), ElementsAre(name + " watchdog"));
    EXPECT_THAT(message(), HasSubstr("has waited 20 cycles for " + name + "READY"));
  }
}

TEST_F(AxiCheckerTest, TheWatchdogFindsABurstThatStops) {
  const std::pair<const char*, std::function<void()>> cases[] = {
      {"R watchdog", [&] { transfer(pins.ar, {}); }},
      {"R watchdog", [&] { transfer(pins.ar, {.len = 1}), step(10), transfer(pins.r, {}); }},
      {"B watchdog", [&] { transfer(pins.aw, {}), transfer(pins.w, {.last = true}); }},
      {"W watchdog", [&] { transfer(pins.aw, {}); }},
      {"AW watchdog", [&] { transfer(pins.w, {.last = true}); }}};
  for (const auto& [rule, start] : cases) {
    start_over();
    start();
    step(kWatchdog - 1);
    EXPECT_THAT(broken(), IsEmpty());
    step();
    EXPECT_THAT(broken(), ElementsAre(rule));
  }
}

TEST_F(AxiCheckerTest, TheWatchdogFindsOneLostBurstAmongOthers) {
  transfer(pins.ar, {.addr = 0x40, .id = 1});
  for (unsigned turn = 0; turn < kWatchdog / 2; ++turn)
    transfer(pins.ar, {}), transfer(pins.r, {{}, {}, true});
  ASSERT_THAT(broken(), ElementsAre("R watchdog"));
  EXPECT_THAT(message(), HasSubstr("at 0x40 with ID 1 has had no data in 20 cycles"));
}

}  // namespace
}  // namespace heddle::test
