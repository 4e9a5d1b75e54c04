#pragma once

#include <set>
#include <string>
#include <vector>

#include "systemc/host/io/process.h"
#include "testbench/cosim/project/source_tree.h"

namespace heddle {

struct IncludeRequest {
  std::string name, includer;
  auto operator<=>(const IncludeRequest&) const = default;
};

// Verilator's preprocessor, run on copies of a tree's files. Each copy has a folder to itself, in which it
// gets the files that Verilator says it includes. So two folders can have different headers of one name, and
// Verilator never sees a path that it cannot handle.
class Preprocessor {
 public:
  explicit Preprocessor(SourceTree& tree);

  // The text of each file. Its `line directives have the true paths. There is text even if errors() has some.
  std::vector<std::string> run(const std::vector<const SourceFile*>& files);
  // Of the last run.
  const std::string& errors() const { return errors_; }
  // Of all runs, whether or not there was such a file.
  const std::set<IncludeRequest>& includes() const { return includes_; }

 private:
  std::string name_of_copy(const SourceFile& file);
  const SourceFile* original(std::string_view name) const;
  void write_copy(const SourceFile& file, const std::string& path);
  bool supply_includes(const std::string& messages);
  std::vector<std::string> split_output(const std::string& output);
  std::string with_true_names(std::string text, bool whole_paths) const;

  SourceTree& tree_;
  TemporaryFolder work_;
  std::string folder_;  // in which Verilator runs
  std::vector<const SourceFile*> copied_;
  std::set<IncludeRequest> includes_;
  std::string errors_;
};

}  // namespace heddle
