#pragma once

#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "testbench/tools/session/option.h"

namespace heddle {

enum ExitStatus : int { kSuccess = 0, kMismatch = 1, kBadInput = 2, kKernelFault = 3, kInternalError = 70 };

// A subcommand, whose name is one word or two. `run` owns the variables that the options set.
struct Command {
  std::string name, help;
  std::string examples;
  std::vector<OptionGroup> groups;
  std::function<int()> run;
  // Takes the words from the first positional one on, unparsed, if the command wants them.
  std::vector<std::string>* rest = nullptr;
  bool listed = true;  // in the help
};

Command run_command();
Command exec_command();
Command disasm_command();
Command occupancy_command();
Command gpus_command();
Command plot_command();
Command rtl_list_command();
Command rtl_new_command();
Command rtl_replay_command();
Command rtl_bench_command();
// `words` are the program's own arguments, which Slurm's tasks repeat.
Command sweep_command(const std::vector<std::string>& words);

// Runs the command that the words choose. Throws InputError for bad usage.
int dispatch(const std::vector<Command>& commands, const std::vector<std::string>& words);

struct Failed {
  int status = kInternalError;
  std::string message;
};
Failed describe(const std::exception& error);

}  // namespace heddle
