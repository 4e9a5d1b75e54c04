#include <cerrno>
#include <csignal>
#include <cstring>
#include <fmt/core.h>
#include <system_error>

#include "heddle/types.h"
#include "isa/support/error.h"
#include "testbench/tools/cli/command.h"
#include "testbench/tools/cli/huge_pages.h"
#include "testbench/tools/session/interruption.h"

namespace heddle {

Failed describe(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error))
    return {kBadInput, "heddle: error: this machine is out of memory"};
  if (dynamic_cast<const std::system_error*>(&error))
    return {kBadInput, fmt::format("heddle: error: {}", error.what())};
  std::string message = error.what();
  if (message.starts_with("error: ")) message.insert(0, "heddle: ");
  switch (failure_of(error)) {
    case Failure::kInput:
      return {kBadInput, message};
    case Failure::kMismatch:
      return {kMismatch, message};
    case Failure::kKernel:
    case Failure::kStopped:
      return {kKernelFault, message};
    case Failure::kInternal:
      break;
  }
  return {kInternalError, "heddle: internal error: " + message};
}

}  // namespace heddle

int main(int argc, char* argv[]) {
  using namespace heddle;
  use_huge_pages();
  // A limit on file size is then a failed write like any other.
  std::signal(SIGXFSZ, [](int) {});
  int status = kSuccess;
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    status = dispatch({run_command(), exec_command(), disasm_command(), occupancy_command(), gpus_command(),
                       sweep_command(words), rtl_list_command(), rtl_new_command(), rtl_replay_command(),
                       rtl_bench_command(), plot_command()},
                      words);
    if (std::fflush(stdout) != 0 || std::ferror(stdout)) {
      throw InputError(fmt::format("error: cannot write to standard output: {}", std::strerror(errno)));
    }
  } catch (const std::exception& error) {
    const Failed failed = describe(error);
    std::fflush(stdout);
    std::fprintf(stderr, "%s\n", failed.message.c_str());
    status = failed.status;
  }
  die_if_interrupted();
  return status;
}
