// What must hold for every pin-level module, under seeded traffic.

#include <cstring>
#include <gmock/gmock.h>

#include "testbench/tests/unit/pins/traffic.h"

namespace heddle::test {
namespace {

class EveryModule : public testing::TestWithParam<Traffic> {
 protected:
  void load(unsigned seed) {
    rig.random.seed(seed);
    GetParam().load(rig);
  }
  std::vector<RigBase::Output> run(unsigned seed, unsigned cycles = kTrafficCycles) {
    load(seed);
    rig.run_to(cycles);
    return rig.outputs;
  }
  std::vector<RigPort*> inputs() const {
    std::vector<RigPort*> ports;
    std::ranges::copy_if(rig.ports(), std::back_inserter(ports), &RigPort::is_input);
    return ports;
  }
  void expect_only_errors_that_name_an_input() const {
    for (const std::string& message : ErrorLog::messages)
      EXPECT_THAT(message, testing::MatchesRegex(R"(dut\.[a-z0-9_]+_i[0-9]*: .+)"));
  }

  std::unique_ptr<RigBase> owned = GetParam().make_rig();
  RigBase& rig = *owned;
  std::mt19937 random{1};  // NOLINT(cert-msc32-c, cert-msc51-cpp)
};

INSTANTIATE_TEST_SUITE_P(Pins, EveryModule, testing::ValuesIn(traffic_for_every_module()),
                         [](const auto& info) { return info.param.name; });

TEST_P(EveryModule, IsAsNewAfterAResetInTheMiddleOfTraffic) {
  const std::vector<RigBase::Output> fresh = run(1);
  const auto counters = rig.module().counters();
  ASSERT_GE(fresh.size(), 8);
  for (unsigned seed = 2; seed < 6; ++seed) {
    const unsigned cut = fresh[random() % fresh.size()].cycle;
    rig.reset();
    run(seed, cut);
    rig.reset();
    if (seed % 2 == 0) {
      rig.run_to(100);
      ASSERT_THAT(rig.outputs, testing::IsEmpty()) << "after a reset in cycle " << cut;
      rig.reset();
    }
    ASSERT_EQ(run(1), fresh) << "after a reset in cycle " << cut;
    ASSERT_EQ(rig.module().counters(), counters);
  }
}

// The rig checks that an item which waits does not change.
TEST_P(EveryModule, LosesNothingWhileItsReadersStall) {
  const auto items_by_stream = [](const std::vector<RigBase::Output>& outputs) {
    std::map<std::string, unsigned> counts;
    for (const RigBase::Output& output : outputs) {
      std::string name = output.port->name;
      std::erase_if(name, ::isdigit);  // a result may take either of two ports
      counts[name] += output.port->is_stream;
    }
    std::erase_if(counts, [](const auto& entry) { return entry.second == 0; });
    return counts;
  };
  const std::vector<RigBase::Output> free_running = run(1);
  rig.reset();
  rig.takes = [&] { return rig.now() % 40 > 10 && random() % 2 != 0; };
  const std::vector<RigBase::Output> stalled = run(1, 2 * kTrafficCycles);
  if (items_by_stream(free_running).empty()) {
    EXPECT_EQ(stalled, free_running);
  } else {
    EXPECT_GT(rig.stalls, 0);
    EXPECT_EQ(items_by_stream(stalled), items_by_stream(free_running));
  }
}

TEST_P(EveryModule, NamesTheFieldThatIsTooWide) {
  const ErrorLog log;
  unsigned tried = 0;
  for (RigPort* port : inputs()) {
    for (const Field& field : port->layout.fields) {
      if (field.bundle != nullptr || field.width == 1 || field.width == 8 * field.item_bytes) continue;
      rig.reset();
      RigBase::send_raw(*port, 1, [&](void* bundle) {
        std::memset(static_cast<char*>(bundle) + field.offset, 0xff, field.item_bytes);
      });
      rig.run_to(3);
      EXPECT_THAT(std::exchange(ErrorLog::messages, {}),
                  testing::ElementsAre(
                      testing::MatchesRegex("dut." + port->name + "0?: " + port->layout.name + "." +
                                            std::string(field.name) + ".* does not fit in [0-9]+ bits")));
      ++tried;
    }
  }
  EXPECT_GT(tried, 0);
}

// An enum takes one of its values, since any other would stop the item at the pins.
void fill_at_random(const Layout& layout, void* bundle, std::mt19937& random) {
  for (const Field& field : layout.fields) {
    for (unsigned index = 0; index < field.count; ++index) {
      char* item = static_cast<char*>(bundle) + field.offset + index * field.item_bytes;
      if (field.bundle != nullptr) {
        fill_at_random(*field.bundle, item, random);
        continue;
      }
      for (std::size_t offset = 0; offset < field.item_bytes; offset += field.word_bytes) {
        std::uint64_t value = std::uint64_t{random()} << 32 | random();
        if (field.width < 64) value %= std::uint64_t{1} << field.width;
        if (!field.value_names.empty()) value %= field.value_names.size();
        if (random() % 2 == 0) value %= 5;  // small values get past more checks
        std::memcpy(item + offset, &value, field.word_bytes);
      }
    }
  }
}

// Gives one field, at any depth, a random value or one flipped bit.
void spoil_a_field(const Layout& layout, void* bundle, std::mt19937& random) {
  const Field& field = layout.fields[random() % layout.fields.size()];
  char* item = static_cast<char*>(bundle) + field.offset + random() % field.count * field.item_bytes;
  if (field.bundle != nullptr) return spoil_a_field(*field.bundle, item, random);
  if (random() % 2 == 0) return fill_at_random({.fields = {field}}, bundle, random);
  const unsigned bit = random() % (random() % 2 == 0 ? field.width : std::min(field.width, 256U));
  item[bit / 8] = static_cast<char>(item[bit / 8] ^ 1 << bit % 8);
}

// HEDDLE_FUZZ_ROUNDS makes a longer search.
unsigned rounds() {
  const char* text = std::getenv("HEDDLE_FUZZ_ROUNDS");
  return text != nullptr ? std::stoul(text) : 12;
}

TEST_P(EveryModule, SurvivesRandomBitsOnEveryInput) {
  const std::vector<RigBase::Output> fresh = run(1, 120);
  const ErrorLog log;
  const std::vector<RigPort*> ports = inputs();
  for (unsigned round = 0; round < std::max<unsigned>(rounds(), ports.size()); ++round) {
    rig.reset();
    if (round % 3 != 0) load(round);
    for (unsigned count = 0; count < 8; ++count) {
      RigPort& port = *ports[round % ports.size()];
      RigBase::send_raw(port, 1 + random() % 60,
                        [&](void* bundle) { fill_at_random(port.layout, bundle, random); });
    }
    rig.run_to(80);
  }
  expect_only_errors_that_name_an_input();
  rig.reset();
  EXPECT_EQ(run(1, 120), fresh);
}

TEST_P(EveryModule, SurvivesTrafficWithSpoiledFields) {
  const std::vector<RigBase::Output> fresh = run(1, 120);
  const ErrorLog log;
  unsigned changed = 0;
  for (unsigned round = 0; round < rounds(); ++round) {
    rig.reset();
    rig.tamper = [&](const RigPort& port, void* bundle) {
      if (random() % (2 << round % 6) == 0) spoil_a_field(port.layout, bundle, random);
    };
    changed += run(1, 120) != fresh;
  }
  EXPECT_GT(changed, 0);
  expect_only_errors_that_name_an_input();
  rig.tamper = nullptr;
  rig.reset();
  EXPECT_EQ(run(1, 120), fresh);
}

}  // namespace
}  // namespace heddle::test
