#include "testbench/cosim/project/build_cache.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>
#include <fmt/core.h>
#include <span>
#include <unistd.h>

#include "isa/support/error.h"
#include "systemc/config/embedded_file.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/io/names.h"
#include "systemc/host/io/output_file.h"
#include "testbench/cosim/project/data_files.h"
#include "testbench/cosim/project/source_selection.h"
#include "testbench/cosim/project/verilator.h"

namespace heddle {

std::span<const EmbeddedFile> verilated_support_files();

namespace {

namespace fs = std::filesystem;
using Texts = std::map<std::string, std::string>;

constexpr std::uint64_t kMaxCachedBytes = 1024 * kMebibyte;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// Empty if there is none that can be written.
fs::path cache_folder() {
  const fs::path base = variable("XDG_CACHE_HOME"), home = variable("HOME");
  if (base.empty() && home.empty()) return {};
  const fs::path folder = fs::absolute(base.empty() ? home / ".cache" : base) / "heddle" / "rtl";
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  return access(folder.c_str(), W_OK) == 0 ? folder : fs::path();
}

// Tools are too large to read at every run.
std::string tool_stamp(const std::string& program) {
  const std::string path =
      program.find('/') == std::string::npos ? find_program(program).value_or("") : program;
  if (!is_file(path)) return program;
  return fmt::format("{} {} {}", path, fs::file_size(path),
                     fs::last_write_time(path).time_since_epoch().count());
}

std::string tools_fingerprint() {
  Texts texts;
  for (const EmbeddedFile& file : verilated_support_files()) texts[std::string(file.name)] = file.text;
  for (const char* name : {"VERILATOR", "VERILATOR_ROOT", "CXX", "HEDDLE_RTL_FLAGS"})
    texts["variables"] += variable(name) + "\n";
  for (const std::string& tool : {verilator_program(), verilator_program() + "_bin", variable("CXX"),
                                  std::string("c++"), variable("VERILATOR_ROOT") + "/bin/verilator_bin"})
    texts["tools"] += tool_stamp(tool) + "\n";
  return fingerprint(texts);
}

// All that is known to decide a build before Verilator has run.
std::string tree_fingerprint(const SourceTree& tree, const std::string& tools) {
  const BuildSettings& settings = tree.settings();
  Texts texts = {{"tools", tools},
                 {"listed", join(settings.listed_files, "\n")},
                 {"macros", join(settings.macros, "\n")},
                 {"parameters", join(settings.parameters, "\n")},
                 {"options", join(settings.options, "\n")}};
  for (const SourceFile& file : tree.files()) texts[fmt::format("{} {}", file.origin, file.path)] = file.text;
  return fingerprint(texts);
}

// An included file can lie anywhere and have any name, and a new file can come to hide it.
std::string includes_fingerprint(SourceTree& tree, const std::set<IncludeRequest>& includes) {
  Texts texts;
  for (const IncludeRequest& request : includes) {
    if (const SourceFile* file = tree.find_include(request.name, request.includer))
      texts[request.includer + "\n" + request.name] = file->path + "\n" + file->text;
  }
  return fingerprint(texts);
}

// A design shows only its files' own names, so a copy of the project elsewhere has the same fingerprint.
std::string design_fingerprint(const SourceSelection& selection, const CommandLine& options,
                               const std::string& tools) {
  Texts texts = {{"tools", tools}, {"options", join(options, "\n")}};
  for (const SourceSelection::File& file : selection.files) {
    std::string& text = texts[std::to_string(texts.size())];
    for (std::string& line : split(file.text, '\n')) {
      const std::size_t quote = line.find('"'), slash = line.rfind('/');
      if (line.starts_with("`line ") && slash != std::string::npos) line.erase(quote + 1, slash - quote);
      text += line + "\n";
    }
  }
  return fingerprint(texts);
}

// What a tree gave when it was last built, so that an unchanged one needs no tool. A line for each value,
// after a letter that says what it is.
struct Record {
  Library library;
  std::set<IncludeRequest> includes;
  std::string of_includes;

  std::string text() const {
    std::string lines = fmt::format("F{}\nT{}\nH{}\n", library.fingerprint, library.top_file, of_includes);
    for (const std::string& name : library.unused_parameters) lines += "U" + name + "\n";
    for (const std::string& name : library.data_names) lines += "D" + name + "\n";
    for (const IncludeRequest& request : includes)
      lines += "B" + request.includer + "\nI" + request.name + "\n";
    return lines;
  }

  static Record parse(const std::string& text) {
    Record record;
    std::string includer;
    for (const std::string& line : split(text, '\n')) {
      const std::string value = line.substr(line.empty() ? 0 : 1);
      if (line.starts_with('F')) record.library.fingerprint = value;
      if (line.starts_with('T')) record.library.top_file = value;
      if (line.starts_with('H')) record.of_includes = value;
      if (line.starts_with('U')) record.library.unused_parameters.push_back(value);
      if (line.starts_with('D')) record.library.data_names.insert(value);
      if (line.starts_with('B')) includer = value;
      if (line.starts_with('I')) record.includes.insert({value, includer});
    }
    return record;
  }
};

class Builder {
 public:
  Builder(SourceTree& tree, const std::string& top, const TemporaryFolder& work)
      : tree_(tree), top_(top), work_(work.path()), sources_(work_ / "sources") {}

  Library library() {
    const std::string record_path = in_cache(tree_fingerprint(tree_, tools_), "record");
    if (!cache_.empty() && is_file(record_path)) {
      Record record = Record::parse(read_input(record_path, kMaxCachedBytes));
      record.library.path = in_cache(record.library.fingerprint, "so");
      if (includes_fingerprint(tree_, record.includes) == record.of_includes && loads(record.library.path))
        return record.library;
    }
    const Record record = build();
    if (!cache_.empty()) write_output(record_path, record.text());
    return record.library;
  }

 private:
  std::string in_cache(const std::string& key, const char* extension) const {
    return cache_ / fmt::format("{}-{}.{}", top_, key, extension);
  }

  // It may be missing, damaged, or from another kind of machine.
  static bool loads(const std::string& library) {
    return dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr;
  }

  [[noreturn]] void fail(const SourceSelection& selection, const std::string& messages) const {
    throw InputError(fmt::format("{}: error: cannot build {}\n{}", selection.top_file, top_, messages));
  }

  Record build() {
    const SourceSelection selection = select_sources(tree_, top_);
    for (const std::string& note : tree_.notes()) fmt::print(stderr, "{}\n", note);
    if (!selection.errors.empty()) fail(selection, selection.errors);
    write_sources(selection);

    Library library{.top_file = selection.top_file, .unused_parameters = unused_parameters()};
    CommandLine options = {"--trace", "--x-assign", "unique"};
    options.insert(options.end(), tree_.settings().options.begin(), tree_.settings().options.end());
    std::string verilog;
    for (const std::string& parameter : tree_.settings().parameters) {
      if (std::ranges::count(library.unused_parameters, split(parameter, '=').front()) != 0) continue;
      options.push_back("-G" + parameter);
      verilog += parameter + "\n";
    }
    for (const SourceSelection::File& file : selection.files) verilog += file.text;
    library.data_names = data_file_names(verilog);
    library.fingerprint = design_fingerprint(selection, options, tools_);

    const std::string built = work_ / "out" / "design.so";
    library.path = cache_.empty() ? built : in_cache(library.fingerprint, "so");
    if (!loads(library.path)) {
      compile(selection, options);
      if (!cache_.empty()) {
        make_output_folder(cache_);
        write_output(library.path, read_input(built, kMaxCachedBytes));
      }
    }
    return {library, selection.includes, includes_fingerprint(tree_, selection.includes)};
  }

  // The extensions stay, since an option such as +1364-2005ext+v gives each its own language.
  void write_sources(const SourceSelection& selection) const {
    make_output_folder(sources_);
    std::string list;
    for (std::size_t index = 0; index < selection.files.size(); ++index) {
      const auto& [path, text] = selection.files[index];
      const std::string name =
          std::to_string(index) + (has_verilog_extension(path) ? file_extension(path) : ".sv");
      write_output(sources_ / name, text);
      list += name + "\n";
    }
    write_output(sources_ / "files.f", list);
  }

  // Verilator lists the parameters that the top lacks, and stops. One that no top has makes it stop early.
  std::vector<std::string> unused_parameters() const {
    const BuildSettings& settings = tree_.settings();
    if (settings.parameters.empty()) return {};
    const std::string stopper = "HeddleStopsHere", marker = "were not found in the design:";
    CommandLine arguments = {"--lint-only", "--no-timing", "-Wno-fatal", "--top-module",
                             top_,          "-f",          "files.f",    "-G" + stopper + "=0"};
    arguments.insert(arguments.end(), settings.options.begin(), settings.options.end());
    for (const std::string& parameter : settings.parameters) arguments.push_back("-G" + parameter);
    const std::string output = run_verilator(sources_, arguments, "/dev/null").output;
    const std::size_t start = output.find(marker);
    if (start == std::string::npos) return {};  // the build reports what is wrong
    std::vector<std::string> names =
        split(trimmed(split(output.substr(start + marker.size()), '\n').front()), ' ');
    std::erase(names, stopper);
    return names;
  }

  void compile(const SourceSelection& selection, const CommandLine& options) const {
    for (const EmbeddedFile& file : verilated_support_files()) write_output(work_ / file.name, file.text);
    fmt::print(stderr, "Building {} from {}\n", top_, selection.top_file);
    CommandLine command = {"sh",          work_ / "build_library.sh",     top_, sources_,
                           work_ / "out", cache_.empty() ? work_ : cache_};
    command.insert(command.end(), options.begin(), options.end());
    const ProcessResult result = run_process(command);
    const std::string messages = verilator_messages(result.output);
    if (result.status != 0) fail(selection, messages);
    if (messages.find("%Warning") != std::string::npos) fmt::print(stderr, "{}\n", messages);
  }

  SourceTree& tree_;
  std::string top_;
  fs::path work_, sources_, cache_ = cache_folder();
  std::string tools_ = tools_fingerprint();
};

}  // namespace

Library cached_or_built(SourceTree& tree, const std::string& top, const TemporaryFolder& work) {
  try {
    return Builder(tree, top, work).library();
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("{}: error: {}", error.path1().string(), error.code().message()));
  }
}

// FNV-1a, 128 bits.
std::string fingerprint(const Texts& texts) {
  __extension__ using Hash = unsigned __int128;
  Hash hash = Hash{0x6c62272e07bb0142} << 64 | 0x62b821756295c58d;
  for (const auto& [name, text] : texts) {
    for (const char letter : fmt::format("{}/{}/", name, text.size()) + text) {
      hash = (hash ^ static_cast<unsigned char>(letter)) * (Hash{1} << 88 | 0x13b);
    }
  }
  return fmt::format("{:016x}{:016x}", static_cast<std::uint64_t>(hash >> 64),
                     static_cast<std::uint64_t>(hash));
}

}  // namespace heddle
