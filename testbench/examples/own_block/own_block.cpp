// Puts a scheduler of our own into Heddle's GPU, and records and replays a block's ports.

#include <gtest/gtest.h>
#include <heddle/cosim.h>
#include <vector>

#include "fair_scheduler.h"

namespace {

constexpr unsigned kThreads = 1024;

// Doubles 1,024 numbers, checks them, and returns the launch's statistics.
heddle::LaunchStats scale(heddle::TestbenchOptions options) {
  options.device.settings = {"chip.sms=1"};
  heddle::Testbench bench(options);
  heddle::Device& gpu = bench.device();
  std::vector<float> values(kThreads, 1.5F);
  const heddle::Address data = gpu.allocate(4 * kThreads, "data");
  gpu.write(data, values.data(), 4 * kThreads);
  gpu.launch(gpu.function(gpu.load_file(KERNEL_PTX), "scale"), {.grid = {1}, .block = {kThreads}}, {data, 1});
  gpu.read(values.data(), data, 4 * kThreads);
  EXPECT_EQ(values, std::vector<float>(kThreads, 3.0F));
  bench.finish();
  return gpu.launches().at(0);
}

std::unique_ptr<heddle::PinBlock> make_scheduler(const char* name, const heddle::BlockSetting& setting) {
  return std::make_unique<FairScheduler>(name, setting);
}

TEST(FairScheduler, IssuesTheSameInstructionsInAnotherOrder) {
  const heddle::LaunchStats model = scale({});
  const heddle::LaunchStats fair =
      scale({.stand_ins = {{.block = "issue", .module = make_scheduler},
                           {.block = "scoreboard", .mode = heddle::StandInMode::kLockstep}},
             .waveforms = {.vcd = "fair.vcd", .scopes = {"issue"}}});
  EXPECT_EQ(fair.counters.at("warp_instructions"), model.counters.at("warp_instructions"));
  EXPECT_NE(fair.cycles, model.cycles);
}

// Give replay() a project as well, such as {.folders = {"my-rtl"}}, to test your own Verilog.
TEST(Replay, TheVerilogLsuDoesWhatTheModelDid) {
  scale({.ports = {.path = "lsu.ports", .block = "lsu"}});
  EXPECT_GT(heddle::replay("lsu.ports").outputs, kThreads / 32);
}

}  // namespace
