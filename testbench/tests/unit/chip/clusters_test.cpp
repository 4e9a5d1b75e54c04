// Launches with clusters, and dependent launches, on a whole device.

#include "testbench/tests/unit/chip/small_device.h"

namespace heddle::test {
namespace {

// In `pass_round`, each thread reads its block's number from the next block of the cluster. In `relay`, it
// triggers, waits, dawdles, and stores one more than another block's word.
constexpr const char* kClusterKernels = R"(.version 8.0
.target sm_90
.address_size 64
.visible .entry pass_round(.param .u64 out) {
  .shared .b32 number;
  .reg .b32 block, rank, size, word, thread;
  .reg .b64 place;
  mov.u32 block, %ctaid.x;
  st.shared.u32 [number], block;
  barrier.cluster.arrive;
  barrier.cluster.wait;
  mov.u32 rank, %cluster_ctarank;
  mov.u32 size, %cluster_nctarank;
  add.u32 rank, rank, 1;
  rem.u32 rank, rank, size;
  mov.u32 word, number;
  mapa.shared::cluster.u32 word, word, rank;
  ld.shared::cluster.u32 word, [word];
  ld.param.u64 place, [out];
  mad.wide.u32 place, block, 4, place;
  st.global.u32 [place], word;
  barrier.cluster.arrive;
  barrier.cluster.wait;
}
.visible .entry relay(.param .u64 from, .param .u64 to) {
  .reg .b32 block, other, word;
  .reg .b64 place;
  mov.u32 block, %ctaid.x;
  xor.b32 other, block, 1;
  ld.param.u64 place, [from];
  mad.wide.u32 place, other, 4, place;
  prefetch.global.L1 [place];
  griddepcontrol.launch_dependents;
  griddepcontrol.wait;
  ld.global.u32 word, [place];
  nanosleep.u32 2000;
  add.u32 word, word, 1;
  ld.param.u64 place, [to];
  mad.wide.u32 place, block, 4, place;
  st.global.u32 [place], word;
})";

FunctionId cluster_kernel(Device& device, const char* name) {
  return device.function(device.load(kClusterKernels, "clusters.ptx"), name);
}

LaunchStats pass_round(unsigned threads, const Attachments& attachments) {
  constexpr unsigned kGrid = 60, kSize = 6;
  SmallDevice device({.settings = {"chip.sms=4"}, .threads = threads}, attachments);
  const Address out = device.allocate(4 * kGrid);
  device.launch(cluster_kernel(device, "pass_round"),
                {.grid = {kGrid}, .block = {96}, .cluster = Extent{kSize}}, {out});
  for (unsigned block = 0; const std::uint32_t value : device.values(out, kGrid)) {
    EXPECT_EQ(value, block / kSize * kSize + (block + 1) % kSize);
    ++block;
  }
  return device.launches().at(0);
}

TEST(Clusters, GiveTheSameCyclesHoweverTheHostRunsThem) {
  const LaunchStats plain = pass_round(1, {});
  EXPECT_GT(plain.counters.at("network_packets"), 0);
  for (const Attachments& other : {Attachments{.never_sleep = true}, Attachments{.reverse_order = true},
                                   Attachments{.stretches = false}, Attachments{.pins = true}}) {
    const LaunchStats stats = pass_round(3, other);
    EXPECT_EQ(stats.cycles, plain.cycles);
    EXPECT_EQ(stats.counters, plain.counters);
  }
}

TEST(Clusters, ABadShapeOrAGpuWithoutThemIsRefused) {
  const auto refusal = [](const char* gpu, Extent cluster) {
    SmallDevice device({.gpu = gpu, .functional = true});
    const LaunchShape shape{.grid = {34}, .block = {1024}, .cluster = cluster};
    return error_of([&] { device.launch(cluster_kernel(device, "pass_round"), shape, {Address{}}); });
  };
  EXPECT_THAT(refusal("h100", {4}), testing::HasSubstr("not a multiple of the cluster (4,1,1)"));
  EXPECT_THAT(refusal("h100", {17}), testing::HasSubstr("more than the 16 blocks"));
  EXPECT_THAT(refusal("h100", {0}), testing::HasSubstr("is empty"));
  EXPECT_THAT(refusal("a100", {2}), testing::HasSubstr("chip.clusters.present"));
}

// Returns whether each of a chain's launches began before the one ahead of it had ended.
std::vector<bool> relay_overlaps(const DeviceOptions& options, bool dependent) {
  SmallDevice device(options);
  const FunctionId relay = cluster_kernel(device, "relay");
  Address from = device.allocate(8), to = device.allocate(8);
  for (int link = 0; link < 4; ++link, std::swap(from, to))
    device.launch(relay, {.grid = {2}, .block = {1}, .dependent = dependent}, {from, to});
  EXPECT_THAT(device.values(from, 2), testing::Each(4));
  std::vector<bool> overlaps;
  for (std::size_t link = 1; link < 4; ++link)
    overlaps.push_back(device.launches().at(link).start_cycle < device.launches()[link - 1].end_cycle);
  return overlaps;
}

TEST(DependentLaunches, OverlapAndStillSeeTheResultsBeforeThem) {
  EXPECT_THAT(relay_overlaps({}, true), testing::Each(true));
  EXPECT_THAT(relay_overlaps({}, false), testing::Each(false));
  EXPECT_THAT(relay_overlaps({.check = true}, true), testing::Each(false));
  EXPECT_THAT(relay_overlaps({.functional = true}, true), testing::Each(false));
}

}  // namespace
}  // namespace heddle::test
