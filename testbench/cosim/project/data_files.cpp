#include "testbench/cosim/project/data_files.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <fnmatch.h>
#include <vector>

#include "systemc/host/io/input_file.h"
#include "systemc/host/io/names.h"

namespace heddle {
namespace {

// A name may be put together from a folder and "/table.txt", or be made from "table%0d.txt".
std::string pattern_for(const std::filesystem::path& name) {
  std::string pattern;
  bool in_format = false;
  for (const char letter : name.filename().string()) {
    if (!in_format) pattern += letter == '%' ? '*' : letter;
    in_format = letter == '%' || (in_format && std::isdigit(static_cast<unsigned char>(letter)) != 0);
  }
  return pattern;
}

}  // namespace

std::set<std::string> data_file_names(const std::string& verilog) {
  constexpr std::array kWritingModes{R"("w")", R"("wb")", R"("a")", R"("ab")"};
  constexpr std::array kWritingTasks{"$display", "$fdisplay", "$write", "$fwrite", "$dumpfile"};
  if (verilog.find("$readmem") == std::string::npos && verilog.find("$fopen") == std::string::npos) return {};
  std::set<std::string> names = {"%s.hex", "%s.mem", "%s.vmem", "%s.bin", "%s.dat"};
  for (const std::string& line : split(verilog, '\n')) {
    const auto has = [&](const char* text) { return line.find(text) != std::string::npos; };
    const bool opens_to_write = !has(",") || std::ranges::any_of(kWritingModes, has);
    const bool prints = std::ranges::any_of(kWritingTasks, has);
    if (line.starts_with("`line ") || (!has("$readmem") && (has("$fopen") ? opens_to_write : prints)))
      continue;
    const std::vector<std::string> parts = split(line, '"');
    for (std::size_t index = 1; index + 1 < parts.size(); index += 2) names.insert(parts[index]);
  }
  return names;
}

std::set<std::string> data_files(const std::set<std::string>& names,
                                 const std::set<std::string>& project_files) {
  std::set<std::string> files;
  for (const std::string& name : names) {
    if (is_file(name)) files.insert(name);
    const std::string pattern = pattern_for(name);
    if (pattern.find_first_not_of("*.") == std::string::npos) continue;
    for (const std::string& path : project_files) {
      if (fnmatch(pattern.c_str(), path.c_str() + (path.rfind('/') + 1), 0) == 0) files.insert(path);
    }
  }
  return files;
}

}  // namespace heddle
