#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "systemc/host/io/process.h"
#include "testbench/cosim/project/source_tree.h"

namespace heddle {

struct Library {
  std::string path;
  std::string fingerprint;  // of all the text and all the tools that went into it
  std::string top_file;
  std::vector<std::string> unused_parameters;
  std::set<std::string> data_names;  // see data_file_names
};

// The shared library of the tree's module `top`, from the cache or newly built. If there is no cache that can
// be written, it lies in `work`. Throws InputError with the tools' messages.
Library cached_or_built(SourceTree& tree, const std::string& top, const TemporaryFolder& work);

// Of texts and their names.
std::string fingerprint(const std::map<std::string, std::string>& texts);

}  // namespace heddle
