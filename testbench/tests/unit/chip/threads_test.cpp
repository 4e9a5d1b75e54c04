// What only a program can set up gives the same results however the host runs the chip. The command's outputs
// are compared in system/test_threads.py.

#include <numeric>

#include "isa/support/thread_team.h"
#include "systemc/host/driver/system.h"
#include "testbench/tests/unit/chip/small_device.h"

namespace heddle::test {
namespace {

using Figures = std::map<std::string, std::uint64_t>;
using Program = std::function<std::vector<std::uint32_t>(SmallDevice&)>;

constexpr std::uint32_t kBlocks = 24, kThreads = 256, kWords = kBlocks * kThreads;

class AnyHost : public testing::TestWithParam<bool> {
 protected:
  void expect_the_same(const Program& program, const char* counter, unsigned devices = 1) {
    const auto first = run(program, devices, 1, {.stretches = false});
    EXPECT_GT(first.first.at(counter), 0);
    for (const unsigned threads : {1, 2, 5}) {
      const auto other = run(program, devices, threads, {.reverse_order = threads == 2});
      EXPECT_THAT(other.first, testing::ContainerEq(first.first)) << threads << " threads";
      EXPECT_TRUE(other.second == first.second) << threads << " threads";
    }
  }

  // Keeps the SMs busy enough to be shared out.
  static void add_background(SmallDevice& device) {
    const LaunchShape shape{{12}, {128}, 0, device.create_stream(0, false)};
    device.launch(device.kernel("spin"), shape, {device.allocate(4 * kWords), 100});
  }

 private:
  static std::pair<Figures, std::vector<std::uint32_t>> run(const Program& program, unsigned devices,
                                                            unsigned threads,
                                                            const Attachments& attachments) {
    DeviceOptions options{.settings = {"chip.sms=12"}, .devices = devices};
    options.threads = threads;
    if (GetParam()) {
      for (const char* setting : {"memory.crossbar.request_latency=0", "memory.crossbar.reply_latency=0",
                                  "memory.crossbar.hub_latency=1", "chip.launch.block_latency=1"})
        options.settings.emplace_back(setting);
    }
    SmallDevice device(options, attachments);
    const std::vector<std::uint32_t> values = program(device);
    device.synchronize();
    if (!GetParam()) {
      EXPECT_EQ(ThreadTeam::running_workers(), threads - 1);
    }
    Figures figures{{"cycle", device.cycle()}};
    for (const auto& [name, count] : device.counters()) figures[name] = count;
    for (const LaunchStats& launch : device.launches()) {
      const std::string prefix = std::to_string(launch.launch) + ".";
      figures[prefix + "cycles"] = launch.cycles;
      figures[prefix + "sm_active_cycles"] = launch.sm_active_cycles;
      for (const auto& [name, count] : launch.counters) figures[prefix + name] = count;
    }
    return {figures, values};
  }
};

INSTANTIATE_TEST_SUITE_P(Links, AnyHost, testing::Bool(),
                         [](const auto& info) { return info.param ? "Shortest" : "Usual"; });

std::vector<std::uint32_t> add_twice(SmallDevice& device, void* memory) {
  auto* words = static_cast<std::uint32_t*>(memory);
  std::iota(words, words + kWords, 0);
  for (int round = 0; round < 2; ++round) {
    device.launch(device.kernel("add_one"), {{kBlocks}, {kThreads}},
                  {reinterpret_cast<std::uintptr_t>(words)});
    device.synchronize();
    words[0] += 10;
  }
  EXPECT_EQ(words[kWords - 1], kWords + 1);
  return {words, words + kWords};
}

TEST_P(AnyHost, WithManagedMemory) {
  expect_the_same(
      [](SmallDevice& device) {
        void* words = device.allocate_managed(4 * kWords);
        add_background(device);
        return add_twice(device, words);
      },
      "page_faults");
}

TEST_P(AnyHost, WithPinnedMemory) {
  expect_the_same(
      [](SmallDevice& device) {
        AddressSpace& memory = device.node().system->memory();
        const Address words = memory.allocate_host(0, MemoryKind::kPinned, 4 * kWords, "words").address;
        add_background(device);
        return add_twice(device, std::bit_cast<void*>(words));
      },
      "remote_read_bytes");
}

// The two GPUs race for the same words.
TEST_P(AnyHost, WithTwoGpus) {
  expect_the_same(
      [](SmallDevice& device) {
        Device peer = device.peer(1);
        const Address there = peer.allocate(4 * kWords);
        const ModuleId module = peer.load_file(source_path("testbench/tests/unit/chip/kernels.ptx"));
        add_background(device);
        device.launch(device.kernel("add_one"), {{kBlocks}, {kThreads}}, {there});
        for (int round = 0; round < 3; ++round)
          peer.launch(peer.function(module, "add_one"), {{kBlocks}, {kThreads}}, {there});
        peer.synchronize();
        device.synchronize();
        return device.values(there, kWords);
      },
      "remote_read_bytes", 2);
}

TEST_P(AnyHost, WithPreemption) {
  expect_the_same(
      [](SmallDevice& device) {
        const Address out = device.allocate(4 * kWords);
        const std::uint64_t launch = device.launch(device.kernel("weave"), {{12}, {96}}, {out, 8});
        unsigned stops = 0;
        for (; !device.done(kDefaultStream); ++stops) {
          device.preempt(launch);
          device.resume(launch);
          device.step(2001 + 1000 * stops);
        }
        EXPECT_GT(stops, 1);
        return device.values(out, kWords);
      },
      "0.barriers");
}

}  // namespace
}  // namespace heddle::test
