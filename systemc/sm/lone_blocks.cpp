// Builds the block of a pin-level module that a user has made.

#include <map>

#include "heddle/modules.h"
#include "systemc/kernel/pin_core.h"
#include "systemc/memory/ported/ported_block.h"
#include "systemc/sm/async/cluster_port.h"
#include "systemc/sm/async/mbarrier_unit.h"
#include "systemc/sm/async/tma_unit.h"
#include "systemc/sm/async/warpgroup_unit.h"
#include "systemc/sm/sm_parts.h"

namespace heddle {
namespace {

struct Surroundings {
  Surroundings(GpuConfig description, ClockGroup& clock)
      : config(std::move(description)),
        context{.config = config.sm,
                .clock = clock,
                .decode_cache = decode_cache,
                .monitor = monitor,
                .picoseconds_per_cycle = config.chip.picoseconds_per_cycle(),
                .stands_alone = true} {}

  GpuConfig config;
  DecodeCache decode_cache{config.sm};
  SmMonitor monitor;
  SmContext context;
};

using Maker = std::unique_ptr<Block> (*)(const char* name, Surroundings& around);

template <class Part>
std::pair<std::string_view, Maker> plain() {
  return {Part::kBlock, [](const char* name, Surroundings& around) -> std::unique_ptr<Block> {
            return std::make_unique<Part>(name, around.context);
          }};
}

const std::map<std::string_view, Maker>& makers() {
  using Made = std::unique_ptr<Block>;
  static const std::map<std::string_view, Maker> kMakers{
      plain<BlockManager>(),
      plain<ContextStore>(),
      plain<Fetch>(),
      plain<Decode>(),
      plain<Issue>(),
      plain<RegisterFile>(),
      plain<ExecutionUnit<LanesPorts>>(),
      plain<ExecutionUnit<UnitPorts>>(),
      plain<ShuffleUnit>(),
      plain<WriteBack>(),
      plain<BranchUnit>(),
      plain<BarrierUnit>(),
      plain<MemoryQueue>(),
      plain<MemoryPort>(),
      plain<ConstantCache>(),
      plain<TextureUnit>(),
      plain<MbarrierUnit>(),
      plain<TmaUnit>(),
      plain<ClusterPort>(),
      plain<WarpgroupUnit>(),
      plain<Scoreboard>(),
      plain<SyncStack>(),
      {LoadStoreUnit::kBlock,
       [](const char* name, Surroundings& around) -> Made {
         return make_lsu_model(name, around.context.clock, around.config.lsu);
       }},
      {L2Ports<Channels>::kBlock,
       [](const char* name, Surroundings& around) -> Made {
         return make_l2_model(name, around.context.clock, lone_slice(around.config.memory.l2), 0);
       }},
      {DramPorts<Channels>::kBlock,
       [](const char* name, Surroundings& around) -> Made {
         MemoryConfig config = around.config.memory;
         config.l2.partitions = 1;  // every address is at home in it
         config.l2 = lone_slice(config.l2);
         return make_dram_model(name, around.context.clock, config, 0);
       }},
      {SectorCache::kBlock, [](const char* name, Surroundings& around) -> Made {
         return std::make_unique<SectorCache>(name, around.context.clock, around.config.memory.l1);
       }}};
  return kMakers;
}

}  // namespace

void PinModuleBase::build(const char* block, const std::string& gpu,
                          const std::vector<std::string>& settings) {
  const auto maker = makers().find(block);
  if (maker == makers().end())
    throw InputError(std::string("error: the block '") + block +
                     "' cannot stand alone as a pin-level module");
  auto core = std::make_unique<PinCore>();
  const auto around = std::make_shared<Surroundings>(load_gpu(gpu, settings), core->clock());
  core->install(maker->second(block, *around), around);
  adopt(std::move(core));
}

}  // namespace heddle
