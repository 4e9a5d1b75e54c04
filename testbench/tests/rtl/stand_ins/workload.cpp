#include "testbench/tests/rtl/stand_ins/workload.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <numeric>

#include "heddle/modules.h"
#include "isa/machine/texture.h"
#include "systemc/host/driver/system.h"
#include "testbench/tests/unit/support/files.h"

namespace heddle::test {
namespace {

constexpr unsigned kBlocks = 2, kThreads = 96, kTexels = 64;

Address make_texture(Device& device) {
  std::vector<std::uint32_t> texels(kTexels);
  std::iota(texels.begin(), texels.end(), 7);
  const TextureDescriptor texture{.width = kTexels,
                                  .address = device.allocate(4 * kTexels),
                                  .row_pitch = 4 * kTexels,
                                  .kind = TexelKind::kUnsigned};
  device.write(texture.address, texels.data(), 4 * kTexels);
  return device.node().system->memory().add_texture(0, texture);
}

Outcome outcome_of(Device& device, Address out, unsigned words) {
  Outcome outcome{std::vector<std::uint32_t>(words)};
  device.read(outcome.values.data(), out, 4 * outcome.values.size());
  for (const LaunchStats& stats : device.launches()) {
    outcome.cycles.push_back(stats.end_cycle - stats.start_cycle);
    outcome.instructions += stats.counters.at("enabled_thread_instructions");
  }
  return outcome;
}

template <class Module>
ModuleMaker maker() {
  return [](const char* name, const BlockSetting& /*setting*/) { return std::make_unique<Module>(name); };
}

}  // namespace

Outcome run_everything(Device& device, bool preempts) {
  const FunctionId kernel = device.function(
      device.load_file(source_path("testbench/tests/rtl/stand_ins/everything.ptx")), "everything");
  const Address out = device.allocate(4 * kBlocks * kThreads), texture = make_texture(device);
  device.launch(kernel, {{kBlocks}, {kThreads}}, {out, texture, 1});
  device.synchronize();
  const std::uint64_t launch = device.launch(kernel, {{kBlocks}, {kThreads}}, {out, texture, 2});
  if (preempts) {
    device.step(device.launches().at(0).end_cycle - device.launches().at(0).start_cycle - 1000);
    device.preempt(launch);
    device.resume(launch);
  }
  return outcome_of(device, out, kBlocks * kThreads);
}

Outcome run_everything(TestbenchOptions options, bool preempts) {
  options.device.settings = kOneSm;
  Testbench bench(options);
  Outcome outcome = run_everything(bench.device(), preempts);
  bench.finish();
  return outcome;
}

Outcome run_asynchronous(Device& device) {
  constexpr unsigned kWarpgroup = 128, kOutputs = kBlocks * 160;
  const FunctionId kernel = device.function(
      device.load_file(source_path("testbench/tests/rtl/stand_ins/asynchronous.ptx")), "asynchronous");
  std::vector<std::uint32_t> tile(256);
  std::ranges::generate(tile, [word = 0U]() mutable { return word += 0x9e37'79b9; });
  const Address out = device.allocate(4 * kOutputs), in = device.allocate(4 * tile.size());
  device.write(in, tile.data(), 4 * tile.size());
  for (unsigned round = 0; round < 2; ++round)
    device.launch(kernel, {.grid = {kBlocks}, .block = {kWarpgroup}, .cluster = Extent{kBlocks}}, {out, in});
  return outcome_of(device, out, kOutputs);
}

Outcome run_asynchronous(TestbenchOptions options) {
  options.device.settings = kTwoSms;
  Testbench bench(options);
  Outcome outcome = run_asynchronous(bench.device());
  bench.finish();
  return outcome;
}

ModuleMaker own_module(std::string_view block) {
  const std::map<std::string_view, ModuleMaker> makers = {{"block-manager", maker<BlockManagerModule>()},
                                                          {"context-store", maker<ContextStoreModule>()},
                                                          {"fetch", maker<FetchModule>()},
                                                          {"decode", maker<DecodeModule>()},
                                                          {"scoreboard", maker<ScoreboardModule>()},
                                                          {"issue", maker<IssueModule>()},
                                                          {"register-file", maker<RegisterFileModule>()},
                                                          {"lanes", maker<LanesModule>()},
                                                          {"sfu", maker<UnitModule>()},
                                                          {"fp64", maker<UnitModule>()},
                                                          {"tensor", maker<UnitModule>()},
                                                          {"shuffle", maker<ShuffleModule>()},
                                                          {"write-back", maker<WriteBackModule>()},
                                                          {"branch-unit", maker<BranchUnitModule>()},
                                                          {"sync-stack", maker<SyncStackModule>()},
                                                          {"barrier", maker<BarrierModule>()},
                                                          {"memory-queue", maker<MemoryQueueModule>()},
                                                          {"memory-port", maker<MemoryPortModule>()},
                                                          {"constant-cache", maker<ConstantCacheModule>()},
                                                          {"texture", maker<TextureModule>()},
                                                          {"mbarrier", maker<MbarrierModule>()},
                                                          {"tma", maker<TmaModule>()},
                                                          {"cluster-port", maker<ClusterPortModule>()},
                                                          {"warpgroup", maker<WarpgroupModule>()},
                                                          {"lsu", maker<LsuModule>()},
                                                          {"l1", maker<L1Module>()}};
  return makers.contains(block) ? makers.at(block) : ModuleMaker();
}

std::string error_of(const std::function<void()>& call, Failure failure) {
  try {
    call();
  } catch (const std::exception& error) {
    EXPECT_EQ(failure_of(error), failure) << error.what();
    return error.what();
  }
  return "nothing";
}

InScratchFolder::InScratchFolder() : folder_(testing::TempDir() + "heddle-XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
  std::filesystem::current_path(folder_);
}

InScratchFolder::~InScratchFolder() {
  std::error_code ignored;
  std::filesystem::current_path(testing::TempDir(), ignored);
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace heddle::test
