#include "testbench/tools/cudart/exec.h"

#include <cstdio>
#include <cstring>
#include <fmt/core.h>
#include <memory>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

#include "isa/support/error.h"
#include "testbench/tools/cli/child_program.h"
#include "testbench/tools/cli/command.h"
#include "testbench/tools/cli/exec_files.h"
#include "testbench/tools/session/exec_ledger.h"
#include "testbench/tools/session/output_paths.h"
#include "testbench/tools/session/run_files.h"
#include "testbench/tools/session/session.h"

namespace heddle {
namespace {

// For a program that returned 0.
int status_after(const ExecLedger::Counts& counts, const RunOptions& options) {
  const auto spoilt = [](int status, const char* cause) {
    fmt::print(stderr, "heddle: error: the program returned 0, but {}\n", cause);
    return status;
  };
  if (counts.status == kMismatch) return spoilt(kMismatch, "Heddle found a mismatch in one of its kernels");
  if (counts.failures != 0) return spoilt(kBadInput, "Heddle could not start or could not write a file");
  if (counts.status != 0) return spoilt(counts.status, "its simulation failed");
  if (counts.stops != 0) return spoilt(kKernelFault, "Heddle stopped one of its kernels");
  if (counts.refusals == 0 || options.allow_refusals) return kSuccess;
  return spoilt(kBadInput,
                "Heddle refused some of its calls or kernels\n"
                "  note: for a program that only probes for features, --allow-refusals keeps its status");
}

int exec(RunOptions options, const std::vector<std::string>& command) {
  if (command.empty())
    throw InputError("error: 'heddle exec' needs a program: heddle exec [OPTIONS] -- PROGRAM [ARGS]");
  const std::string program = locate_program(command.front());
  note_program_inputs(program, command);
  const GpuConfig config = check_options(options);
  share_standard_streams(options.outputs());
  ExecLedger ledger;
  options.ledger = ledger.path();
  PipedDocuments piped(options);
  prepare_environment(program, options);
  ForeignFiles foreign(options, program, command);
  replace_older_files(options, config);
  foreign.watch();

  const int ending = run_as_child([&] {
    fmt::print(stderr, "{}\n", become_program(program, command));
    ++ledger.counts().failures;
    _exit(kBadInput);
  });

  foreign.keep_those_opened();
  const ExecLedger::Counts& counts = ledger.counts();
  const bool killed = WIFSIGNALED(ending);
  if (counts.processes == 0 && counts.failures == 0) {
    const std::string why =
        killed ? fmt::format("the program was ended: {}", strsignal(WTERMSIG(ending))) : "";
    write_empty_files(options, config, {why});
  } else if (counts.completed < counts.processes && !options.outputs().empty() && !options.quiet) {
    fmt::print(stderr,
               "heddle: note: {} did not complete its files; they hold the launches that had ended, and are "
               "marked as partial\n",
               counts.processes == 1 ? "the program" : "at least one CUDA process");
  }
  piped.deliver(counts.processes);
  if (killed) die_like_child(WTERMSIG(ending));
  return WEXITSTATUS(ending) != 0 ? WEXITSTATUS(ending) : status_after(counts, options);
}

}  // namespace

Command exec_command() {
  const auto options = std::make_shared<RunOptions>();
  const auto program = std::make_shared<std::vector<std::string>>();
  std::vector<OptionGroup> groups = all_options(*options);
  groups.insert(groups.begin(), program_options(*options));
  return {"exec",
          "Run an unmodified CUDA program: heddle exec [OPTIONS] -- PROGRAM [ARGS]",
          "Example:\n  nvcc -arch=sm_90 -cudart shared app.cu && heddle exec --stats app.json -- ./a.out",
          std::move(groups),
          [options, program] { return exec(*options, *program); },
          program.get()};
}

}  // namespace heddle
