#include "systemc/trace/waveform.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <map>

#include "isa/support/error.h"
#include "systemc/host/io/names.h"
#include "systemc/kernel/block.h"
#include "systemc/trace/driven_signals.h"
#include "systemc/trace/json_text.h"
#include "systemc/trace/kernel_name.h"
#include "systemc/trace/recent_waves.h"
#include "systemc/trace/streamed_file.h"
#include "systemc/trace/vcd_mirror.h"
#include "testbench/tests/unit/support/files.h"

namespace heddle {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using History = std::map<std::uint64_t, std::string>;  // a signal's values, by the time at which each begins
using Waves = std::map<std::string, History>;

class MemoryWriter : public WaveWriter {
 public:
  explicit MemoryWriter(Waves& waves) : waves_(waves) {}
  void declare(const std::vector<WaveSignal>& signals) override { signals_ = signals; }
  void write(std::uint64_t time, std::span<const WaveChange> changes) override {
    EXPECT_GE(time, std::exchange(time_, time));
    for (const WaveChange& change : changes) {
      const WaveSignal& signal = signals_.at(change.signal);
      const bool number = signal.width != WaveSignal::kText && signal.width <= 64;
      waves_[join(signal.scope, ".") + "." + signal.name][time] =
          number ? std::to_string(change.bits) : std::string(change.bytes);
    }
  }
  void commit(bool /*partial*/) override {}

 private:
  Waves& waves_;
  std::vector<WaveSignal> signals_;
  std::uint64_t time_ = 0;
};

// Works in the cycles that it is given, and sleeps otherwise. Each piece of work keeps it busy for 4 cycles.
class Worker : public Block {
 public:
  Worker(const sc_core::sc_module_name& name, ClockGroup& clock, std::initializer_list<Cycle> cycles)
      : Block(name, clock) {
    for (const Cycle cycle : cycles) wake_at(cycle);
  }
  void show(SignalSink& sink) const override {
    sink.bits("valid", 1, ticks != 0 && last_ == now());
    sink.bits("ticks", 8, ticks);
    const bool busy = ticks != 0 && now() < last_ + 4;
    if (busy) sink.changes_at(last_ + 4);
    show_gated_clock(sink, "clk_i", ticks != 0 && (last_ + 1 == now() || earlier_ + 1 == now()));
    sink.enter("unit");
    sink.text("state", busy ? "busy" : "free");
    sink.wide("data", data_);
    sink.leave();
  }

  unsigned ticks = 0;

 private:
  void tick() override { earlier_ = ticks++ == 0 ? now() : last_, last_ = now(); }

  Cycle last_ = 0, earlier_ = 0;
  std::array<std::byte, 128> data_{};
};

struct Part : sc_core::sc_module {
  Part(const sc_core::sc_module_name& name, const char* child, ClockDomain& domain,
       std::initializer_list<Cycle> cycles)
      : sc_module(name), clock(domain), worker(child, clock, cycles) {}
  ClockGroup clock;
  Worker worker;
};

struct Chip : sc_core::sc_module {
  explicit Chip(const sc_core::sc_module_name& name) : sc_module(name) {}
  ClockDomain fast{"fast", sc_core::sc_time(100, sc_core::SC_PS)},
      slow{"slow", sc_core::sc_time(130, sc_core::SC_PS)};
  Part sm0{"sm0", "lanes", fast, {3, 20, 21}}, sm1{"sm1", "lanes", fast, {5}};
  Part dram{"dram", "channel0", slow, {7}}, l2{"l2", "slice0", slow, {2}};
};

class WaveformTest : public testing::Test {
 protected:
  // One launch, from cycle 0 to 30. Returns whether anything was recorded.
  bool record(const TraceSelection& selection) {
    TraceGate gate(selection);
    std::vector<std::unique_ptr<WaveWriter>> writers;
    writers.push_back(std::make_unique<MemoryWriter>(waves));
    Waveform waveform(gate, 100, std::move(writers));
    waveform.attach(chip);
    const LaunchStats stats{.kernel = "k", .timed = true, .end_cycle = 30};
    gate.launch_started(stats, {});
    sc_core::sc_start(chip.fast.time_of(30));
    chip.fast.rethrow_failure();
    gate.launch_finished(stats);
    return waveform.finish();
  }

  Chip chip{"chip"};
  Waves waves;
};

TEST_F(WaveformTest, ShowsTheEndOfAPulseAndOfABusyTimeWithoutTickingTheBlock) {
  record({});
  EXPECT_EQ(waves["gpu.sm0.lanes.valid"],
            (History{{0, "0"}, {300, "1"}, {400, "0"}, {2000, "1"}, {2200, "0"}}));
  EXPECT_EQ(waves["gpu.sm0.lanes.unit.state"],
            (History{{0, "free"}, {300, "busy"}, {700, "free"}, {2000, "busy"}, {2500, "free"}}));
  EXPECT_EQ(chip.sm0.worker.ticks, 3);
}

TEST_F(WaveformTest, PutsTwoClocksOnOneTimeBase) {
  record({});
  EXPECT_EQ(waves["gpu.dram.channel0.valid"], (History{{0, "0"}, {7 * 130, "1"}, {8 * 130, "0"}}));
  EXPECT_EQ(waves["gpu.cycle"].size(), 31);
  EXPECT_EQ(waves["gpu.cycle"][1700], "17");
  EXPECT_EQ(waves["gpu.clk"][1700] + waves["gpu.clk"][1750], "10");
}

TEST_F(WaveformTest, DrawsTheResetAndThenAnEdgeAtTheEndOfEachCycleThatAGatedClockRuns) {
  record({});
  EXPECT_EQ(waves["gpu.rst_ni"], (History{{0, "0"}, {50, "1"}}));
  EXPECT_EQ(waves["gpu.sm0.lanes.clk_i"], (History{{0, "0"},
                                                   {10, "1"},
                                                   {20, "0"},
                                                   {30, "1"},
                                                   {40, "0"},
                                                   {400, "1"},
                                                   {450, "0"},
                                                   {2100, "1"},
                                                   {2150, "0"},
                                                   {2200, "1"},
                                                   {2250, "0"}}));
}

TEST_F(WaveformTest, AWindowThatOpensLaterHasNoReset) {
  record({.cycles = {21, 22}});
  EXPECT_EQ(waves["gpu.rst_ni"], (History{{2100, "1"}}));
  EXPECT_EQ(waves["gpu.sm0.lanes.clk_i"], (History{{2100, "1"}, {2150, "0"}}));
}

TEST_F(WaveformTest, HoldsTheFirstSmAndTheDramByDefaultButNoWideData) {
  record({});
  EXPECT_FALSE(waves.contains("gpu.sm1.lanes.valid"));
  EXPECT_FALSE(waves.contains("gpu.l2.slice0.valid"));
  EXPECT_FALSE(waves.contains("gpu.sm0.lanes.unit.data"));
}

TEST_F(WaveformTest, SelectsSmsAndScopesInsideABlock) {
  record({.sms = {1}, .scopes = {"lanes.unit", "slice"}, .wide = true});
  std::vector<std::string> names;
  for (const auto& [name, history] : waves) names.push_back(name);
  EXPECT_THAT(names,
              ElementsAre("gpu.clk", "gpu.cycle", "gpu.kernel", "gpu.l2.slice0.clk_i", "gpu.l2.slice0.ticks",
                          "gpu.l2.slice0.unit.data", "gpu.l2.slice0.unit.state", "gpu.l2.slice0.valid",
                          "gpu.rst_ni", "gpu.sm1.lanes.unit.data", "gpu.sm1.lanes.unit.state"));
}

TEST_F(WaveformTest, OffersTheNearestScopeForAMisspeltOne) {
  EXPECT_THAT([&] { record({.scopes = {"lames"}}); },
              testing::ThrowsMessage<InputError>(HasSubstr("'lanes'")));
}

TEST_F(WaveformTest, OpensAWindowWhileEveryBlockSleeps) {
  record({.cycles = {15, 21}});
  EXPECT_EQ(waves["gpu.sm0.lanes.ticks"], (History{{1500, "1"}, {2000, "2"}}));
  EXPECT_EQ(waves["gpu.cycle"].rbegin()->second, "20");
}

TEST_F(WaveformTest, KeepsOnlyTheLastCyclesWithTheValuesThatHeldBefore) {
  record({.before_fault = 12});
  EXPECT_EQ(waves["gpu.sm0.lanes.ticks"], (History{{1900, "1"}, {2000, "2"}, {2100, "3"}}));
}

TEST_F(WaveformTest, SaysWhenTheWindowLiesBeyondTheRun) { EXPECT_FALSE(record({.cycles = {100, 200}})); }

TEST(SignalProbeTest, LeavesAnIdleScopeAloneUnlessItIsThorough) {
  bool idle = false;
  unsigned value = 1;
  const auto show = [&](SignalSink& sink) {
    sink.enter("port", -1, idle);
    sink.bits("inside", 4, value);
    sink.leave();
    sink.bits("after", 4, value);
  };
  std::vector<WaveSignal> signals;
  SignalProbe probe({"top"}, show, [](const WaveSignal&) { return true; }, signals);
  const auto changed = [&](bool thorough) {
    std::vector<WaveChange> changes;
    probe.sample(changes, thorough);
    std::map<std::string, std::uint64_t> values;
    for (const WaveChange& change : changes) values[signals[change.signal].name] = change.bits;
    return values;
  };
  EXPECT_EQ(changed(false).size(), 2);
  idle = true, value = 0x12;
  EXPECT_THAT(changed(false), ElementsAre(Pair("after", 2)));
  EXPECT_THAT(changed(true), ElementsAre(Pair("inside", 2)));
}

TEST(SignalProbeTest, RefusesABlockWhoseSignalsComeAndGo) {
  unsigned count = 1;
  const auto show = [&](SignalSink& sink) {
    for (unsigned index = 0; index < count; ++index) sink.bits("bit", 1, 0);
  };
  std::vector<WaveSignal> signals;
  SignalProbe probe({"top"}, show, [](const WaveSignal&) { return true; }, signals);
  std::vector<WaveChange> changes;
  for (const unsigned wrong : {0, 2}) {
    count = wrong;
    EXPECT_THROW(probe.sample(changes), std::logic_error);
  }
}

TEST(VcdTest, WritesTheRecentCyclesOfBitsWideValuesAndText) {
  const test::ScratchFolder folder;
  std::uint8_t value = 0;
  const auto show = [&](SignalSink& sink) {
    const std::array<std::uint8_t, 10> wide{value, 1};
    sink.bits("count", 5, value);
    sink.wide("wide", std::as_bytes(std::span(wide)));
    sink.text("text", value == 9 ? "a $end\\\n" : "");
  };
  RecentWaves recent("gpu.lsu", show, 1, 10);
  for (value = 0; value < 10; ++value) recent.sample(value);
  recent.write_vcd(folder.path() / "recent.vcd");
  const std::string text = test::read_file(folder.path() / "recent.vcd");
  EXPECT_THAT(
      text,
      HasSubstr("$scope module lsu $end\n$var wire 5 ( count [4:0] $end\n$var wire 80 ) wide [79:0] $end\n"
                "$var string 1 * text $end\n$upscope $end\n$upscope $end\n$enddefinitions $end\n"));
  EXPECT_THAT(text, HasSubstr("b1000 (\nb0000000100001000 )\ns\\040 *\n$end\n#90\nb1001 %\n1&\nb1001 (\n"));
  EXPECT_THAT(text, testing::EndsWith("sa\\040$end\\134\\012 *\n#99\n"));
}

TEST(VcdMirrorTest, FollowsTextThatIsCutAnywhere) {
  const std::string text =
      "$version x $end $scope module TOP $end $var wire 1 # clk $end $scope module lsu $end\n"
      "$var wire 1 # clk $end $var wire 72 b wide [71:0] $end $var wire 4 $ n [3:0] $end $upscope $end\n"
      "$upscope $end $enddefinitions $end\n#0\n0#\nb1 $\n#1\n1#\nb1x10 $\nb1000001" +
      std::string(64, '0') + " b\n";
  for (std::size_t cut = 0; cut <= text.size(); ++cut) {
    VcdMirror mirror(1);
    mirror.feed(text.substr(0, cut));
    mirror.feed(text.substr(cut));
    std::vector<WaveSignal> signals;
    SignalProbe probe(
        {"rtl"}, [&](SignalSink& sink) { mirror.show(sink); }, [](const WaveSignal&) { return true; },
        signals);
    std::vector<WaveChange> changes;
    probe.sample(changes);
    Waves waves;
    MemoryWriter writer(waves);
    writer.declare(signals);
    writer.write(0, changes);
    ASSERT_EQ(waves["rtl.lsu.clk"][0], "1");
    ASSERT_EQ(waves["rtl.lsu.n"][0], "10");
    ASSERT_EQ(waves["rtl.lsu.wide"][0], std::string(8, '\0') + 'A');
  }
}

TEST(GrowthWarningTest, WarnsAtTheLimitAndThenEachTimeTheFileHasQuadrupled) {
  GrowthWarning warning("big.vcd", "choose less");
  const auto output_at = [&](std::uint64_t megabytes) {
    testing::internal::CaptureStderr();
    warning.reached(megabytes << 20);
    return testing::internal::GetCapturedStderr();
  };
  EXPECT_EQ(output_at(255), "");
  EXPECT_THAT(output_at(256),
              testing::AllOf(HasSubstr("big.vcd: warning"), HasSubstr("256 MB"), HasSubstr("choose less")));
  EXPECT_EQ(output_at(1023), "");
  EXPECT_THAT(output_at(1024), HasSubstr("1024 MB"));
}

TEST(JsonTextTest, KeepsUsersTextFromEndingAStringOrAScript) {
  EXPECT_EQ(json_text("</script>\"\\\né"), R"("\u003c/script>\"\\\né")");
  EXPECT_EQ(json_text("\xe9t\xc0\x80\xed\xa0\x80\xe2\x82"),
            "\"\ufffdt\ufffd\ufffd\ufffd\ufffd\ufffd\ufffd\"");
}

TEST(KernelNameTest, NamesKernelsAsTheirSourceDoes) {
  EXPECT_EQ(plain_kernel_name("_Z5saxpyifPfS_"), "saxpy");
  EXPECT_EQ(plain_kernel_name("_Z6reduceILi256EEvPFfffEPf"), "reduce<256>");
  EXPECT_EQ(plain_kernel_name("_Zork"), "_Zork");
}

}  // namespace
}  // namespace heddle
