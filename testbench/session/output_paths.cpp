#include "testbench/session/output_paths.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <elf.h>
#include <filesystem>
#include <fmt/core.h>
#include <fstream>
#include <string_view>

#include "isa/common/error.h"
#include "systemc/io/input_file.h"
#include "systemc/io/output_file.h"

namespace heddle {
namespace {

constexpr std::string_view kProcessMark = ".process";

// A named pipe is none: there is room for other files beside it.
bool is_device(const std::string& path) {
  return is_stream(path) && (path.starts_with("/dev/") || path.starts_with("/proc/"));
}

// A run may read these without warning: a program loads modules and libraries, and the report quotes source.
bool is_code(const std::string& path) {
  constexpr std::array kExtensions{".ptx", ".cubin", ".fatbin", ".cu", ".cuh", ".c",   ".cc",
                                   ".cpp", ".cxx",   ".h",      ".hh", ".hpp", ".inl", ".py"};
  if (std::ranges::count(kExtensions, file_extension(path)) != 0) return true;
  std::string start(SELFMAG, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), SELFMAG);
  return start == ELFMAG || start.starts_with("#!");
}

void refuse_replacing(const std::string& path) {
  const auto refuse = [&](bool precious, const char* what) {
    if (precious)
      throw InputError(fmt::format("{}: error: this is {}, and an output would replace it", path, what));
  };
  if (!is_file(path)) return;
  refuse(is_input(path) && path != "/dev/stdout" && path != "/dev/stderr", "an input of the run");
  if (is_stream(path)) return;
  refuse(is_code(path), "source code or a program");
  refuse(file_stem(path).starts_with("heddle-failure") && file_extension(path) == ".vcd",
         "the waveform of an earlier failure");
}

}  // namespace

void check_outputs(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    refuse_replacing(path);
    check_writable(path);
    const auto clashes = [&](const std::string& other) { return &other != &path && same_file(path, other); };
    if (!path.starts_with("/dev/") && std::ranges::any_of(paths, clashes))
      throw InputError(path + ": error: two outputs would go to this file");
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
