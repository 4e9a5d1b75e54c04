#include "testbench/tools/report/source_excerpt.h"

#include <algorithm>
#include <array>
#include <set>
#include <string_view>
#include <sys/stat.h>

#include "isa/support/error.h"
#include "systemc/host/io/input_file.h"

namespace heddle {
namespace {

constexpr std::size_t kMaxLineBytes = 400;

// A module from someone else can name any file, and the report gets passed on: so only source code is read.
bool is_source_code(const std::string& path) {
  constexpr std::array kExtensions{".ptx", ".cu", ".cuh", ".c",   ".cc",  ".cpp",
                                   ".cxx", ".h",  ".hh",  ".hpp", ".inl", ".py"};
  struct stat status = {};
  return std::ranges::count(kExtensions, file_extension(path)) != 0 && stat(path.c_str(), &status) == 0 &&
         S_ISREG(status.st_mode);
}

// Short gaps between the `used` lines are filled, so that a function reads as a whole.
std::map<std::uint32_t, std::string> read_around(const std::string& path,
                                                 const std::set<std::uint32_t>& used) {
  constexpr std::uint32_t kContext = 2, kMaxGap = 24;
  if (!is_source_code(path)) return {};
  std::string content;
  try {
    content = read_input(path, 64 * kMebibyte);
  } catch (const InputError&) {
    return {};
  }
  std::string_view rest = content;
  if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
  std::map<std::uint32_t, std::string> lines;
  for (std::uint32_t number = 1; !rest.empty(); ++number) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    if (line.ends_with('\r')) line.remove_suffix(1);
    const auto next = used.lower_bound(number);
    const std::uint64_t ahead = next == used.end() ? kMaxGap : *next - number;
    const std::uint64_t behind = next == used.begin() ? kMaxGap : number - *std::prev(next);
    if (std::min(ahead, behind) <= kContext || ahead + behind <= kMaxGap)
      lines[number] = line.substr(0, kMaxLineBytes);
  }
  return lines;
}

}  // namespace

SourceExcerpt ptx_excerpt(const Kernel& kernel) {
  SourceExcerpt remembered{kernel.ptx_file};
  std::set<std::uint32_t> used;
  for (const Origin& origin : kernel.origins) {
    if (origin.ptx_line == 0) continue;
    used.insert(origin.ptx_line);
    remembered.lines.try_emplace(origin.ptx_line, origin.ptx_text.substr(0, kMaxLineBytes));
  }
  SourceExcerpt read{kernel.ptx_file, read_around(kernel.ptx_file, used)};
  const bool unchanged = std::ranges::all_of(remembered.lines, [&](const auto& line) {
    const auto found = read.lines.find(line.first);
    const std::string first_word = line.second.substr(0, line.second.find_first_of(" \t\n;("));
    return found != read.lines.end() && found->second.find(first_word) != std::string::npos;
  });
  return unchanged ? read : remembered;
}

std::vector<SourceExcerpt> source_excerpts(const Kernel& kernel) {
  std::map<std::string, std::set<std::uint32_t>> used;
  for (const Origin& origin : kernel.origins) {
    if (!origin.source_file.empty() && origin.source_line != 0)
      used[origin.source_file].insert(origin.source_line);
  }
  std::vector<SourceExcerpt> excerpts;
  for (const auto& [file, numbers] : used) {
    SourceExcerpt& excerpt = excerpts.emplace_back(SourceExcerpt{file});
    const std::string name = file.substr(file.rfind('/') + 1);
    for (const std::string& path :
         {path_beside(kernel.ptx_file, file), file, path_beside(kernel.ptx_file, name)}) {
      if (excerpt.lines.empty()) excerpt.lines = read_around(path, numbers);
    }
  }
  return excerpts;
}

}  // namespace heddle
