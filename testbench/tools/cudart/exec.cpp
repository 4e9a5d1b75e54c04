#include "testbench/tools/cudart/exec.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "isa/support/error.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/io/process.h"
#include "testbench/tools/cudart/program_file.h"

namespace heddle {
namespace {

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

// The loader splits its lists at colons and spaces, so such a path is reached through an open file.
std::string stand_ins_folder() {
  const std::string folder = path_beside(this_program(), "../lib/heddle");
  if (!exists(folder + "/libcudart.so.13")) {
    throw InputError(fmt::format("error: the stand-in CUDA libraries are missing from {}", folder));
  }
  if (folder.find_first_of(":; $") == std::string::npos) return folder;
  return fmt::format("/proc/{}/fd/{}", getpid(), open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

void prepend(const char* variable, const std::string& path) {
  const char* old = std::getenv(variable);
  setenv(variable, (old != nullptr && *old != '\0' ? path + ":" + old : path).c_str(), 1);
}

std::string cannot_run(const std::string& program) {
  return fmt::format("{}: error: cannot run it: {}", program, std::strerror(errno));
}

}  // namespace

std::string locate_program(const std::string& program) {
  if (program.find('/') != std::string::npos) return program;
  if (const std::optional<std::string> found = find_program(program)) return *found;
  throw InputError(fmt::format("{}: error: there is no such program on PATH{}", program,
                               exists(program) ? "; did you mean './" + program + "'?" : ""));
}

void prepare_environment(const std::string& path, const RunOptions& options) {
  if (access(path.c_str(), X_OK) != 0) throw InputError(cannot_run(path));
  const std::string folder = stand_ins_folder();
  const ProgramFile program = inspect_program(path);
  bool needs_cuda = false;
  for (const std::string& library : program.libraries) {
    if (!library.starts_with("libcudart.so") && !library.starts_with("libcuda.so")) continue;
    needs_cuda = true;
    const std::string stand_in = fmt::format("{}/{}", folder, library);
    if (!exists(stand_in)) {
      throw InputError(fmt::format("{}: error: it needs {}; build it with CUDA 12 or 13", path, library));
    }
    if (program.has_rpath) prepend("LD_PRELOAD", stand_in);
  }
  if (program.has_kernels && !needs_cuda)
    throw InputError(fmt::format("{}: error: it {}", path, kStaticRuntimeAdvice));

  prepend("LD_LIBRARY_PATH", folder);
  setenv(kOptionsVariable, pack(options).c_str(), 1);
}

std::string become_program(const std::string& path, const std::vector<std::string>& command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execv(path.c_str(), words.data());
  return cannot_run(path);
}

}  // namespace heddle
