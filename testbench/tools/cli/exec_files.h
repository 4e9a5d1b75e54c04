#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "systemc/config/gpu_config.h"
#include "systemc/host/io/process.h"
#include "testbench/tools/session/run_options.h"

namespace heddle {

// Records as inputs the program, its standard input, and any file that an argument names: alone, as
// --input=FILE or as -iFILE.
void note_program_inputs(const std::string& program, const CommandLine& command);

// After this no file of an older run can be taken for this one's. Throws InputError.
void replace_older_files(const RunOptions& options, const GpuConfig& config);

using OpenFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

// Files in the outputs' places that Heddle did not write. One may be an input that the program opens by a
// name of its own, or just an older file that the user wants replaced.
class ForeignFiles {
 public:
  // Comes before they are replaced. Throws InputError if a compiled program of the command has one's name in
  // it.
  ForeignFiles(const RunOptions& options, const std::string& program, const CommandLine& command);
  ~ForeignFiles();
  ForeignFiles(const ForeignFiles&) = delete;
  ForeignFiles& operator=(const ForeignFiles&) = delete;

  // Comes after they are replaced.
  void watch();
  // The system does not tell who opened a file, and a viewer is no reason to fail the run. So this only
  // warns, and writes the former contents beside the output. Throws InputError.
  void keep_those_opened();

 private:
  struct File {
    std::string path, place;  // as given, and with its links followed
    std::filesystem::perms permissions;
    OpenFile contents;  // which outlive the name
    int watch = -1;
    bool opened = false;
  };

  void read_events();

  std::vector<File> files_;
  int events_ = -1;
};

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
