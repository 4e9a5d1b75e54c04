// The files that are generated from the bundles' field lists and the instruction table are up to date.

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sstream>

#include "testbench/cosim/generate/bundles_package.h"
#include "testbench/cosim/generate/isa_package.h"
#include "testbench/cosim/generate/port_catalog.h"
#include "testbench/tests/rtl/bundles/port_tables.h"
#include "testbench/tests/unit/support/files.h"

namespace heddle::test {
namespace {

void expect_fresh(const char* name, const std::string& wanted) {
  const std::string found = read_file(source_path(name));
  if (std::getenv("HEDDLE_UPDATE_DOCS") != nullptr && found != wanted)
    std::ofstream(source_path(name)) << wanted;
  EXPECT_TRUE(found == wanted) << name << " is stale: run this test once with HEDDLE_UPDATE_DOCS=1";
}

TEST(Generated, ThePackageHasTheBundlesAsTheyAre) {
  expect_fresh("rtl/common/heddle_bundles_pkg.sv", bundles_package());
}

TEST(Generated, TheIsaPackageHasTheInstructionTableAsItIs) {
  expect_fresh("rtl/common/heddle_isa_pkg.sv", isa_package());
}

TEST(Generated, TheManualHasThePortsAsTheyAre) {
  const std::string page = read_file(source_path("docs/ports.md")),
                    marker = "<!-- The rest of this page is generated. -->\n";
  ASSERT_THAT(page, testing::HasSubstr(marker));
  expect_fresh("docs/ports.md", page.substr(0, page.find(marker)) + marker + "\n" + port_tables());
}

TEST(Generated, TheCatalogLeavesOutNoBlock) {
  std::istringstream header(read_file(source_path("systemc/include/heddle/ports.h")) +
                            read_file(source_path("systemc/include/heddle/memory_ports.h")));
  std::vector<std::string> declared, listed;
  for (std::string word, name; header >> word;) {
    if (word == "struct" && header >> name && name.ends_with("Ports")) declared.push_back(name);
  }
  std::erase(declared, "AsyncUnitPorts");  // only a part of four others
  for (const CatalogBlock& block : port_catalog().blocks) listed.emplace_back(block.declaration);
  ASSERT_FALSE(declared.empty());
  EXPECT_THAT(listed, testing::IsSupersetOf(declared));
}

}  // namespace
}  // namespace heddle::test
