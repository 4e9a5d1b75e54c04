#include "testbench/cudart/exec.h"

#include <cstdio>
#include <cstring>
#include <fmt/core.h>
#include <memory>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

#include "isa/common/error.h"
#include "systemc/io/input_file.h"
#include "testbench/cli/child_program.h"
#include "testbench/cli/command.h"
#include "testbench/session/exec_ledger.h"
#include "testbench/session/output_paths.h"
#include "testbench/session/run_files.h"
#include "testbench/session/session.h"

namespace heddle {
namespace {

// The program may read any file that an argument names, alone, as --input=FILE or as -iFILE.
void note_program_inputs(const std::string& program, const std::vector<std::string>& command) {
  note_input(program);
  note_input("/dev/stdin");
  for (const std::string& word : command) {
    note_input(word);
    if (const std::size_t equals = word.find('='); equals != std::string::npos)
      note_input(word.substr(equals + 1));
    if (word.size() > 2 && word[0] == '-' && word[1] != '-') note_input(word.substr(2));
  }
}

// From here on no file of an older run can be taken for this one's.
void replace_older_files(const RunOptions& options, const GpuConfig& config) {
  std::vector<std::string> paths = options.outputs();
  const std::size_t asked_for = paths.size();
  for (const std::string& path : options.outputs()) {
    for (std::string& file : files_of_later_processes(path)) paths.push_back(std::move(file));
  }
  check_outputs(paths);
  try {
    write_placeholders(options, config);
  } catch (const InputError&) {
    for (const std::string& path : paths) {
      if (!is_stream(path)) std::remove(path.c_str());
    }
    throw;
  }
  for (std::size_t index = asked_for; index < paths.size(); ++index) std::remove(paths[index].c_str());
}

// For a program that returned 0.
int status_after(const ExecLedger::Counts& counts, const RunOptions& options) {
  const auto spoilt = [](int status, const char* cause) {
    fmt::print(stderr, "heddle: error: the program returned 0, but {}\n", cause);
    return status;
  };
  if (counts.failures != 0) return spoilt(kBadInput, "Heddle could not start or could not write a file");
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
  ExecLedger ledger;
  options.ledger = ledger.path();
  prepare_environment(program, options);
  replace_older_files(options, config);

  const int ending = run_as_child([&] {
    fmt::print(stderr, "{}\n", become_program(program, command));
    _exit(kBadInput);
  });

  const ExecLedger::Counts& counts = ledger.counts();
  const bool killed = WIFSIGNALED(ending);
  if (counts.processes == 0 && counts.failures == 0) {
    const std::string why =
        killed ? fmt::format("the program was ended: {}", strsignal(WTERMSIG(ending))) : "";
    write_empty_files(options, config, {why});
  } else if (counts.completed < counts.processes && !options.outputs().empty() && !options.quiet) {
    fmt::print(
        stderr,
        "heddle: note: {} of {} CUDA processes did not exit normally; their files hold the launches that "
        "had ended, and are marked as partial\n",
        counts.processes - counts.completed, counts.processes.load());
  }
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
