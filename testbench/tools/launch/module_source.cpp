#include "testbench/tools/launch/module_source.h"

#include "isa/ptx/parser.h"
#include "systemc/host/io/input_file.h"
#include "testbench/tools/launch/cuda_compiler.h"

namespace heddle {
namespace {

bool is_cuda_source(const std::string& path) { return file_extension(path) == ".cu"; }

}  // namespace

bool is_module_path(const std::string& path) {
  return file_extension(path) == ".ptx" || is_cuda_source(path);
}

ModuleSource load_module_source(const std::string& path) {
  // Reading CUDA source too gives a missing file the usual message.
  std::string text = read_input(path, ptx::kMaxModuleBytes);
  if (is_cuda_source(path)) return CudaCompiler(path).compile();
  return {path, std::move(text), {absolute_path(path)}};
}

std::string compiler_identity(const std::string& path) {
  return is_cuda_source(path) ? CudaCompiler(path).identity() : "";
}

}  // namespace heddle
