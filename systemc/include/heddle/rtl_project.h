#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace heddle {

// Where a user's Verilog is, and how to build it. The members are the --rtl-* options of `heddle run`, and
// docs/rtl-projects.md has their rules.
struct RtlProject {
  std::vector<std::string> folders;  // each is searched with its subfolders
  std::vector<std::string> filelists;
  std::vector<std::string> defines;  // NAME or NAME=VALUE
  std::vector<std::string> include_folders;
  std::vector<std::string> parameters;  // NAME=VALUE, for each top module that has the parameter
  std::vector<std::string> verilator_options;
  std::uint32_t seed = 1;      // of the state that a design starts from; with 0 it starts from zeros
  std::string working_folder;  // where relative paths start; empty for the current folder

  // Whether it names no Verilog.
  bool empty() const { return folders.empty() && filelists.empty(); }
};

}  // namespace heddle
