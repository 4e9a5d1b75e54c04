// The whole load/store unit at its ports. The environment checks every value of every test against plain
// memory; the tests add what it cannot know: cycles, byte enables and the counts of the hardware's rules.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <numeric>
#include <sstream>

#include "systemc/host/io/names.h"
#include "testbench/tests/rtl/lsu/rig.h"
#include "testbench/tests/rtl/lsu/traffic.h"
#include "testbench/tests/unit/support/files.h"

namespace heddle::test {
namespace {

using enum AccessKind;
using enum Space;
using testing::ElementsAre;
using Enables = std::array<std::uint32_t, kLineSectors>;

constexpr std::uint64_t kGlobalBase = MemoryMap().global[0];
constexpr LsuConfig kG80{Coalescing::kInOrder, 128, {16, true, false, false, 2}};
constexpr LsuConfig kGt200{Coalescing::kSegments, 128, kG80.shared};

std::string subject_name(const testing::TestParamInfo<Subject>& info) {
  return std::array{"Verilog", "Model", "Restless", "RtlBlock",
                    "Lockstep"}[static_cast<unsigned>(info.param)];
}

class Directed : public testing::TestWithParam<Subject> {
 protected:
  void start(const Conditions& conditions = {}) {
    rig.reset();
    rig = make_rig(GetParam(), conditions);
    env().fill_shared(0, 1024);
    rig->run();
  }
  void SetUp() override { start(); }
  Environment& env() { return rig->environment(); }

  // Lane l is at offset `first` + l * `stride` of the space.
  LsuRequest strided(Access access, unsigned stride, unsigned first = 0, LaneMask lanes = kAllLanes) {
    LsuRequest request{.lanes = lanes};
    request.set_access(access);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      request.addresses[lane] = (access.space == kGlobal ? kGlobalBase : 0) + first + lane * stride;
    }
    for (Row& row : request.data) env().random.fill(row);
    return request;
  }
  LsuRequest copy(std::uint8_t bytes, unsigned shared_stride) {
    LsuRequest request = strided({kCopyAsync, kGlobal, bytes}, bytes);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) request.data[0][lane] = lane * shared_stride;
    request.data[1].fill(bytes);
    return request;
  }
  // Runs one access alone. Afterwards env().lines has its line requests.
  Environment::LoggedAccess run(const LsuRequest& request) {
    env().lines.clear();
    const std::size_t index = env().submit(request);
    rig->run();
    return env().accesses[index];
  }
  void read_shared_back() {
    for (const unsigned first : {0, 512}) run(strided({kLoad, kShared, 16}, 16, first));
  }
  // The bytes of each transaction.
  std::vector<unsigned> transactions(const LsuRequest& request) {
    run(request);
    std::vector<unsigned> sizes;
    for (const auto& logged : env().lines) sizes.push_back(std::popcount(logged.line.sectors) * kSectorBytes);
    return sizes;
  }
  unsigned wavefronts(const LsuRequest& request) { return run(request).event.wavefronts; }

  std::unique_ptr<Rig> rig;
};

INSTANTIATE_TEST_SUITE_P(Lsu, Directed, testing::Values(Subject::kVerilog, Subject::kLockstep), subject_name);

TEST_P(Directed, EveryWidthAtEveryOffsetEnablesExactlyItsBytes) {
  for (const std::uint8_t bytes : {1, 2, 4, 8, 16}) {
    for (unsigned offset = 0; offset < kLineBytes; offset += bytes) {
      const LaneMask lane = 1U << (offset / bytes * 7 % kWarpSize);
      run(strided({kStore, kGlobal, bytes}, 0, offset, lane));
      Enables enables{};
      enables[offset / 32] = ((1U << bytes) - 1) << offset % 32;
      ASSERT_EQ(env().lines.size(), 1);
      ASSERT_EQ(env().lines[0].line.address, kGlobalBase);
      ASSERT_EQ(env().lines[0].line.byte_enables, enables) << +bytes << " bytes at " << offset;
      ASSERT_EQ(env().lines[0].line.sectors, 1 << offset / 32);
    }
  }
}

// The H100's cycles for each load, from testbench/data/microbenchmarks/memory_banks.
TEST_P(Directed, ALoadTakesAsManyRequestsAsItsBusiestBankOfTagsOrData) {
  for (const auto& [stride, requests] :
       {std::pair{4, 1}, {8, 2}, {12, 1}, {20, 2}, {32, 8}, {128, 32}, {132, 8}})
    EXPECT_EQ(run(strided({kLoad, kGlobal, 4}, stride)).event.requests, requests) << stride;
  EXPECT_EQ(run(strided({kLoad, kGlobal, 16}, 48)).event.requests, 4);
  EXPECT_EQ(run(strided({kLoad, kGlobal, 8}, 24)).event.requests, 2);
  EXPECT_EQ(run(strided({.kind = kLoad, .space = kGlobal, .bytes = 4, .cache = CachePolicy::kBypassL1}, 12))
                .event.requests,
            3);
}

TEST_P(Directed, AStoreMarksAllItsRequestsButTheLast) {
  run(strided({kStore, kGlobal, 4}, 12));
  ASSERT_EQ(env().lines.size(), 3);
  for (unsigned index = 0; index < 3; ++index) EXPECT_EQ(env().lines[index].line.more, index < 2);
}

TEST_P(Directed, EveryWidthAtEveryOffsetIsStoredAndLoadedInEverySpace) {
  for (const Space space : {kGlobal, kShared, kLocal}) {
    for (const std::uint8_t bytes : {1, 2, 4, 8, 16}) {
      for (unsigned first = 0; first < 16; first += bytes) {
        const unsigned stride = space == kLocal ? 0 : 16;
        env().submit(strided({kStore, space, bytes}, stride, first));
        env().submit(strided({kLoad, space, bytes, first % 3 == 0}, stride, first));
      }
      env().submit(strided({kLoad, space, 16}, space == kLocal ? 0 : 16));
    }
  }
  rig->run();
  EXPECT_EQ(env().finished, env().accesses.size());
}

TEST_P(Directed, ExtendsNarrowValues) {
  LsuRequest store = strided({kStore, kShared, 4}, 0, 0, 1);
  store.data[0][0] = 0x8001'7f80;
  run(store);
  const auto load = [&](std::uint8_t bytes, bool sign_extend, unsigned offset) {
    return run(strided({kLoad, kShared, bytes, sign_extend}, 0, offset)).values[0][31];
  };
  EXPECT_EQ(load(1, true, 0), 0xffff'ff80);
  EXPECT_EQ(load(1, false, 0), 0x80);
  EXPECT_EQ(load(1, true, 1), 0x7f);
  EXPECT_EQ(load(2, true, 0), 0x7f80);
  EXPECT_EQ(load(2, true, 2), 0xffff'8001);
  EXPECT_EQ(load(2, false, 2), 0x8001);
}

TEST_P(Directed, DropsAMisalignedAccessAndNamesItsLanes) {
  for (const Space space : {kGlobal, kShared, kLocal}) {
    for (const std::uint8_t bytes : {2, 4, 8, 16}) {
      for (unsigned offset = 1; offset < bytes; ++offset) {
        LsuRequest request = strided({kStore, space, bytes}, 0, 0, 0x7fff'ffff);
        for (const unsigned lane : {offset, 31U}) request.addresses[lane] += offset;
        const LsuEvent event = run(request).event;
        ASSERT_EQ(event.misaligned, 1U << offset);
        ASSERT_EQ(event.wavefronts + event.sectors(), 0);
      }
    }
  }
  read_shared_back();
}

TEST_P(Directed, APrefetchNeverFaultsAndWaitsForNothing) {
  const auto access = run(strided({kPrefetch, kGlobal, 4}, 1, 17));
  EXPECT_EQ(access.event.misaligned, 0);
  EXPECT_EQ(access.done - access.taken, 1);
  ASSERT_EQ(env().lines.size(), 1);
  EXPECT_EQ(env().lines[0].line.op, LineOp::kPrefetch);
  EXPECT_EQ(env().lines[0].line.sectors, 0b0011);
}

TEST_P(Directed, AnAccessWithNoLanesEndsAtOnce) {
  const auto shared = run(strided({kLoad, kShared}, 4, 0, 0));
  EXPECT_EQ(shared.done - shared.taken, 1);
  EXPECT_EQ(shared.event.spaces, LsuEvent::kShared);
  EXPECT_EQ(run(strided({kLoad, kGlobal}, 4, 0, 0)).event.spaces, 0);
}

TEST_P(Directed, EachWayOfAConflictAddsACycle) {
  for (const unsigned ways : {1, 2, 8, 32}) {
    const auto load = run(strided({kLoad, kShared}, 4 * ways, 0, ways == 32 ? 0xff : kAllLanes));
    const unsigned expected = std::min(ways, 8U);
    EXPECT_EQ(load.event.wavefronts, expected);
    EXPECT_EQ(load.event.conflicts, expected - 1);
    EXPECT_EQ(load.issued - load.taken, expected);
    EXPECT_EQ(load.done - load.taken, expected + 2);
  }
  EXPECT_EQ(run(strided({kLoad, kShared, 16}, 16)).event.conflicts, 0);
}

TEST_P(Directed, AGlobalLoadSendsALineACycleAndEndsThreeAfterItsLastReply) {
  const auto load = run(strided({kLoad, kGlobal, 16}, 16));
  ASSERT_EQ(env().lines.size(), 4);
  for (unsigned line = 0; line < 4; ++line) EXPECT_EQ(env().lines[line].cycle, load.taken + 1 + line);
  EXPECT_EQ(load.done, env().replies_taken.back() + 3);
  EXPECT_EQ(load.event.global_sectors, 16);
  EXPECT_EQ(load.event.spaces, LsuEvent::kGlobal);
}

TEST_P(Directed, TakesAnAccessEveryCycle) {
  start({.min_delay = 2, .max_delay = 2});
  for (const Access access :
       {Access{kLoad, kShared}, {kStore, kShared}, {kAtomic, kShared}, {kLoad, kGlobal}, {kStore, kGlobal}}) {
    const std::size_t first = env().accesses.size();
    for (unsigned count = 0; count < 12; ++count) env().submit(strided(access, 4));
    rig->run();
    EXPECT_EQ(env().accesses.back().done - env().accesses[first].done, 11);
  }
}

TEST_P(Directed, WaitsForAFreeId) {
  start({.config = {.lines_in_flight = 3}, .min_delay = 20, .max_delay = 20});
  run(strided({kLoad, kGlobal, 16}, 16));
  ASSERT_EQ(env().lines.size(), 4);
  EXPECT_EQ(env().lines[3].cycle, env().replies_taken.front() + 1);
}

TEST_P(Directed, AReplyWaitsForAnAccessThatHasBegunItsWavefronts) {
  const std::size_t global = env().submit(strided({kLoad, kGlobal}, 4));
  const std::size_t conflicted = env().submit(strided({kLoad, kShared}, 32));
  const std::size_t next = env().submit(strided({kLoad, kShared}, 4));
  rig->run();
  EXPECT_EQ(env().accesses[global].done, env().accesses[conflicted].done + 1);
  EXPECT_EQ(env().accesses[next].done, env().accesses[conflicted].done + 2);
}

TEST_P(Directed, LocalMemoryIsInterleavedByWords) {
  const LsuEvent event = run(strided({kStore, kLocal, 16}, 0, 32)).event;
  ASSERT_EQ(env().lines.size(), 4);
  for (unsigned word = 0; word < 4; ++word) {
    EXPECT_EQ(env().lines[word].line.address, MemoryMap().local_base + (8 + word) * kLineBytes);
    EXPECT_TRUE(env().lines[word].line.local);
  }
  EXPECT_EQ(event.local_sectors, 16);
  EXPECT_EQ(event.spaces, LsuEvent::kLocal);
}

TEST_P(Directed, AGenericAccessMixesTheSpaces) {
  for (const AccessKind kind : {kStore, kLoad}) {
    LsuRequest request = strided({kind, kGeneric, 8}, 0);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      request.addresses[lane] =
          std::array{kGlobalBase + 8 * lane, (std::uint64_t{kSharedWindow} << 32) + 8 * lane,
                     std::uint64_t{kLocalWindow} << 32}[lane % 3];
    }
    const LsuEvent event = run(request).event;
    EXPECT_EQ(event.spaces, LsuEvent::kGlobal | LsuEvent::kShared | LsuEvent::kLocal);
    EXPECT_EQ(event.global_sectors, 8);
    EXPECT_EQ(event.local_sectors, 8);
  }
}

TEST_P(Directed, SharedAtomicsOnOneWordTakeTurns) {
  for (unsigned op = 0; op <= static_cast<unsigned>(AtomicOp::kCompareAndSwap); ++op) {
    for (const std::uint8_t bytes : {4, 8}) {
      Access access{kAtomic, kShared, bytes};
      access.atomic_op = static_cast<AtomicOp>(op);
      if (bytes == 8 &&
          (access.atomic_op == AtomicOp::kIncrement || access.atomic_op == AtomicOp::kDecrement))
        continue;
      for (const AtomicType type : {AtomicType::kUnsigned, AtomicType::kSigned}) {
        access.atomic_type = type;
        LsuRequest request = strided(access, 0, op * bytes, 0xff);
        for (Row& row : request.data) {
          for (std::uint32_t& word : row) word = env().random.pick({0U, 0U, 3U, ~0U});
        }
        EXPECT_EQ(wavefronts(request), 8);
      }
    }
  }
  EXPECT_EQ(wavefronts(strided({kReduce, kShared}, 4)), 1);
  read_shared_back();
}

TEST_P(Directed, GlobalAtomicsArePassedOnWithNoTwoLanesInAWord) {
  Access access{kAtomic, kGlobal, 8};
  access.atomic_op = AtomicOp::kCompareAndSwap;
  access.atomic_type = AtomicType::kF64;
  access.cache = CachePolicy::kBypassL1;
  LsuRequest request = strided(access, 8, 0, 0b111);
  request.addresses[2] = request.addresses[0];
  run(request);
  ASSERT_EQ(env().lines.size(), 2);
  const LineRequest& line = env().lines[1].line;
  EXPECT_EQ(env().lines[0].line.byte_enables, Enables{0xffff});
  EXPECT_EQ(line.byte_enables, Enables{0xff});
  EXPECT_EQ(line.op, LineOp::kAtomic);
  EXPECT_EQ(line.atomic_op, AtomicOp::kCompareAndSwap);
  EXPECT_EQ(line.atomic_type, AtomicType::kF64);
  EXPECT_EQ(line.atomic_bytes, 8);
  EXPECT_EQ(line.cache, CachePolicy::kBypassL1);
  EXPECT_EQ(line.compare[4], request.data[3][2] & 0xff);

  const auto reduction = run(strided({kReduce, kGlobal}, 4));
  EXPECT_EQ(env().lines.at(0).line.op, LineOp::kReduce);
  EXPECT_EQ(reduction.done - reduction.taken, 1);
}

TEST_P(Directed, AMatrixTakesAWavefront) {
  for (const std::uint8_t matrices : {1, 2, 4}) {
    for (const bool transpose : {false, true}) {
      for (const AccessKind kind : {kLoadMatrix, kStoreMatrix}) {
        const auto bytes = static_cast<std::uint8_t>(4 * matrices);
        EXPECT_EQ(wavefronts(strided({kind, kShared, bytes, false, transpose}, 16)), matrices);
      }
      read_shared_back();
    }
  }
  EXPECT_EQ(wavefronts(strided({kLoadMatrix, kShared, 4}, 128)), 8);
  EXPECT_EQ(run(strided({kLoadMatrix, kShared, 4}, 16, 0, 0xffff'fffe)).values[0][1], 0);
}

TEST_P(Directed, ACopyFillsWhatItDoesNotReadWithZeros) {
  for (const std::uint8_t bytes : {4, 8, 16}) {
    LsuRequest request = copy(bytes, bytes);
    EXPECT_EQ(run(request).copy_wavefronts, bytes / 4);
    read_shared_back();
    for (unsigned lane = 0; lane < kWarpSize; ++lane) request.data[1][lane] = lane % (bytes + 2);
    request.addresses[0] = 1;  // it reads nothing, so it may point anywhere
    EXPECT_EQ(run(request).event.spaces, LsuEvent::kGlobal);
    read_shared_back();
  }
  const auto conflicted = run(copy(4, 16));
  EXPECT_EQ(conflicted.copy_wavefronts, 4);
  EXPECT_EQ(conflicted.copy_conflicts, 3);
  read_shared_back();
}

// The H100's counts of sectors.
TEST_P(Directed, ACopyRoundTheL1ReadsASectorTwiceIfItsHalvesPart) {
  LsuRequest request = copy(16, 16);
  request.cache = CachePolicy::kBypassL1;
  EXPECT_EQ(run(request).event.global_sectors, 16);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) request.data[0][lane] = 16 * (lane % 2 * 16 + lane / 2);
  EXPECT_EQ(run(request).event.global_sectors, 32);
  read_shared_back();
  request.cache = CachePolicy::kAllLevels;
  EXPECT_EQ(run(request).event.global_sectors, 16);
}

// The examples of the CUDA C Programming Guide for compute capability 1.x, on one half-warp.
TEST_P(Directed, G80CoalescesOnlyLanesInOrder) {
  start({.config = kG80});
  const std::vector<unsigned> one_each(16, 32);
  LsuRequest floats = strided({kLoad, kGlobal}, 4, 64, 0xffff);
  EXPECT_THAT(transactions(floats), ElementsAre(64));
  std::swap(floats.addresses[3], floats.addresses[4]);
  EXPECT_EQ(transactions(floats), one_each);
  EXPECT_EQ(transactions(strided({kLoad, kGlobal}, 4, 4, 0xffff)), one_each);
  EXPECT_EQ(transactions(strided({kLoad, kGlobal, 2}, 2, 0, 0xffff)), one_each);
  EXPECT_THAT(transactions(strided({kStore, kGlobal}, 4, 0, 0x0001'0100)), ElementsAre(64, 64));
  EXPECT_THAT(transactions(strided({kLoad, kGlobal, 8}, 8)), ElementsAre(128, 128));
  EXPECT_THAT(transactions(strided({kLoad, kGlobal, 16}, 16, 0, 0xffff)), ElementsAre(128, 128));
  EXPECT_EQ(transactions(strided({kLoad, kGlobal, 16}, 16, 128, 0xffff)), one_each);
}

TEST_P(Directed, Gt200ShrinksSegments) {
  start({.config = kGt200});
  LsuRequest floats = strided({kLoad, kGlobal}, 4, 0, 0xffff);
  std::swap(floats.addresses[3], floats.addresses[4]);
  EXPECT_THAT(transactions(floats), ElementsAre(64));
  EXPECT_THAT(transactions(strided({kLoad, kGlobal}, 4, 4, 0xffff)), ElementsAre(128));
  EXPECT_THAT(transactions(strided({kLoad, kGlobal}, 4, 68, 0xffff)), ElementsAre(64, 32));
  EXPECT_THAT(transactions(strided({kLoad, kGlobal, 1}, 4, 0, 0xffff)), ElementsAre(32, 32));
  EXPECT_THAT(transactions(strided({kLoad, kGlobal, 2}, 8, 0, 0xffff)), ElementsAre(64, 64));
  EXPECT_THAT(transactions(strided({kStore, kGlobal}, 4)), ElementsAre(64, 64));
}

TEST_P(Directed, G80ServesHalfWarpsFromSixteenBanks) {
  start({.config = kG80});
  for (const unsigned stride : {1, 2, 3, 8}) {
    const auto load = run(strided({kLoad, kShared}, 4 * stride));
    EXPECT_EQ(load.event.wavefronts, 2 * std::gcd(stride, 16));
    EXPECT_EQ(load.issued - load.taken, 4 * std::gcd(stride, 16));
  }
  LsuRequest request = strided({kLoad, kShared}, 0);
  EXPECT_EQ(wavefronts(request), 2);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) request.addresses[lane] = 4 * (lane * 5 % 16);
  EXPECT_EQ(wavefronts(request), 2);
  // Only one word is broadcast in a wavefront.
  for (unsigned lane = 0; lane < kWarpSize; ++lane) request.addresses[lane] = 4 * (lane / 8);
  EXPECT_EQ(wavefronts(request), 4);
}

TEST_P(Directed, CostsWhatEachRecordedPatternCostTheH100) {
  const unsigned shared_bytes = env().conditions.map.shared_bytes;
  env().fill_shared(0, std::min(shared_bytes, 16384U));
  std::istringstream table(read_file(source_path("testbench/data/silicon/lsu/patterns.csv")));
  std::vector<std::pair<std::size_t, unsigned>> costs;
  std::string text;
  for (std::getline(table, text); std::getline(table, text);) {
    const std::vector<std::string> cells = split(trimmed(text), ',');
    LsuRequest request = strided(
        {cells[0].ends_with("load") ? kLoad : kStore, cells[0].starts_with("shared") ? kShared : kGlobal,
         static_cast<std::uint8_t>(std::stoi(cells[1]))},
        0, 0, 0);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      if (cells.at(3 + lane).empty()) continue;
      const unsigned offset = std::stoi(cells[3 + lane]);
      request.lanes |= 1U << lane;
      request.addresses[lane] += offset;
      // Lanes that meet only because a small memory wraps store the same.
      for (Row& row : request.data) row[lane] = offset % shared_bytes * 0x01010101;
    }
    costs.emplace_back(env().submit(request), std::stoi(cells[2]));
  }
  rig->run();
  ASSERT_EQ(costs.size(), 1200);
  for (const auto& [index, cost] : costs) {
    const LsuEvent& event = env().accesses[index].event;
    ASSERT_EQ(event.global_sectors + event.wavefronts, cost) << "row " << index - costs[0].first;
  }
}

TEST(LsuCounters, AreNsightComputes) {
  const auto rig = make_rig(Subject::kModel, {});
  const auto submit = [&](Access access, unsigned stride, LaneMask lanes = kAllLanes) {
    LsuRequest request{.lanes = lanes};
    request.set_access(access);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      request.addresses[lane] = (access.space == kGlobal ? kGlobalBase : 0) + lane * stride;
      request.data[0][lane] = access.kind == kCopyAsync ? 4096 + 4 * lane : 0;
      request.data[1][lane] = 4;
    }
    rig->environment().submit(request);
  };
  submit({kLoad, kGlobal}, 8);
  submit({kCopyAsync, kGlobal}, 4);
  submit({kStore, kGlobal}, 4, 0xff);
  submit({kLoad, kShared}, 16);
  submit({kLoad, kShared}, 4, 0);
  submit({kLoadMatrix, kShared, 8}, 16);
  submit({kReduce, kShared}, 0);
  submit({kStore, kLocal}, 0);
  rig->run();
  const Counters counters = rig->counters();
  Counters::Values counted = counters.values();
  std::erase_if(counted, [](const auto& entry) { return entry.second == 0; });
  EXPECT_EQ(counted, (Counters::Values{{"global_load_requests", 2},
                                       {"global_load_sectors", 12},
                                       {"global_store_requests", 1},
                                       {"global_store_sectors", 1},
                                       {"shared_load_requests", 2},
                                       {"shared_load_wavefronts", 6},
                                       {"shared_load_conflicts", 3},
                                       {"matrix_load_requests", 1},
                                       {"shared_copy_requests", 1},
                                       {"shared_copy_wavefronts", 1},
                                       {"shared_atomic_requests", 1},
                                       {"shared_atomic_wavefronts", 32},
                                       {"shared_atomic_same_word_wavefronts", 31},
                                       {"local_store_requests", 1},
                                       {"local_store_sectors", 4}}));
}

// Each seed is one chip, and 500 accesses on it. HEDDLE_SEED is the first, and HEDDLE_ACCESSES the total.
constexpr unsigned kAccessesPerSeed = 500;
unsigned first_seed() { return setting("HEDDLE_SEED", 1); }
unsigned seeds(unsigned accesses) {
  return (setting("HEDDLE_ACCESSES", accesses) + kAccessesPerSeed - 1) / kAccessesPerSeed;
}

TEST(RandomVerilog, MatchesPlainMemoryAcrossResets) {
  std::uint64_t accesses = 0, cycles = 0;
  for (unsigned seed = first_seed(); seed < first_seed() + seeds(25000); ++seed) {
    // Other traffic is cut short by the reset that starts the run.
    const auto rig = make_rig(Subject::kVerilog, random_conditions(~seed));
    RandomTraffic cut_short(rig->environment(), kAccessesPerSeed);
    ASSERT_NO_THROW(rig->run(100 + seed % 200)) << "before the reset of HEDDLE_SEED=" << seed;
    rig->restart(random_conditions(seed));
    RandomTraffic traffic(rig->environment(), kAccessesPerSeed);
    rig->run();
    ASSERT_GE(rig->environment().finished, kAccessesPerSeed);
    accesses += kAccessesPerSeed;
    cycles += rig->cycle();
  }
  std::cout << accesses << " random accesses in " << cycles << " cycles\n";
}

std::uint64_t cycles_of_random_traffic(Subject subject, unsigned seed) {
  const auto rig = make_rig(subject, random_conditions(seed));
  RandomTraffic traffic(rig->environment(), kAccessesPerSeed);
  rig->run();
  return rig->cycle();
}

TEST(RandomLockstep, ModelAndVerilogAgreeInEveryCycle) {
  for (unsigned seed = first_seed(); seed < first_seed() + seeds(20000); ++seed) {
    ASSERT_GT(cycles_of_random_traffic(Subject::kLockstep, seed), kAccessesPerSeed);
  }
}

TEST(RandomBlocks, AResetInTheMiddleOfTrafficLeavesNothingBehind) {
  for (const Subject subject : {Subject::kRtlBlock, Subject::kLockstep}) {
    for (unsigned seed = first_seed(); seed < first_seed() + 3; ++seed) {
      const auto rig = make_rig(subject, random_conditions(seed));
      RandomTraffic cut_short(rig->environment(), kAccessesPerSeed);
      rig->run(300 + seed % 200);
      ASSERT_FALSE(rig->environment().drained());
      rig->restart(random_conditions(seed));
      RandomTraffic traffic(rig->environment(), kAccessesPerSeed);
      rig->run();
      EXPECT_GE(rig->environment().finished, kAccessesPerSeed);
    }
  }
}

TEST(RandomBlocks, SleepingAndClockGatingChangeNoCycle) {
  for (unsigned seed = first_seed(); seed < first_seed() + seeds(5000); ++seed) {
    const std::uint64_t cycles = cycles_of_random_traffic(Subject::kModel, seed);
    EXPECT_EQ(cycles_of_random_traffic(Subject::kRestless, seed), cycles) << "HEDDLE_SEED=" << seed;
    EXPECT_EQ(cycles_of_random_traffic(Subject::kRtlBlock, seed), cycles) << "HEDDLE_SEED=" << seed;
  }
}

}  // namespace
}  // namespace heddle::test
