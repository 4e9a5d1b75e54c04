#include "testbench/cosim/project/source_tree.h"

#include <algorithm>
#include <filesystem>
#include <fmt/core.h>
#include <fstream>
#include <tuple>
#include <unistd.h>

#include "isa/support/error.h"
#include "systemc/host/io/input_file.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMaxSourceBytes = 64 * kMebibyte;
// A larger file of an unknown kind is taken for a log or a waveform.
constexpr std::uint64_t kMaxUnknownBytes = 4 * kMebibyte;
constexpr std::size_t kMaxEntries = 100000;
constexpr const char* kSuppliedFolder = "(heddle)/";

// The same for every path that leads to a file.
std::string identity_of(const std::string& path) {
  std::error_code ignored;
  return fs::weakly_canonical(absolute_path(path), ignored);
}

// In a fixed order, shallowest first. Hidden files and editors' backups are left out.
std::vector<std::string> files_in(const std::string& root, bool with_subfolders) {
  std::vector<std::string> files, folders = {root};
  std::set<std::string> visited;  // links can form a loop
  std::error_code ignored;
  for (std::size_t next = 0; next < folders.size(); ++next) {
    const fs::path folder = folders[next];
    if (!visited.insert(identity_of(folder)).second) continue;
    std::set<std::string> names;
    for (fs::directory_iterator entry(folder / ".", ignored); entry != fs::end(entry);
         entry.increment(ignored))
      names.insert(entry->path().filename());
    for (const std::string& name : names) {
      if (name.starts_with('.') || name.ends_with('~')) continue;
      const fs::file_status status = fs::status(folder / name, ignored);
      if (fs::is_regular_file(status)) files.push_back(folder / name);
      if (fs::is_directory(status) && with_subfolders) folders.push_back(folder / name);
    }
    if (files.size() + folders.size() > kMaxEntries)
      throw InputError(fmt::format("{}: error: the folder holds more than {} files", root, kMaxEntries));
  }
  return files;
}

// This does not make the file an input of the run, since it may well be an output.
bool holds_verilog(const std::string& path, std::uint64_t bytes) {
  constexpr std::uint64_t kHeadBytes = 1024;
  std::ifstream file(path, std::ios::binary);
  std::string text(std::min(bytes, kHeadBytes), '\0');
  const auto head = static_cast<std::streamsize>(text.size());
  if (!file.read(text.data(), head) || text.find('\0') != std::string::npos) return false;
  text.resize(bytes);
  file.read(text.data() + head, static_cast<std::streamsize>(bytes) - head);
  const auto marks = {"endmodule", "endpackage", "endinterface", "endprimitive", "endprogram", "`define"};
  return std::ranges::any_of(marks, [&](const char* mark) { return text.find(mark) != std::string::npos; }) &&
         !declared_names(without_byte_order_mark(text), true).empty();
}

// How many folders both lie in.
std::ptrdiff_t shared_folders(const fs::path& a, const fs::path& b) {
  const fs::path first = a.parent_path(), second = b.parent_path();
  return std::distance(first.begin(),
                       std::mismatch(first.begin(), first.end(), second.begin(), second.end()).first);
}

}  // namespace

SourceTree::SourceTree(BuildSettings settings, std::span<const EmbeddedFile> supplied)
    : settings_(std::move(settings)) {
  std::vector<const SourceFile*> listed;
  std::set<std::string> beside_listed;
  for (const std::string& path : settings_.listed_files) {
    listed.push_back(add(path));
    beside_listed.insert(path_beside(path, ""));
  }
  for (const std::string& path : settings_.libraries) {
    ++origin_;
    if (is_file(path)) add(path);
    if (is_folder(path)) add_folder(path, false);
  }
  const std::size_t first_in_folders = files_.size();
  for (const std::string& folder : settings_.folders) {
    ++origin_;
    add_folder(folder, true);
  }
  for (const SourceFile& file : std::ranges::subrange(files_.begin() + first_in_folders, files_.end())) {
    if (file_extension(file.path) == ".vlt") always_read_.push_back(&file);
  }
  // Verilator looks for modules in the include folders too.
  for (const std::string& folder : settings_.include_folders) {
    ++origin_;
    add_folder(folder, false);
  }
  for (const std::string& folder : beside_listed) {
    for (std::string& path : files_in(folder, false)) paths_.insert(std::move(path));
  }
  ++origin_;
  for (const EmbeddedFile& embedded : supplied) {
    const std::string path = kSuppliedFolder + std::string(embedded.name);
    const SourceFile* file = add(path, path, embedded.text);
    if (file_extension(path) == ".vlt") always_read_.push_back(file);
  }
  always_read_.insert(always_read_.end(), listed.begin(), listed.end());
  for (const SourceFile& file : files_) {
    for (const VerilogName& name : file.declares) by_name_.emplace(name, &file);
  }
}

void SourceTree::add_folder(const std::string& folder, bool with_subfolders) {
  for (const std::string& path : files_in(folder, with_subfolders)) {
    paths_.insert(path);
    add_if_verilog(path);
  }
}

void SourceTree::add_if_verilog(const std::string& path) {
  std::error_code error;
  const std::uint64_t bytes = fs::file_size(path, error);
  if (error || access(path.c_str(), R_OK) != 0) return;
  if (has_verilog_extension(path) ? bytes <= kMaxSourceBytes
                                  : bytes <= kMaxUnknownBytes && holds_verilog(path, bytes)) {
    add(path);
  }
}

const SourceFile* SourceTree::add(const std::string& path) {
  const std::string identity = identity_of(path);
  const auto known = by_identity_.find(identity);
  return known != by_identity_.end() ? known->second : add(path, identity, read_input(path, kMaxSourceBytes));
}

const SourceFile* SourceTree::add(const std::string& path, const std::string& identity,
                                  std::string_view text) {
  text = without_byte_order_mark(text);
  SourceFile& file = files_.emplace_back(
      SourceFile{path, std::string(text), origin_, declared_names(text, !has_verilog_extension(path))});
  // A macro may give a module its name, or the file may be too broken to show it.
  const bool only_macros = std::ranges::all_of(
      file.declares, [](const VerilogName& name) { return name.kind == NameKind::kMacro; });
  if (only_macros && (file_extension(path) == ".sv" || file_extension(path) == ".v"))
    file.declares.insert({NameKind::kModule, file_stem(path)});
  return by_identity_[identity] = &file;
}

std::set<std::string> SourceTree::modules() const {
  std::set<std::string> names;
  for (const auto& [name, file] : by_name_) {
    if (name.kind == NameKind::kModule && file->origin != origin_) names.insert(name.text);
  }
  return names;
}

const SourceFile* SourceTree::find_declaration(const VerilogName& name, const std::string& user) {
  std::vector<const SourceFile*> files;
  for (auto [entry, end] = by_name_.equal_range(name); entry != end; ++entry) files.push_back(entry->second);
  return choose(files, name.text, user);
}

const SourceFile* SourceTree::find_include(const std::string& name, const std::string& includer) {
  std::vector<std::string> folders = settings_.include_folders;
  folders.push_back(path_beside(includer, ""));
  folders.insert(folders.end(), settings_.folders.begin(), settings_.folders.end());
  folders.insert(folders.end(), settings_.list_folders.begin(), settings_.list_folders.end());
  for (const fs::path folder : folders) {
    if (is_file(folder / name)) return add(folder / name);
  }
  std::vector<const SourceFile*> files;
  for (const std::string& path : paths_) {
    if (path.ends_with("/" + name)) files.push_back(add(path));
  }
  const auto supplied = by_identity_.find(kSuppliedFolder + name);
  return files.empty() && supplied != by_identity_.end() ? supplied->second : choose(files, name, includer);
}

const SourceFile* SourceTree::choose(std::vector<const SourceFile*> files, const std::string& name,
                                     const std::string& user) {
  if (files.empty()) return nullptr;
  const auto rank = [&](const SourceFile* file) {
    return std::tuple(file->origin, !has_verilog_extension(file->path), file_stem(file->path) != name,
                      -shared_folders(file->path, user), std::ranges::count(file->path, '/'));
  };
  std::ranges::stable_sort(files, {}, rank);
  const SourceFile* best = files.front();
  for (const SourceFile* other : files) {
    if (other->text == best->text || other->origin != best->origin) continue;
    if (rank(other) == rank(best)) {
      throw InputError(
          fmt::format("{}: error: '{}' could be this file or {}\n  note: name the right one in a filelist, "
                      "or put its folder "
                      "first with --rtl-dir or --rtl-include",
                      best->path, name, other->path));
    }
    notes_.insert(fmt::format("note: '{}' is taken from {}, not from {}", name, best->path, other->path));
  }
  return best;
}

}  // namespace heddle
