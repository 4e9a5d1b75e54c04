// Drives every block of the SM through the mechanism that users' designs take. The design is Heddle's own
// pin-level module, so it must pass, and with one bit wrong it must not bring the simulator down.

#include <random>
#include <set>

#include "heddle/modules.h"
#include "systemc/host/make_device.h"
#include "testbench/cosim/care.h"
#include "testbench/cosim/cosimulation.h"
#include "testbench/cosim/designs/module_design.h"
#include "testbench/tests/rtl/stand_ins/workload.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;

// Changes what another design sends.
class Meddler : public Design {
 public:
  Meddler(const BlockKind& kind, std::unique_ptr<Design> honest) : Design(kind), honest_(std::move(honest)) {}

  void reset() override { honest_->reset(); }
  void join(ClockDomain& clock, const std::function<bool()>& look) override { honest_->join(clock, look); }
  void foresee(const Edge& edge) override { honest_->foresee(edge); }
  bool may_stop() const override { return honest_->may_stop(); }
  bool is_active() const override { return honest_->is_active(); }

 protected:
  std::unique_ptr<Design> honest_;
};

// Flips one bit that counts in one item.
class Saboteur final : public Meddler {
 public:
  struct Plan {
    std::uint64_t item = 0, seed = 0;
    std::uint64_t items_seen = 0;
  };

  Saboteur(const BlockKind& kind, std::unique_ptr<Design> honest, Plan& plan)
      : Meddler(kind, std::move(honest)), care_(kind.new_care()), plan_(plan) {}

  void take(const Edge& edge, Frame& outputs) override {
    honest_->take(edge, outputs);
    care_->note(*edge.inputs);
    for (unsigned port = 0; port < ports_.size(); ++port) {
      for (unsigned slot : SetBits(ports_[port].is_output ? outputs[port].valid : 0)) {
        if (plan_.items_seen++ == plan_.item) spoil(port, outputs[port].data[slot]);
      }
    }
  }

 private:
  // Narrow fields, which steer, are as likely as all the words of a wide one.
  void spoil(unsigned port, Bits& item) const {
    const Bits mask = care_->mask_of(port, item);
    std::map<const Field*, std::vector<const Leaf*>> by_field;
    std::vector<const Field*> fields;
    for (const Leaf& leaf : leaves_of(*ports_[port].bundle)) {
      if (leaf.of(mask) == 0) continue;
      if (by_field[leaf.field].empty()) fields.push_back(leaf.field);
      by_field[leaf.field].push_back(&leaf);
    }
    std::mt19937_64 random(plan_.seed);
    const std::vector<const Leaf*>& leaves = by_field[fields[random() % fields.size()]];
    const Leaf& leaf = *leaves[random() % leaves.size()];
    const unsigned position = leaf.position + random() % leaf.width;
    item[position / 32] ^= bit(position % 32);
  }

  std::unique_ptr<Care> care_;
  Plan& plan_;
};

class EveryBlock : public testing::TestWithParam<std::string> {
 protected:
  static bool is_asynchronous() {
    return std::set<std::string>{"mbarrier", "tma", "cluster-port", "warpgroup"}.contains(GetParam());
  }
  static Outcome run(const TestbenchOptions& options) {
    return is_asynchronous() ? run_asynchronous(options) : run_everything(options, true);
  }

  static Outcome run_with(StandInMode mode) {
    std::string notices;
    Outcome outcome = run({.device = {.notice = [&](std::string_view text) { notices += text; }},
                           .stand_ins = {{GetParam(), mode, own_module(GetParam())}}});
    EXPECT_EQ(notices, "") << "the kernel must give the block work";
    return outcome;
  }

  static void sabotage(Saboteur::Plan& plan, bool lockstep) {
    const BlockKind& kind = block_kind(GetParam());
    const GpuConfig config = load_gpu("h100", is_asynchronous() ? kTwoSms : kOneSm);
    DesignSource source = module_source(kind, own_module(GetParam()), config);
    source.make = [&, honest = source.make](const DesignPlace& place) {
      return std::make_unique<Saboteur>(kind, honest(place), plan);
    };
    Cosimulation cosimulation;
    cosimulation.add(kind, source, lockstep);
    Device device = make_device(config, {.max_cycles = 100'000}, {.stand_ins = &cosimulation});
    is_asynchronous() ? run_asynchronous(device) : run_everything(device, true);
  }

  static std::uint64_t count_items() {
    Saboteur::Plan none{.item = ~std::uint64_t{0}};
    sabotage(none, false);
    return none.items_seen;
  }

  InScratchFolder scratch_;
};

std::vector<std::string> blocks_of_an_sm() {
  std::vector<std::string> names;
  for (const BlockKind& kind : block_kinds()) {
    if (own_module(kind.name)) names.emplace_back(kind.name);
  }
  return names;
}

INSTANTIATE_TEST_SUITE_P(StandIn, EveryBlock, testing::ValuesIn(blocks_of_an_sm()),
                         [](const auto& info) { return block_kind(info.param).top().substr(7); });

TEST_P(EveryBlock, GivesTheModelsValuesInTheModelsCycles) {
  const Outcome model = run({});
  EXPECT_EQ(run_with(StandInMode::kLockstep), model);
  EXPECT_EQ(run_with(StandInMode::kAlone), model);
}

TEST_P(EveryBlock, IsCaughtWithOneBitWrong) {
  const char* more = std::getenv("HEDDLE_SABOTAGES");
  const std::uint64_t items = count_items(), rounds = more != nullptr ? std::stoul(more) : 3;
  for (std::uint64_t seed = 1; seed <= rounds; ++seed) {
    SCOPED_TRACE(seed);
    Saboteur::Plan plan{std::mt19937_64(seed)() % items, seed}, again = plan;
    const std::string report = error_of([&] { sabotage(plan, true); }, Failure::kMismatch);
    EXPECT_THAT(report, HasSubstr("and the model differ on"));
    EXPECT_THAT(report, HasSubstr("heddle-failure"));
    // Alone it may only give a wrong value.
    try {
      sabotage(again, false);
    } catch (const sc_core::sc_report& report_of_module) {
      EXPECT_THAT(report_of_module.what(), HasSubstr("_design.module.")) << "it checks its own inputs";
    } catch (const std::exception& error) {
      EXPECT_NE(failure_of(error), Failure::kInternal) << error.what() << "\nafter " << report;
    }
  }
}

// Sends the same items, from the highest slot down.
class Reverser final : public Meddler {
 public:
  using Meddler::Meddler;

  void take(const Edge& edge, Frame& outputs) override {
    honest_->take(edge, outputs);
    for (unsigned port = 0; port < ports_.size(); ++port) {
      if (ports_[port].is_output)
        std::reverse(outputs[port].data.begin(),
                     outputs[port].data.begin() + count_ones(outputs[port].valid));
    }
  }
};

TEST(StandIn, ItemsMayBeInAnySlotsButAWarpsInstructionsKeepTheirOrder) {
  const InScratchFolder scratch;
  const auto run = [](const std::string& dual) {
    const std::vector<std::string> settings = {"chip.sms=1", "sm.issue.dual=" + dual};
    const GpuConfig config = load_gpu("h100", settings);
    const BlockKind& kind = block_kind("issue");
    const auto make = [&](const char* name, const BlockSetting&) {
      return std::make_unique<IssueModule>(name, "h100", settings);
    };
    DesignSource source = module_source(kind, make, config);
    source.make = [&, honest = source.make](const DesignPlace& place) {
      return std::make_unique<Reverser>(kind, honest(place));
    };
    Cosimulation cosimulation;
    cosimulation.add(kind, source, true);
    Device device = make_device(config, {}, {.stand_ins = &cosimulation});
    run_everything(device);
  };
  EXPECT_NO_THROW(run("false"));
  EXPECT_THAT(error_of([&] { run("true"); }, Failure::kMismatch),
              HasSubstr("the later one in the lower slot"));
}

TEST(StandIn, ModulesCanReplaceEveryBlockAtOnce) {
  TestbenchOptions options;
  for (const std::string& block : blocks_of_an_sm())
    options.stand_ins.push_back({block, StandInMode::kAlone, own_module(block)});
  ASSERT_EQ(options.stand_ins.size(), 26);
  EXPECT_EQ(run_everything(options, true), run_everything({}, true));
  EXPECT_EQ(run_asynchronous(options), run_asynchronous(TestbenchOptions{}));
}

TEST(StandIn, TheNeighboursOfTheAsynchronousUnitsServeThemInTheModelsCycles) {
  const InScratchFolder scratch;
  const Outcome model = run_asynchronous({.device = {.check = true}});
  for (const StandInMode mode : {StandInMode::kLockstep, StandInMode::kAlone}) {
    TestbenchOptions options;
    for (const char* block : {"memory-port", "register-file"})
      options.stand_ins.push_back({block, mode, own_module(block)});
    EXPECT_EQ(run_asynchronous(options), model);
  }
}

}  // namespace
}  // namespace heddle::test
