#include <cstdlib>
#include <fstream>
#include <gmock/gmock.h>
#include <string>

#include "testbench/tests/unit/random/comparison.h"
#include "testbench/tests/unit/random/random_kernel.h"

namespace heddle::test {
namespace {

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoull(text);
}

// HEDDLE_KERNELS and HEDDLE_FIRST_SEED choose a longer or another batch.
void expect_agreement(Divergence divergence) {
  constexpr unsigned kMostFailures = 5;
  Comparison comparison(divergence);
  const std::uint64_t first = setting("HEDDLE_FIRST_SEED", 0);
  const std::uint64_t end = first + setting("HEDDLE_KERNELS", 100);
  for (std::uint64_t seed = first, failures = 0; seed < end && failures < kMostFailures; ++seed) {
    const auto disagreement = comparison.disagreement(seed);
    if (!disagreement) continue;
    const std::string path = testing::TempDir() + "random_" + std::to_string(seed) + ".ptx";
    const RandomKernel kernel = random_kernel(seed);
    std::ofstream(path) << kernel.ptx;
    ADD_FAILURE() << "seed " << seed << " (" << path << ", " << kernel.blocks << " x " << kernel.threads
                  << " threads): " << *disagreement;
    ++failures;
  }
}

TEST(RandomKernels, AgreeWithIndependentScheduling) { expect_agreement(Divergence::kIndependent); }
TEST(RandomKernels, AgreeInLockstep) { expect_agreement(Divergence::kLockstep); }

TEST(RandomKernels, FollowFromTheirSeedsAndCoverEachConstruct) {
  EXPECT_EQ(random_kernel(7).ptx, random_kernel(7).ptx);
  EXPECT_NE(random_kernel(7).ptx, random_kernel(8).ptx);
  std::string all;
  for (std::uint64_t seed = 0; seed < 30; ++seed) all += random_kernel(seed).ptx;
  for (const char* construct : {"brx.idx", ".callprototype", "sub.u32 %s, %depth", "bar.sync",
                                "bar.warp.sync", "shfl.sync", "atom.", "ld.const", "cvta.local", "exit;"}) {
    EXPECT_NE(all.find(construct), std::string::npos) << construct;
  }
}

}  // namespace
}  // namespace heddle::test
