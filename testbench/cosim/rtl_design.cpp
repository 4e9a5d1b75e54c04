#include "testbench/cosim/rtl_design.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <filesystem>
#include <fmt/core.h>
#include <fnmatch.h>
#include <map>
#include <set>
#include <span>
#include <sys/mman.h>
#include <unistd.h>

#include "isa/support/error.h"
#include "systemc/config/embedded_file.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/io/input_snapshot.h"
#include "systemc/host/io/names.h"
#include "systemc/host/io/output_file.h"
#include "systemc/host/io/process.h"

namespace heddle {

std::span<const EmbeddedFile> verilated_support_files();
std::span<const EmbeddedFile> bundled_rtl_files();

namespace {

namespace fs = std::filesystem;
using Files = std::map<std::string, std::string>;  // by relative path

constexpr std::uint64_t kMaxSourceBytes = 64 * kMebibyte, kMaxLibraryBytes = 1024 * kMebibyte;
constexpr std::size_t kMaxEntries = 10000, kFingerprintDigits = 32;

// The files in `folder` and below it.
std::vector<fs::path> files_below(const std::string& folder) {
  std::vector<fs::path> files;
  std::size_t entries = 0;
  for (const auto& entry :
       fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    if (++entries > kMaxEntries) {
      throw InputError(fmt::format("{}: error: --rtl-dir holds more than {} files", folder, kMaxEntries));
    }
    if (std::error_code ignored; entry.is_regular_file(ignored)) files.push_back(entry.path());
  }
  return files;
}

Files read_sources(const std::string& folder) {
  Files files;
  for (const fs::path& path : files_below(folder)) {
    const auto kinds = {".sv", ".svh", ".v", ".vh", ".vlt"};
    if (std::ranges::count(kinds, path.extension().string()) != 0)
      files[path.lexically_relative(folder)] = read_input(path, kMaxSourceBytes);
  }
  return files;
}

// The strings in Verilog that may name a file to be read.
void add_file_names(const std::string& source, std::set<std::string>& names) {
  constexpr std::array kWritingModes{R"("w")", R"("wb")", R"("a")", R"("ab")"};
  constexpr std::array kWritingTasks{"$display", "$fdisplay", "$write", "$fwrite", "$dumpfile"};
  for (const std::string& line : split(source, '\n')) {
    const auto has = [&](const char* text) { return line.find(text) != std::string::npos; };
    const bool opens_to_write = !has(",") || std::ranges::any_of(kWritingModes, has);
    const bool prints = std::ranges::any_of(kWritingTasks, has);
    if (!has("$readmem") && (has("$fopen") ? opens_to_write : prints)) continue;
    const std::vector<std::string> parts = split(line, '"');
    for (std::size_t index = 1; index + 1 < parts.size(); index += 2) names.insert(parts[index]);
  }
}

// A name may be put together from a folder and "/table.txt", or be made from "table%0d.txt".
std::string pattern_for(const fs::path& name) {
  std::string pattern;
  bool in_format = false;
  for (const char letter : name.filename().string()) {
    if (!in_format) pattern += letter == '%' ? '*' : letter;
    in_format = letter == '%' || (in_format && std::isdigit(static_cast<unsigned char>(letter)) != 0);
  }
  return pattern;
}

// What the design may read as it runs: the files that its strings name, and the folder's memory images. Not
// all of the folder, which may also hold the outputs. `sources` are as seen from the folder.
std::set<std::string> data_files(const std::string& folder, const std::vector<std::string>& sources) {
  std::set<std::string> names, files;
  bool reads = false;
  for (const std::string& source : sources) {
    const std::string path = fs::path(folder) / source;
    if (!is_file(path) || file_stem(path).starts_with("verilator_bin")) continue;
    const std::string text = read_input(path, kMaxSourceBytes);
    reads |= text.find("$readmem") != std::string::npos || text.find("$fopen") != std::string::npos;
    add_file_names(text, names);
  }
  if (!reads) return files;
  std::vector<std::string> patterns = {"*.hex", "*.mem", "*.vmem", "*.bin", "*.dat"};
  for (const std::string& name : names) {
    if (is_file(name)) files.insert(name);
    if (std::string pattern = pattern_for(name); pattern.find_first_not_of("*.") != std::string::npos)
      patterns.push_back(std::move(pattern));
  }
  for (const fs::path& path : files_below(folder)) {
    const auto fits = [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), path.filename().c_str(), 0) == 0;
    };
    if (std::ranges::any_of(patterns, fits)) files.insert(path);
  }
  return files;
}

// FNV-1a, 128 bits.
std::string fingerprint(const Files& files) {
  __extension__ using Hash = unsigned __int128;
  Hash hash = Hash{0x6c62272e07bb0142} << 64 | 0x62b821756295c58d;
  for (const auto& [name, text] : files) {
    for (const char letter : fmt::format("{}/{}/", name, text.size()) + text) {
      hash = (hash ^ static_cast<unsigned char>(letter)) * (Hash{1} << 88 | 0x13b);
    }
  }
  return fmt::format("{:016x}{:016x}", static_cast<std::uint64_t>(hash >> 64),
                     static_cast<std::uint64_t>(hash));
}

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

// All that is known to decide a build before Verilator has run.
std::string folder_fingerprint(const std::string& folder) {
  Files files = read_sources(folder);
  for (const EmbeddedFile& file : verilated_support_files()) files[fmt::format("/{}", file.name)] = file.text;
  for (const char* name : {"VERILATOR", "VERILATOR_ROOT", "CXX", "HEDDLE_RTL_FLAGS"})
    files["/tools"] += variable(name) + "\n";
  for (const std::string& tool :
       {variable("VERILATOR"), variable("CXX"), std::string("verilator"), std::string("c++")})
    files["/tools"] += tool_stamp(tool) + "\n";
  return fingerprint(files);
}

// `names` are what Verilator read, as seen from the folder: includes can lie anywhere and have any name.
std::string design_fingerprint(const std::string& folder, const std::string& of_folder,
                               const std::vector<std::string>& names) {
  Files files = {{"", of_folder}};
  for (const std::string& name : names) {
    const std::string path = fs::path(folder) / name;
    if (!is_file(path)) continue;
    files[name] =
        file_stem(path).starts_with("verilator_bin") ? tool_stamp(path) : read_input(path, kMaxSourceBytes);
  }
  return fingerprint(files);
}

// Verilator lists each source on a line that starts with S and ends with its name in quotes.
std::vector<std::string> names_read(const std::string& list) {
  std::vector<std::string> names;
  for (const std::string& line : split(read_input(list, kMaxSourceBytes), '\n')) {
    const std::size_t quote = line.find('"');
    if (line.starts_with("S ") && quote + 1 < line.size() && line.ends_with('"'))
      names.push_back(line.substr(quote + 1, line.size() - quote - 2));
  }
  return names;
}

void build(const std::string& top, const std::string& folder, const fs::path& work, const fs::path& cache) {
  if (variable("VERILATOR").empty() && !find_program("verilator")) {
    throw InputError("error: --rtl-dir needs Verilator, and there is no 'verilator' on PATH");
  }
  for (const EmbeddedFile& file : verilated_support_files()) write_output(work / file.name, file.text);
  std::fprintf(stderr, "Building %s from %s\n", top.c_str(), folder.c_str());
  const ProcessResult result = run_process(
      {"sh", work / "build_library.sh", top, absolute_path(folder), work / "out", cache, "--trace"});
  if (result.status != 0) {
    throw InputError(fmt::format("{}: error: cannot build {}\n{}", folder, top, trimmed(result.output)));
  }
  if (result.output.find("%Warning") != std::string::npos) std::fputs(result.output.c_str(), stderr);
}

struct Library {
  std::string fingerprint, path;
  std::vector<std::string> sources;
  std::set<std::string> data = {};
};

// The cache has a list of the files that the folder's last build read, and a library for each set of
// contents. Without a cache the library stays in `work`.
Library cached_or_built(const std::string& top, const std::string& folder, const fs::path& work) {
  const fs::path cache = cache_folder();
  const auto in_cache = [&](const std::string& key, const char* extension) -> std::string {
    return cache / fmt::format("{}-{}.{}", top, key, extension);
  };
  std::string of_folder = folder_fingerprint(folder), of_design;
  std::vector<std::string> names;
  if (!cache.empty() && is_file(in_cache(of_folder, "read"))) {
    names = split(read_input(in_cache(of_folder, "read"), kMaxSourceBytes), '\n');
    of_design = design_fingerprint(folder, of_folder, names);
    try {
      load_rtl(top, in_cache(of_design, "so"));
      return {of_design, in_cache(of_design, "so"), names};
    } catch (const InputError&) {
      // It is missing, damaged, or from another kind of machine: build it.
    }
  }

  repeat_if_edited([&] {
    of_folder = folder_fingerprint(folder);
    build(top, folder, work, cache.empty() ? work : cache);
    names = names_read(work / "out" / fmt::format("V{}__verFiles.dat", top));
    of_design = design_fingerprint(folder, of_folder, names);
    std::vector<std::string> paths;
    for (const std::string& name : names) paths.push_back(fs::path(folder) / name);
    std::erase_if(paths, [](const std::string& path) { return !is_file(path); });
    return paths;
  });
  const std::string built = work / "out" / "design.so";
  if (cache.empty()) return {of_design, built, names};
  make_output_folder(cache);
  write_output(in_cache(of_design, "so"), read_input(built, kMaxLibraryBytes));
  write_output(in_cache(of_folder, "read"), join(names, "\n"));
  return {of_design, in_cache(of_design, "so"), names};
}

// In the folder itself, or in the block's own: heddle_lsu is in lsu/.
std::string top_file(const std::string& top, const std::string& folder) {
  const fs::path flat = fs::path(folder) / (top + ".sv");
  const fs::path nested = fs::path(folder) / top.substr(top.find('_') + 1) / flat.filename();
  return !path_exists(flat) && path_exists(nested) ? nested : flat;
}

Library library_of(const std::string& top, const std::string& folder, const TemporaryFolder& work) {
  if (!is_folder(folder)) throw InputError(folder + ": error: --rtl-dir is not a folder");
  if (!path_exists(top_file(top, folder))) {
    throw InputError(top_file(top, folder) +
                     ": error: no such file\n  note: --rtl-dir takes a changed copy of Heddle's rtl folder");
  }
  try {
    Library library = cached_or_built(top, folder, work.path());
    library.data = data_files(folder, library.sources);
    for (const std::string& path : library.data) note_input(path);
    return library;
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("{}: error: {}", error.path1().string(), error.code().message()));
  }
}

// In the snapshot it is a fingerprint and then the library.
std::string snapshot_name(const std::string& top, const std::string& folder) {
  return "build of " + absolute_path(fs::path(folder) / top);
}

// The Verilog may spell the path in another way.
std::string data_name(const std::string& path) {
  std::error_code ignored;
  return "data in " + fs::weakly_canonical(absolute_path(path), ignored).string();
}

// The design's fopen.
std::FILE* open_data(const char* path, const char* mode) {
  const bool only_reads = mode[0] == 'r' && std::strchr(mode, '+') == nullptr;
  const std::string* copy = only_reads ? snapshot::find_derived(data_name(path)) : nullptr;
  return copy != nullptr ? fmemopen(const_cast<char*>(copy->data()), copy->size(), "r")
                         : std::fopen(path, mode);
}

// The descriptor stays open, since the loader knows a library by its path.
std::string file_in_memory(std::string_view bytes) {
  const int descriptor = memfd_create("design.so", MFD_CLOEXEC);
  if (descriptor < 0 || ::write(descriptor, bytes.data(), bytes.size()) != static_cast<ssize_t>(bytes.size()))
    throw InputError(fmt::format("error: cannot load the Verilog's build: {}", std::strerror(errno)));
  return fmt::format("/proc/self/fd/{}", descriptor);
}

// The first that has the top's file.
std::string folder_of(const RtlProject& project, const std::string& top) {
  if (project.folders.empty()) throw InputError("error: --rtl-dir is missing");
  for (const std::string& folder : project.folders) {
    if (path_exists(top_file(top, folder))) return folder;
  }
  return project.folders.front();
}

}  // namespace

RtlDesign load_rtl(const std::string& top, const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* api = handle != nullptr ? dlsym(handle, ("heddle_rtl_" + top).c_str()) : nullptr;
  if (api == nullptr) throw InputError(fmt::format("{}: error: cannot load {}: {}", library, top, dlerror()));
  if (void* hook = dlsym(handle, "heddle_rtl_fopen")) *static_cast<decltype(&open_data)*>(hook) = open_data;
  return {static_cast<const HeddleRtlApi*>(api), top + ".sv", false};
}

bool defines_top(const RtlProject& project, const std::string& top) {
  return !project.empty() && path_exists(top_file(top, folder_of(project, top)));
}

void check_parameters(const std::vector<RtlDesign>& designs) {
  if (designs.empty()) return;
  for (const std::string& name : designs.front().unused_parameters) {
    const auto lacks_it = [&](const RtlDesign& design) {
      return std::ranges::count(design.unused_parameters, name) != 0;
    };
    if (std::ranges::all_of(designs, lacks_it))
      throw InputError(fmt::format("error: no top module has the parameter '{}'", name));
  }
}

bool is_bundled(const std::string& top) {
  return std::ranges::count(bundled_rtl_files(), top + ".sv", &EmbeddedFile::name) != 0;
}

RtlDesign bundled_rtl(const std::string& top, std::uint32_t seed) {
  const TemporaryFolder sources, work;
  for (const EmbeddedFile& file : bundled_rtl_files())
    write_output(fs::path(sources.path()) / file.name, file.text);
  return {load_rtl(top, library_of(top, sources.path(), work).path).api, top + ".sv", true, seed};
}

RtlDesign build_rtl(const RtlProject& project, const std::string& top) {
  const std::string folder = folder_of(project, top);
  const auto design = [&](const std::string& library) {
    return RtlDesign{load_rtl(top, library).api, top_file(top, folder), false, project.seed};
  };
  if (const std::string* kept = snapshot::find_derived(snapshot_name(top, folder)))
    return design(file_in_memory(std::string_view(*kept).substr(kFingerprintDigits)));
  const TemporaryFolder work;
  return design(library_of(top, folder, work).path);
}

std::string snapshot_rtl(const RtlProject& project, const std::string& top) {
  const std::string folder = folder_of(project, top);
  const auto make = [&] {
    const TemporaryFolder work;
    const Library library = library_of(top, folder, work);
    Files parts = {{"", library.fingerprint}};
    for (const std::string& path : library.data)
      parts[path] = snapshot::derived(data_name(path), [&] { return read_input(path, kMaxLibraryBytes); });
    return fingerprint(parts) + read_input(library.path, kMaxLibraryBytes);
  };
  return snapshot::derived(snapshot_name(top, folder), make).substr(0, kFingerprintDigits);
}

}  // namespace heddle
