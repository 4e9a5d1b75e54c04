#include "testbench/cli/exec_files.h"

#include <algorithm>
#include <cstdio>
#include <fmt/core.h>

#include "isa/common/error.h"
#include "systemc/io/attempts.h"
#include "systemc/io/input_file.h"
#include "systemc/io/output_file.h"
#include "testbench/session/output_paths.h"
#include "testbench/session/run_files.h"

namespace heddle {

void note_program_inputs(const std::string& program, const CommandLine& command) {
  note_input(program);
  note_input("/dev/stdin");
  for (const std::string& word : command) {
    note_input(word);
    if (const std::size_t equals = word.find('='); equals != std::string::npos)
      note_input(word.substr(equals + 1));
    if (word.size() > 2 && word[0] == '-' && word[1] != '-') note_input(word.substr(2));
  }
}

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

PipedDocuments::PipedDocuments(RunOptions& options) {
  for (std::string* path : {&options.stats, &options.recording.report, &options.recording.timeline}) {
    if (!is_stream(*path)) continue;
    if (!folder_) folder_.emplace();
    const std::string file = fmt::format("{}/document{}", folder_->path(), routes_.size());
    routes_.emplace_back(file, std::exchange(*path, file));
  }
}

void PipedDocuments::deliver(std::uint32_t processes) {
  Attempts attempts;
  for (const auto& route : routes_) {
    attempts.run([&] {
      OutputFile pipe(route.second);
      for (std::uint32_t number = 1; number <= std::max(processes, 1U); ++number) {
        const std::string file = path_for_process(route.first, number);
        if (is_file(file)) pipe.write(read_input(file, UINT64_MAX));
      }
      pipe.commit();
    });
  }
  folder_.reset();
  attempts.rethrow();
}

}  // namespace heddle
