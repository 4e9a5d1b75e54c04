#include "testbench/cosim/cosimulation.h"

#include "systemc/sm/sm.h"
#include "testbench/cosim/lsu_cosim.h"
#include "testbench/cosim/lsu_pins.h"
#include "testbench/cosim/scoreboard_cosim.h"
#include "testbench/cosim/sync_stack_cosim.h"

namespace heddle {

std::shared_ptr<const SmFactories> make_factories(const CosimOptions& options) {
  std::vector<RtlDesign> built;
  const auto design = [&](const char* top, const RtlDesign& builtin) {
    return options.rtl.empty() ? builtin : built.emplace_back(build_rtl(options.rtl, top));
  };
  auto factories = std::make_shared<SmFactories>();
  if (options.lsu != "model") {
    factories->lsu = lsu_factory(design(kLsuTop, builtin_lsu()), options.lsu == "lockstep");
  }
  if (options.scoreboard != "model") {
    factories->scoreboard =
        scoreboard_factory(design(kScoreboardTop, builtin_scoreboard()), options.scoreboard == "lockstep");
  }
  if (options.sync_stack != "model") {
    factories->sync_stack =
        sync_stack_factory(design(kSyncStackTop, builtin_sync_stack()), options.sync_stack == "lockstep");
  }
  check_parameters(built);
  return factories;
}

std::string snapshot_verilog(const CosimOptions& options) {
  std::string fingerprints;
  for (const auto& [top, mode] :
       {std::pair(kLsuTop, options.lsu), std::pair(kScoreboardTop, options.scoreboard),
        std::pair(kSyncStackTop, options.sync_stack)}) {
    if (!options.rtl.empty() && mode != "model") fingerprints += snapshot_rtl(options.rtl, top);
  }
  return fingerprints;
}

}  // namespace heddle
