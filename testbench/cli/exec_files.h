#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "systemc/config/gpu_config.h"
#include "systemc/io/process.h"
#include "testbench/session/run_options.h"

namespace heddle {

// Records as inputs the program, its standard input, and any file that an argument names: alone, as
// --input=FILE or as -iFILE.
void note_program_inputs(const std::string& program, const CommandLine& command);

// After this no file of an older run can be taken for this one's. Throws InputError.
void replace_older_files(const RunOptions& options, const GpuConfig& config);

// A document in a pipe could not be mended after a crash, and those of two processes would mix. So the
// statistics, the report and the timeline go to temporary files, and to their pipes when the program has
// ended.
class PipedDocuments {
 public:
  // Points the options at those files.
  explicit PipedDocuments(RunOptions& options);

  // Sends each process's documents, and removes the files. Throws InputError.
  void deliver(std::uint32_t processes);

 private:
  std::optional<TemporaryFolder> folder_;
  std::vector<std::pair<std::string, std::string>> routes_;  // from a file to its pipe
};

}  // namespace heddle
