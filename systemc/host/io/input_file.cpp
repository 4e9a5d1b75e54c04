#include "systemc/host/io/input_file.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fmt/core.h>
#include <memory>
#include <mutex>
#include <set>
#include <sys/stat.h>

#include "isa/support/error.h"
#include "systemc/host/io/input_snapshot.h"
#include "systemc/host/io/names.h"

namespace heddle {
namespace {

std::mutex inputs_mutex;
std::set<std::string> inputs_read;

// Empty if there is no such file.
std::string real_path(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::canonical(path, ignored);
}

}  // namespace

std::string read_input(const std::string& path, std::uint64_t max_bytes) {
  const auto unreadable = [&] {
    return InputError(fmt::format("{}: error: cannot read the file: {}", path, std::strerror(errno)));
  };
  const auto check_size = [&](std::uint64_t bytes) {
    if (bytes <= max_bytes) return;
    throw InputError(
        fmt::format("{}: error: the file is larger than the limit of {} MiB", path, max_bytes / kMebibyte));
  };
  note_input(path);
  if (const std::string* copy = snapshot::find(path)) {
    check_size(copy->size());
    return *copy;
  }
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  struct stat status{};
  if (!file || fstat(fileno(file.get()), &status) != 0) throw unreadable();
  check_size(status.st_size);

  std::string content;
  content.reserve(status.st_size);
  char chunk[1 << 16];
  while (const std::size_t count = std::fread(chunk, 1, sizeof chunk, file.get())) {
    check_size(content.size() + count);
    content.append(chunk, count);
  }
  if (std::ferror(file.get())) throw unreadable();
  snapshot::offer(path, content);
  return content;
}

void note_input(const std::string& path) {
  if (!is_file(path)) return;
  const std::lock_guard lock(inputs_mutex);
  if (std::string place = real_path(path); !place.empty()) inputs_read.insert(std::move(place));
}

bool is_input(const std::string& path) {
  const std::lock_guard lock(inputs_mutex);
  return inputs_read.contains(real_path(path));
}

std::string path_beside(const std::string& file, const std::string& path) {
  return std::filesystem::path(file).parent_path() / path;
}

std::string absolute_path(const std::string& path) { return std::filesystem::current_path() / path; }

bool path_exists(const std::string& path) {
  std::error_code ignored;
  return snapshot::find(path) != nullptr || std::filesystem::exists(path, ignored);
}

bool same_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  const std::filesystem::path place = std::filesystem::weakly_canonical(absolute_path(a), ignored);
  return !place.empty() && place == std::filesystem::weakly_canonical(absolute_path(b), ignored);
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  return snapshot::find(path) != nullptr || std::filesystem::is_regular_file(path, ignored);
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return snapshot::has_folder(path) || std::filesystem::is_directory(path, ignored);
}

void repeat_if_edited(const std::function<std::vector<std::string>()>& tool) {
  using namespace std::chrono;
  constexpr unsigned kMaxRuns = 4;
  for (unsigned runs = 1;; ++runs) {
    const auto start = system_clock::now().time_since_epoch();
    const std::vector<std::string> files = tool();
    const auto end = system_clock::now().time_since_epoch();
    // A time after the end is that of a file server whose clock runs ahead.
    const auto edited = std::ranges::find_if(files, [&](const std::string& file) {
      struct stat status{};
      if (stat(file.c_str(), &status) != 0) return false;
      const auto changed = seconds(status.st_ctim.tv_sec) + nanoseconds(status.st_ctim.tv_nsec);
      return changed > start && changed <= end;
    });
    if (edited == files.end()) return;
    if (runs == kMaxRuns) throw InputError(*edited + ": error: the file keeps changing while it is read");
  }
}

std::string file_stem(const std::string& path) { return std::filesystem::path(path).stem(); }

std::string file_extension(const std::string& path) {
  return lower_case(std::filesystem::path(path).extension().string());
}

}  // namespace heddle
