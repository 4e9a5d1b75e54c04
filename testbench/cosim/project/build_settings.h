#pragma once

#include <string>
#include <vector>

#include "heddle/rtl_project.h"

namespace heddle {

// A project with its filelists and Verilator's options taken apart. Paths lead from the current folder.
struct BuildSettings {
  std::vector<std::string> listed_files;  // all are read, in this order
  std::vector<std::string> libraries;     // -v files and -y folders, which are read on demand
  std::vector<std::string> folders;       // the same, with their subfolders
  std::vector<std::string> include_folders;
  std::vector<std::string> list_folders;  // where the filelists' relative paths start
  std::vector<std::string> macros;        // -DNAME=VALUE and -UNAME
  std::vector<std::string> parameters;    // NAME=VALUE
  std::vector<std::string> options;       // all else, for Verilator
};

// Throws InputError, which names the option, or the filelist and its line.
BuildSettings read_settings(const RtlProject& project);

}  // namespace heddle
