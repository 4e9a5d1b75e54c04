#pragma once

#include <set>
#include <string>
#include <vector>

#include "testbench/cosim/project/preprocessor.h"
#include "testbench/cosim/project/source_tree.h"

namespace heddle {

// What one top module is made of: preprocessed files in an order that Verilator can read, without the modules
// and packages that the top does not use.
struct SourceSelection {
  struct File {
    std::string path, text;
  };
  std::vector<File> files;
  std::string top_file;
  std::set<IncludeRequest> includes;
  std::string errors;                   // the preprocessor's
  std::vector<const SourceFile*> read;  // in their order, with those that only define macros or are not used
};

// The tree must have the module. A name that nothing declares is left for Verilator to report.
SourceSelection select_sources(SourceTree& tree, const std::string& top);

}  // namespace heddle
