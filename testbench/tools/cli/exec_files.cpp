#include "testbench/tools/cli/exec_files.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdio>
#include <cstring>
#include <elf.h>
#include <filesystem>
#include <fmt/core.h>
#include <string_view>
#include <sys/inotify.h>
#include <unistd.h>

#include "isa/support/error.h"
#include "systemc/host/io/attempts.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/io/names.h"
#include "systemc/host/io/output_file.h"
#include "testbench/tools/session/output_paths.h"
#include "testbench/tools/session/run_files.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

// The program does not inherit it.
OpenFile read_only(const std::string& path) { return {std::fopen(path.c_str(), "rbe"), std::fclose}; }

// Empty at the end.
std::string next_bytes(const OpenFile& file, std::size_t count = kMebibyte) {
  std::string bytes(count, '\0');
  bytes.resize(file ? std::fread(bytes.data(), 1, count, file.get()) : 0);
  return bytes;
}

// Whether the file has something in it, and does not start as any of Heddle's outputs does.
bool is_foreign(const std::string& path) {
  constexpr std::size_t kStartBytes = 512, kFstVersionOffset = 74;
  constexpr std::array kMarks{"{\n \"format\": ", "content=\"default-src 'none'; script-src",
                              "\"otherData\":{\"gpu\":", "#  cycle sm ", "$version Heddle"};
  const std::string start = next_bytes(read_only(path), kStartBytes);
  return !start.empty() && start.find("Heddle") != kFstVersionOffset &&
         std::ranges::none_of(kMarks,
                              [&](const char* mark) { return start.find(mark) != std::string::npos; });
}

// Whether `program` is compiled, and has a string that is `name` or a path to it.
bool has_file_name(const std::string& program, const std::string& name) {
  if (!is_file(program) || access(program.c_str(), X_OK) != 0) return false;
  const OpenFile file = read_only(program);
  std::string text = next_bytes(file, SELFMAG);
  if (text != ELFMAG) return false;
  const std::string wanted = name + '\0';
  for (std::string more; !(more = next_bytes(file)).empty();) {
    text = text.substr(text.size() - std::min(text.size(), wanted.size())) + more;
    for (std::size_t at = text.find(wanted, 1); at != std::string::npos; at = text.find(wanted, at + 1)) {
      if (text[at - 1] == '/' || std::isgraph(static_cast<unsigned char>(text[at - 1])) == 0) return true;
    }
  }
  return false;
}

}  // namespace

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

ForeignFiles::ForeignFiles(const RunOptions& options, const std::string& program,
                           const CommandLine& command) {
  std::vector<std::string> programs = split(join(command, " "), ' ');  // a wrapper names the real one
  programs.push_back(program);
  for (const std::string& path : options.outputs()) {
    if (!is_file(path) || is_stream(path) || !is_foreign(path)) continue;
    const fs::path name = fs::path(path).filename();
    for (const std::string& candidate : programs) {
      // A bare word, such as "log", is in many a program for other reasons.
      if (name.has_extension() && has_file_name(candidate, name)) {
        throw InputError(
            fmt::format("{}: error: {} names this file, and an output would replace it", path, candidate));
      }
    }
    files_.push_back({path, fs::canonical(path), fs::status(path).permissions(), read_only(path)});
  }
}

ForeignFiles::~ForeignFiles() {
  if (events_ >= 0) close(events_);
}

// The folder is watched, since each new version of an output is another file.
void ForeignFiles::watch() {
  if (!files_.empty()) events_ = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  for (File& file : files_)
    file.watch = inotify_add_watch(events_, fs::path(file.place).parent_path().c_str(), IN_OPEN);
}

void ForeignFiles::read_events() {
  std::array<char, 4096> bytes{};
  for (ssize_t size = 0; (size = read(events_, bytes.data(), bytes.size())) > 0;) {
    for (const char* next = bytes.data(); next < bytes.data() + size;) {
      inotify_event event{};
      std::memcpy(&event, next, sizeof event);
      const std::string_view name = event.len != 0 ? next + sizeof event : "";
      for (File& file : files_) {
        file.opened |= (event.mask & IN_Q_OVERFLOW) != 0 ||
                       (event.wd == file.watch && fs::path(file.place).filename() == name);
      }
      next += sizeof event + event.len;
    }
  }
}

void ForeignFiles::keep_those_opened() {
  if (events_ < 0) return;
  read_events();
  for (File& file : files_) {
    if (!file.opened) continue;
    std::string kept = file.path + ".orig";
    for (unsigned number = 2; path_exists(kept); ++number) kept = fmt::format("{}.orig{}", file.path, number);
    OutputFile copy(kept);
    for (std::string bytes; !(bytes = next_bytes(file.contents)).empty();) copy.write(bytes);
    copy.commit();
    std::error_code ignored;
    fs::permissions(kept, file.permissions, ignored);
    fmt::print(stderr,
               "{}: warning: an output replaced this file, and it was then opened while the program ran\n"
               "  note: if the program needs it, the run is wrong; what it held is now in {}\n",
               file.path, kept);
  }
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
