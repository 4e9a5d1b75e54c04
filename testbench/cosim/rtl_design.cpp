#include "testbench/cosim/rtl_design.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <dlfcn.h>
#include <filesystem>
#include <fmt/core.h>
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
#include "systemc/host/io/process.h"
#include "testbench/cosim/project/build_cache.h"
#include "testbench/cosim/project/data_files.h"

namespace heddle {

std::span<const EmbeddedFile> bundled_rtl_files();
std::span<const EmbeddedFile> common_rtl_files();

namespace {

constexpr std::uint64_t kMaxSnapshotBytes = 1024 * kMebibyte;

SourceTree tree_of(const RtlProject& project) { return {read_settings(project), common_rtl_files()}; }

struct ProjectBuild {
  Library library;
  std::set<std::string> data;
};

ProjectBuild build_project(const RtlProject& project, const std::string& top, const TemporaryFolder& work) {
  SourceTree tree = tree_of(project);
  if (!tree.modules().contains(top)) {
    std::vector<std::string> places = project.folders;
    places.insert(places.end(), project.filelists.begin(), project.filelists.end());
    throw InputError(fmt::format("{}: error: no file declares the module {}", join(places), top));
  }
  ProjectBuild build{cached_or_built(tree, top, work)};
  build.data = data_files(build.library.data_names, tree.paths());
  for (const std::string& path : build.data) note_input(path);
  return build;
}

// The same in the process that takes the snapshot and in one that gets the project with absolute paths.
std::string snapshot_name(const RtlProject& project, const std::string& what) {
  std::string name = what + " of";
  for (const auto* paths : {&project.folders, &project.filelists, &project.include_folders}) {
    for (const std::string& path : *paths)
      name += "\n" + absolute_path(std::filesystem::path(project.working_folder) / path);
    name += "\n";
  }
  for (const auto* words : {&project.defines, &project.parameters, &project.verilator_options})
    name += "\n" + join(*words, "\n") + "\n";
  return name;
}

// The Verilog may spell the path in another way.
std::string data_name(const std::string& path) {
  std::error_code ignored;
  return "data in " + std::filesystem::weakly_canonical(absolute_path(path), ignored).string();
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

// The lines of a build's description in the snapshot. The unused parameters follow them.
enum SnapshotLine { kSnapshotFingerprint, kSnapshotTopFile, kSnapshotParameters };

}  // namespace

RtlDesign load_rtl(const std::string& top, const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* api = handle != nullptr ? dlsym(handle, ("heddle_rtl_" + top).c_str()) : nullptr;
  if (api == nullptr) throw InputError(fmt::format("{}: error: cannot load {}: {}", library, top, dlerror()));
  if (void* hook = dlsym(handle, "heddle_rtl_fopen")) *static_cast<decltype(&open_data)*>(hook) = open_data;
  return {static_cast<const HeddleRtlApi*>(api), top + ".sv", false};
}

bool defines_top(const RtlProject& project, const std::string& top) {
  if (project.empty()) return false;
  if (const std::string* kept = snapshot::find_derived(snapshot_name(project, "modules")))
    return std::ranges::count(split(*kept, '\n'), top) != 0;
  return tree_of(project).modules().contains(top);
}

RtlDesign build_rtl(const RtlProject& project, const std::string& top) {
  const TemporaryFolder work;
  Library library;
  if (const std::string* kept = snapshot::find_derived(snapshot_name(project, "build of " + top))) {
    const std::vector<std::string> lines = split(*kept, '\n');
    library = {.path = file_in_memory(*snapshot::find_derived("library " + lines[kSnapshotFingerprint])),
               .top_file = lines[kSnapshotTopFile],
               .unused_parameters = {lines.begin() + kSnapshotParameters, lines.end()}};
  } else {
    library = build_project(project, top, work).library;
  }
  return {load_rtl(top, library.path).api, library.top_file, false, project.seed, library.unused_parameters};
}

void check_parameters(const std::vector<RtlDesign>& designs) {
  if (designs.empty()) return;
  std::vector<std::string> sources;
  sources.reserve(designs.size());
  for (const RtlDesign& design : designs) sources.push_back(design.source);
  for (const std::string& name : designs.front().unused_parameters) {
    const auto lacks_it = [&](const RtlDesign& design) {
      return std::ranges::count(design.unused_parameters, name) != 0;
    };
    if (std::ranges::all_of(designs, lacks_it))
      throw InputError(fmt::format("{}: error: no top module has the parameter '{}'", join(sources), name));
  }
}

std::string snapshot_rtl(const RtlProject& project, const std::string& top) {
  snapshot::derived(snapshot_name(project, "modules"), [&] {
    const std::set<std::string> modules = tree_of(project).modules();
    return join({modules.begin(), modules.end()}, "\n");
  });
  if (!defines_top(project, top)) return "";
  const auto describe = [&] {
    const TemporaryFolder work;
    const auto [library, data] = build_project(project, top, work);
    const auto keep = [](const std::string& name, const std::string& path) {
      return snapshot::derived(name, [&] { return read_input(path, kMaxSnapshotBytes); });
    };
    std::map<std::string, std::string> parts = {{"", library.fingerprint}};
    for (const std::string& path : data) parts[path] = keep(data_name(path), path);
    std::vector<std::string> lines = {fingerprint(parts), library.top_file};
    keep("library " + lines[kSnapshotFingerprint], library.path);
    lines.insert(lines.end(), library.unused_parameters.begin(), library.unused_parameters.end());
    return join(lines, "\n");
  };
  return split(snapshot::derived(snapshot_name(project, "build of " + top), describe),
               '\n')[kSnapshotFingerprint];
}

bool is_bundled(const std::string& top) {
  return std::ranges::count(bundled_rtl_files(), top + ".sv", &EmbeddedFile::name) != 0;
}

RtlDesign bundled_rtl(const std::string& top, std::uint32_t seed) {
  if (!is_bundled(top)) throw InputError(fmt::format("error: Heddle has no Verilog for {}", top));
  SourceTree tree({}, bundled_rtl_files());
  const TemporaryFolder work;
  return {load_rtl(top, cached_or_built(tree, top, work).path).api, top + ".sv", true, seed};
}

}  // namespace heddle
