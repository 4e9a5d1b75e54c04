#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "testbench/tools/session/run_options.h"

namespace heddle {

// A command-line option, bound to the variable that it sets. A name without dashes is a positional argument.
struct Option {
  std::string name;
  std::string value_name;  // empty for a flag
  std::string help;
  std::function<void(const std::string&)> set;  // throws InputError
  // What to give `set` to restore the variable: nothing if it has its default.
  std::function<std::vector<std::string>()> values;
  bool repeats = false;
};

struct OptionGroup {
  std::string title;
  std::vector<Option> options;
};

Option flag_option(std::string name, bool& target, std::string help);
Option text_option(std::string name, std::string value_name, std::string& target, std::string help);
Option path_option(std::string name, std::string value_name, std::string& target, std::string help);
Option list_option(std::string name, std::string value_name, std::vector<std::string>& target,
                   std::string help);
Option number_option(std::string name, std::optional<std::uint32_t>& target, std::int64_t min,
                     std::int64_t max, std::string help);

// RunOptions' members, group by group.
OptionGroup machine_options(RunOptions& options);
OptionGroup simulation_options(RunOptions& options);
OptionGroup block_options(RunOptions& options);
OptionGroup verilog_options(RunOptions& options);
OptionGroup output_options(RunOptions& options);
OptionGroup waveform_options(RunOptions& options);
// The six above.
std::vector<OptionGroup> all_options(RunOptions& options);
// Those of `heddle exec` alone.
OptionGroup program_options(RunOptions& options);

OptionGroup port_recording_options(RunOptions& options);

// Throws InputError for one of verilog_options that would have no effect.
void check_verilog_options(RunOptions options, bool uses_verilog);

}  // namespace heddle
