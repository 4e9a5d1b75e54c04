#include "testbench/cosim/project/verilator.h"

#include <cstdlib>
#include <string_view>
#include <vector>

#include "isa/support/error.h"
#include "systemc/host/io/names.h"

namespace heddle {
namespace {

constexpr std::string_view kNoBreakSpace = "\xc2\xa0";

}  // namespace

std::string verilator_program() {
  const char* chosen = std::getenv("VERILATOR");
  return chosen != nullptr && *chosen != '\0' ? chosen : "verilator";
}

ProcessResult run_verilator(const std::string& folder, const CommandLine& arguments,
                            const std::string& output) {
  const std::string program = verilator_program();
  if (program.find('/') == std::string::npos && !find_program(program))
    throw InputError("error: building Verilog needs Verilator, and there is no '" + program + "' on PATH");
  CommandLine command = {"sh",   "-c",   R"(cd "$1" && exec >"$2" && shift 2 && exec "$@")", "sh", folder,
                         output, program};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run_process(command);
}

std::string name_for_verilator(const std::string& path) {
  std::string name;
  for (const char letter : path) {
    if (letter == ' ') {
      name += kNoBreakSpace;
    } else {
      // An assertion's message has the name inside a format string.
      name += std::string_view("\"%\\\t\r\n").find(letter) == std::string_view::npos ? letter : '?';
    }
  }
  return name;
}

std::string verilator_messages(const std::string& output) {
  std::vector<std::string> kept;
  bool in_advice = false;
  for (std::string& line : split(output, '\n')) {
    if (!line.starts_with(' ')) in_advice = false;
    in_advice |= line.find("there's no search path") != std::string::npos ||
                 line.find("... Looked in:") != std::string::npos;
    for (std::size_t at = 0; (at = line.find(kNoBreakSpace, at)) != std::string::npos;)
      line.replace(at, kNoBreakSpace.size(), " ");
    if (!in_advice) kept.push_back(std::move(line));
  }
  return trimmed(join(kept, "\n"));
}

}  // namespace heddle
