#pragma once

#include <string>

#include "systemc/host/io/process.h"

namespace heddle {

// $VERILATOR, or else the one on PATH.
std::string verilator_program();

// Runs it in `folder`. The result has its messages, and the file `output` its standard output. Throws
// InputError if there is no Verilator.
ProcessResult run_verilator(const std::string& folder, const CommandLine& arguments,
                            const std::string& output);

// A file's name as a `line directive can carry it: Verilator ends a name at its first space.
std::string name_for_verilator(const std::string& path);

// Verilator's messages with the files' true names, and without its advice on a search path that it never had.
std::string verilator_messages(const std::string& output);

}  // namespace heddle
