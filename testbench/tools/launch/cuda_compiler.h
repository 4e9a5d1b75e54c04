#pragma once

#include <string>

#include "systemc/host/io/process.h"
#include "testbench/tools/launch/module_source.h"

namespace heddle {

// nvcc or clang, as the environment chooses, for one file of CUDA source. Every failure throws InputError.
class CudaCompiler {
 public:
  explicit CudaCompiler(std::string source);

  ModuleSource compile() const;
  std::string identity() const;

  // What compile() gave, without the parts that differ from one compilation of the same code to the next.
  static std::string stable_text(const std::string& ptx);

 private:
  CommandLine nvcc_command() const;
  // Writes Heddle's headers into `folder`.
  CommandLine clang_command(const std::string& folder, const std::string& maths_library) const;

  std::string source_, program_;
  bool is_clang_;
};

}  // namespace heddle
