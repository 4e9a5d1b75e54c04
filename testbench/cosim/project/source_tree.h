#pragma once

#include <deque>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "systemc/config/embedded_file.h"
#include "testbench/cosim/project/build_settings.h"
#include "testbench/cosim/project/verilog_outline.h"

namespace heddle {

struct SourceFile {
  std::string path;
  std::string text;
  unsigned origin = 0;  // counts the filelists, libraries and folders in the order in which they are searched
  std::set<VerilogName> declares;
};

// The Verilog that a project holds. Each file is read once, so an edit cannot change it halfway through a
// build.
class SourceTree {
 public:
  // `supplied` stands in for what the project lacks.
  SourceTree(BuildSettings settings, std::span<const EmbeddedFile> supplied);

  const BuildSettings& settings() const { return settings_; }
  // Those that may hold Verilog, and the included files that have been found.
  const std::deque<SourceFile>& files() const { return files_; }
  // Verilator's configuration files, and then the filelists' files.
  const std::vector<const SourceFile*>& always_read() const { return always_read_; }
  // Every file in the project's folders and beside its listed files, whatever it holds.
  const std::set<std::string>& paths() const { return paths_; }
  // Not the supplied ones.
  std::set<std::string> modules() const;

  // These give null if there is no such file, and throw InputError if several fit equally well.
  const SourceFile* find_declaration(const VerilogName& name, const std::string& user);
  const SourceFile* find_include(const std::string& name, const std::string& includer);

  // A line for each choice that those made between files that differ.
  const std::set<std::string>& notes() const { return notes_; }

 private:
  void add_folder(const std::string& folder, bool with_subfolders);
  void add_if_verilog(const std::string& path);
  const SourceFile* add(const std::string& path);
  const SourceFile* add(const std::string& path, const std::string& identity, std::string_view text);
  const SourceFile* choose(std::vector<const SourceFile*> files, const std::string& name,
                           const std::string& user);

  BuildSettings settings_;
  std::deque<SourceFile> files_;
  std::map<std::string, const SourceFile*> by_identity_;
  std::multimap<VerilogName, const SourceFile*> by_name_;
  std::vector<const SourceFile*> always_read_;
  std::set<std::string> paths_, notes_;
  unsigned origin_ = 0;
};

}  // namespace heddle
