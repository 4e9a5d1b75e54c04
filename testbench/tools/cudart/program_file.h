#pragma once

#include <string>
#include <vector>

namespace heddle {

// What a program's ELF file says about its use of CUDA. All empty for a script, or a file that cannot be
// read.
struct ProgramFile {
  std::vector<std::string> libraries;  // that it needs
  bool has_kernels = false;            // nvcc or clang built it
  bool has_rpath = false;              // which the loader searches before LD_LIBRARY_PATH
};

ProgramFile inspect_program(const std::string& path);

}  // namespace heddle
