#include "testbench/cosim/rtl_design.h"

#include <cstdlib>
#include <gtest/gtest.h>

#include "isa/support/error.h"
#include "systemc/host/io/process.h"
#include "testbench/cosim/rtl_instance.h"
#include "testbench/tests/unit/support/files.h"

namespace heddle::test {
namespace {

TEST(RtlDesign, AProjectDefinesTheModulesThatItsFilesDeclare) {
  const ScratchFolder folder;
  folder.write("a.txt",
               "// module commented;\nmodule mine; initial $display(\"module quoted;\"); endmodule\n");
  const RtlProject project{.folders = {"."}, .working_folder = folder.path()};
  EXPECT_TRUE(defines_top(project, "mine"));
  for (const char* other : {"commented", "quoted", "a", "heddle_lsu"})
    EXPECT_FALSE(defines_top(project, other)) << other;
  EXPECT_FALSE(defines_top({}, "mine"));

  EXPECT_EQ(snapshot_rtl(project, "heddle_lsu"), "");
  folder.write("a.txt", "");
  EXPECT_TRUE(defines_top(project, "mine")) << "the snapshot keeps the answer";
}

TEST(RtlDesign, ABundledDesignIsBuiltAtItsFirstUseAndStartsFromItsSeed) {
  EXPECT_FALSE(is_bundled("heddle_nothing"));
  EXPECT_THROW(bundled_rtl("heddle_nothing"), InputError);
  if (!find_program("verilator") || !find_program("c++")) GTEST_SKIP() << "needs verilator and c++";
  const ScratchFolder cache;
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
  setenv("HEDDLE_RTL_FLAGS", "-O0", 1);
  const auto before_reset = [](std::uint32_t seed, const char* name) {
    RtlInstance rtl(bundled_rtl("heddle_scoreboard", seed), name);
    const RtlOut<64> first(rtl, "first_o");
    rtl.settle();
    return *first;
  };
  testing::internal::CaptureStderr();
  const std::uint64_t state = before_reset(1, "sm0");
  EXPECT_EQ(before_reset(1, "sm0"), state);
  EXPECT_NE(before_reset(1, "sm1"), state);
  EXPECT_NE(before_reset(2, "sm0"), state);
  EXPECT_EQ(before_reset(0, "sm0"), 0U);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "Building heddle_scoreboard from (heddle)/heddle_scoreboard.sv\n");
}

}  // namespace
}  // namespace heddle::test
