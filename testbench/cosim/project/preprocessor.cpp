#include "testbench/cosim/project/preprocessor.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fmt/core.h>

#include "isa/support/error.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/io/names.h"
#include "systemc/host/io/output_file.h"
#include "testbench/cosim/project/verilator.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMaxPreprocessedBytes = 1024 * kMebibyte;
// These levels keep an include of "../../x.svh" inside the folder of the file that asks for it.
constexpr std::string_view kLevels = "/_/_/_/_/_/_/_/_/_/_/_/_";
// A copy's name is its number and then this.
const std::string kCopySuffix = std::string(kLevels) + "/heddle-source";

// `line NUMBER "NAME" LEVEL, where level 1 enters a file and 2 leaves it.
struct LineDirective {
  std::string number, name;
  char level;

  explicit LineDirective(const std::string& line) : level(line.back()) {
    const std::size_t open = line.find('"'), close = line.rfind('"');
    number = split(line, ' ')[1];
    name = line.substr(open + 1, close - open - 1);
  }
  static bool starts(const std::string& line) {
    return line.starts_with("`line ") && std::ranges::count(line, '"') >= 2;
  }
};

// From "%Error: FILE:LINE:COLUMN: Cannot find include file: NAME".
struct MissingInclude {
  std::string file, line, name;
};

std::vector<MissingInclude> missing_includes(const std::string& messages) {
  constexpr std::string_view kStart = "%Error: ", kMiddle = ": Cannot find include file: ";
  std::vector<MissingInclude> missing;
  for (const std::string& line : split(messages, '\n')) {
    const std::size_t middle = line.find(kMiddle);
    if (!line.starts_with(kStart) || middle == std::string::npos) continue;
    std::vector<std::string> place = split(line.substr(kStart.size(), middle - kStart.size()), ':');
    place.resize(2);
    std::string name = line.substr(middle + kMiddle.size());
    if (name.size() > 2 && name.starts_with('\'') && name.ends_with('\''))
      name = name.substr(1, name.size() - 2);
    missing.push_back({place[0], place[1], name});
  }
  return missing;
}

}  // namespace

Preprocessor::Preprocessor(SourceTree& tree)
    : tree_(tree), folder_(fs::canonical(work_.path()).string() + std::string(kLevels)) {}

std::vector<std::string> Preprocessor::run(const std::vector<const SourceFile*>& files) {
  CommandLine arguments = {"-E", "--relative-includes", "-Wno-fatal", "--error-limit", "10000"};
  arguments.insert(arguments.end(), tree_.settings().macros.begin(), tree_.settings().macros.end());
  std::string list;
  for (const SourceFile* file : files) list += name_of_copy(*file) + "\n";
  write_output(folder_ + "/heddle-sources.f", list);
  arguments.insert(arguments.end(), {"-f", "heddle-sources.f"});

  const std::string output = work_.path() + "/output";
  ProcessResult result;
  do {
    result = run_verilator(folder_, arguments, output);
  } while (result.status != 0 && supply_includes(result.output));

  errors_.clear();
  if (const std::vector<MissingInclude> missing = missing_includes(result.output); !missing.empty()) {
    const SourceFile* includer = original(missing[0].file);
    errors_ = fmt::format(
        "{}:{}: error: cannot find the included file '{}'\n  note: name its folder with --rtl-include",
        includer != nullptr ? includer->path : missing[0].file, missing[0].line, missing[0].name);
  } else if (result.status != 0) {
    errors_ = verilator_messages(with_true_names(result.output, true));
    if (errors_.empty()) errors_ = fmt::format("Verilator ended with status {}", result.status);
  }
  std::vector<std::string> texts = split_output(read_input(output, kMaxPreprocessedBytes));
  texts.resize(files.size());
  return texts;
}

std::string Preprocessor::name_of_copy(const SourceFile& file) {
  const auto number = static_cast<std::size_t>(std::ranges::find(copied_, &file) - copied_.begin());
  std::string name = std::to_string(number) + kCopySuffix;
  if (number == copied_.size()) {
    copied_.push_back(&file);
    write_copy(file, folder_ + "/" + name);
  }
  return name;
}

const SourceFile* Preprocessor::original(std::string_view name) const {
  std::size_t number = 0;
  const auto [end, error] = std::from_chars(name.begin(), name.end(), number);
  const bool is_copy = error == std::errc{} && name.substr(end - name.begin()) == kCopySuffix;
  return is_copy && number < copied_.size() ? copied_[number] : nullptr;
}

// Wherever the copy lies, its first line makes Verilator look for its includes in the file's own folder.
void Preprocessor::write_copy(const SourceFile& file, const std::string& path) {
  const std::string name = name_of_copy(file);
  fs::create_directories(fs::path(path).parent_path());
  write_output(path, fmt::format("`line 1 \"{}\" 0\n{}", name, file.text));
}

// Returns whether it found any that were missing.
bool Preprocessor::supply_includes(const std::string& messages) {
  bool supplied = false;
  for (const MissingInclude& missing : missing_includes(messages)) {
    const SourceFile* includer = original(missing.file);
    const IncludeRequest request{missing.name, includer != nullptr ? includer->path : missing.file};
    if (!includes_.insert(request).second) continue;
    const SourceFile* file = tree_.find_include(request.name, request.includer);
    const fs::path place = fs::path(includer != nullptr ? path_beside(missing.file, "") : "") / missing.name;
    const fs::path normal = place.lexically_normal();
    // Nothing is ever written outside the temporary folder.
    const auto levels_up = std::ranges::count(place, fs::path(".."));
    if (file == nullptr || place.is_absolute() || levels_up > std::ranges::count(kLevels, '/')) continue;
    fs::create_directories((folder_ / place).parent_path());
    write_copy(*file, (folder_ / normal).lexically_normal());
    supplied = true;
  }
  return supplied;
}

std::vector<std::string> Preprocessor::split_output(const std::string& output) {
  std::vector<std::string> texts;
  unsigned depth = 0;
  bool entering = false;
  for (const std::string& line : split(output, '\n')) {
    if (!LineDirective::starts(line)) {
      if (!texts.empty()) texts.back() += with_true_names(line, false) + "\n";  // for `__FILE__
      continue;
    }
    LineDirective directive(line);
    const SourceFile* file = original(directive.name);
    if (directive.level == '1' && file != nullptr) {
      texts.emplace_back();
      depth = 0;
      directive.level = '0';
    } else if (directive.level == '1') {
      ++depth;
      // Verilator finds an absolute path by itself. Any other is a copy, whose first line has its name.
      entering = !directive.name.starts_with('/') ||
                 directive.name.starts_with(fs::canonical(work_.path()).string());
      if (entering) continue;
      includes_.insert({directive.name, ""});
    } else if (directive.level == '2') {
      if (depth == 0) continue;
      --depth;
    } else if (entering) {
      if (file == nullptr) continue;
      entering = false;
      directive.level = '1';
    }
    if (texts.empty()) continue;
    texts.back() +=
        fmt::format("`line {} \"{}\" {}\n", directive.number,
                    name_for_verilator(file != nullptr ? file->path : directive.name), directive.level);
  }
  return texts;
}

std::string Preprocessor::with_true_names(std::string text, bool whole_paths) const {
  for (std::size_t at = text.find(kCopySuffix); at != std::string::npos;
       at = text.find(kCopySuffix, at + 1)) {
    const std::size_t start = at == 0 ? 0 : text.find_last_not_of("0123456789", at - 1) + 1;
    const std::size_t length = at + kCopySuffix.size() - start;
    const SourceFile* file = original(std::string_view(text).substr(start, length));
    if (file == nullptr) continue;
    text.replace(start, length,
                 whole_paths ? file->path : name_for_verilator(fs::path(file->path).filename()));
    at = start;
  }
  return text;
}

}  // namespace heddle
