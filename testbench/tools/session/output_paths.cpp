#include "testbench/tools/session/output_paths.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <elf.h>
#include <fcntl.h>
#include <filesystem>
#include <fmt/core.h>
#include <fstream>
#include <map>
#include <string_view>
#include <sys/stat.h>
#include <unistd.h>

#include "isa/support/error.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/io/output_file.h"

namespace heddle {
namespace {

constexpr std::string_view kProcessMark = ".process";

// A named pipe is none: there is room for other files beside it.
bool is_device(const std::string& path) {
  return is_stream(path) && (path.starts_with("/dev/") || path.starts_with("/proc/"));
}

// A run may read these without warning: a program loads modules and libraries, and the report quotes source.
bool is_code(const std::string& path, Contents contents) {
  constexpr std::array kExtensions{".ptx", ".cubin", ".fatbin", ".cu", ".cuh", ".c",   ".cc",
                                   ".cpp", ".cxx",   ".h",      ".hh", ".hpp", ".inl", ".py"};
  if (std::ranges::count(kExtensions, file_extension(path)) != 0) return true;
  if (contents == Contents::kKnown) return false;
  std::string start(SELFMAG, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), SELFMAG);
  return start == ELFMAG || start.starts_with("#!");
}

bool is_open_as(const std::string& path, int descriptor) {
  struct stat named{}, held{};
  return stat(path.c_str(), &named) == 0 && fstat(descriptor, &held) == 0 && named.st_dev == held.st_dev &&
         named.st_ino == held.st_ino;
}

// Empty if the path leads nowhere.
std::string place_of(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(absolute_path(path), ignored);
}

void refuse_replacing(const std::string& path, Contents contents) {
  const auto refuse = [&](bool precious, const char* what) {
    if (precious)
      throw InputError(fmt::format("{}: error: this is {}, and an output would replace it", path, what));
  };
  if (!is_file(path)) return;
  refuse(is_input(path) && path != "/dev/stdout" && path != "/dev/stderr", "an input of the run");
  if (is_stream(path)) return;
  refuse(is_open_as(path, STDIN_FILENO), "an input of the run");
  refuse(is_open_as(path, STDOUT_FILENO), "where standard output goes");
  refuse(is_open_as(path, STDERR_FILENO), "where standard error goes");
  refuse(is_code(path, contents), "source code or a program");
  refuse(file_stem(path).starts_with("heddle-failure") && file_extension(path) == ".vcd",
         "the waveform of an earlier failure");
}

}  // namespace

void check_outputs(const std::vector<std::string>& paths, Contents contents) {
  std::map<std::string, std::size_t> writers;
  for (const std::string& path : paths) ++writers[place_of(path)];
  writers.erase("");
  for (const std::string& path : paths) {
    refuse_replacing(path, contents);
    check_writable(path);
    if (!is_device(path) && writers[place_of(path)] > 1)
      throw InputError(path + ": error: two outputs would go to this file");
  }
}

void share_standard_streams(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
      if (is_file(path) && is_open_as(path, descriptor))
        fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_APPEND);
    }
  }
}

std::string path_for_process(const std::string& path, std::uint32_t number) {
  if (number == 1 || is_device(path)) return path;
  std::filesystem::path place(path);
  return place.replace_filename(
      fmt::format("{}{}{}{}", place.stem().string(), kProcessMark, number, place.extension().string()));
}

std::vector<std::string> files_of_later_processes(const std::string& path) {
  namespace fs = std::filesystem;
  std::vector<std::string> files;
  if (is_device(path)) return files;
  const std::string start = file_stem(path).append(kProcessMark);
  std::error_code error;
  for (fs::directory_iterator entry(fs::path(absolute_path(path)).parent_path(), error), end;
       !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(start)) continue;
    std::uint32_t number = 0;
    std::from_chars(name.data() + start.size(), name.data() + name.size(), number);
    const fs::path file = path_for_process(path, number);
    if (number > 1 && file.filename() == name && is_file(file)) files.push_back(file);
  }
  return files;
}

}  // namespace heddle
