#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "isa/machine/kernel.h"

namespace heddle {

// The lines of a file that a kernel came from, with some around them.
struct SourceExcerpt {
  std::string file;
  std::map<std::uint32_t, std::string> lines;  // by number; empty if the file cannot be read
};

// If the PTX is no longer in its file, as in a fat binary, this has the statements that the kernel remembers.
SourceExcerpt ptx_excerpt(const Kernel& kernel);
// One for each file that the line information names. A file is also sought beside the PTX.
std::vector<SourceExcerpt> source_excerpts(const Kernel& kernel);

}  // namespace heddle
