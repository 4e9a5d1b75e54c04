#include "systemc/host/io/output_file.h"

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace heddle {
namespace {

namespace fs = std::filesystem;

std::string link_to(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

// A file without a name leaves nothing behind after a crash. Negative where there are none, or none can get a
// name.
int open_unnamed(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (descriptor < 0 || access(link_to(descriptor).c_str(), F_OK) == 0) return descriptor;
  close(descriptor);
  return -1;
}

std::string part_name(pid_t writer, unsigned serial) {
  return fmt::format(".heddle-{}-{}.part", writer, serial);
}

// A writer on another machine that shares the folder is known by its lock.
void remove_stale_parts(const fs::path& folder) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    pid_t writer = 0;
    unsigned serial = 0;
    if (std::sscanf(name.c_str(), ".heddle-%9d-%9u", &writer, &serial) != 2 || writer <= 0) continue;
    if (name != part_name(writer, serial) || kill(writer, 0) == 0 || errno != ESRCH) continue;
    const int descriptor = open(entry->path().c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) continue;
    if (flock(descriptor, LOCK_SH | LOCK_NB) == 0 || errno != EWOULDBLOCK) unlink(entry->path().c_str());
    close(descriptor);
  }
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)), owner_(getpid()) {
  if (heddle::is_stream(path_)) {
    descriptor_ = open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor_ < 0) fail();
    return;
  }
  std::error_code error;
  fs::path target = fs::absolute(path_, error);
  if (!error) target = fs::weakly_canonical(target, error);
  errno = error ? error.value() : EISDIR;
  if (error || !target.has_filename() || fs::is_directory(target, error)) fail();
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) fail();
  target_ = target;

  descriptor_ = open_unnamed(target.parent_path());
  if (descriptor_ < 0) {
    name_temporary([this](const char* name) {
      return (descriptor_ = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) >= 0;
    });
  }
  flock(descriptor_, LOCK_EX | LOCK_NB);
  if (const fs::file_status old = fs::status(target, error); !error) {
    fchmod(descriptor_, static_cast<mode_t>(old.permissions()));
  }
}

// `create` fails with EEXIST if the name is taken.
void OutputFile::name_temporary(const std::function<bool(const char*)>& create) {
  static std::atomic<unsigned> serial = 0;
  while (temporary_.empty()) {
    const fs::path name = fs::path(target_).replace_filename(part_name(owner_, serial++));
    if (create(name.c_str())) {
      temporary_ = name;
    } else if (errno != EEXIST) {
      fail();
    }
  }
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty() && getpid() == owner_) std::remove(temporary_.c_str());
}

bool OutputFile::writes() const { return error_ == 0 && getpid() == owner_; }

bool OutputFile::put(std::string_view bytes, std::uint64_t offset) const {
  // Past this limit the system would kill a CUDA program, whose signals are its own affair.
  if (rlimit cap{};
      !is_stream() && getrlimit(RLIMIT_FSIZE, &cap) == 0 && offset + bytes.size() > cap.rlim_cur) {
    errno = EFBIG;
    return false;
  }
  while (!bytes.empty()) {
    const ssize_t count = is_stream()
                              ? ::write(descriptor_, bytes.data(), bytes.size())
                              : pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return false;
    bytes.remove_prefix(count);
    offset += count;
  }
  return true;
}

void OutputFile::write(std::string_view bytes) {
  if (bytes.empty() || !writes()) return;
  if (!(ending_.empty() ? put(bytes, size_) : put(std::string(bytes) + ending_, size_))) fail();
  size_ += bytes.size();
}

void OutputFile::refuse(int error) {
  errno = error;
  if (writes()) fail();
}

void OutputFile::rewrite_start(std::string_view bytes) {
  if (!is_stream() && writes() && !put(bytes, 0)) fail();
}

void OutputFile::set_ending(std::string_view ending) {
  if (ending == ending_) return;
  if (!put(ending, size_)) fail();
  if (ending.size() < ending_.size() &&
      ftruncate(descriptor_, static_cast<off_t>(size_ + ending.size())) != 0)
    fail();
  ending_ = ending;
}

void OutputFile::move_into_place() {
  if (in_place_) return;
  const std::string link = link_to(descriptor_);
  name_temporary([&](const char* name) {
    return linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
  });
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
  in_place_ = true;
}

void OutputFile::publish(std::string_view ending) {
  if (getpid() != owner_) return;
  if (error_ != 0) fail();
  if (is_stream()) return;
  set_ending(ending);
  move_into_place();
}

void OutputFile::commit(std::string_view ending) {
  if (getpid() != owner_) return;
  if (error_ != 0) fail();
  set_ending(ending);
  if (!is_stream()) {
    // A network file system may report a full disk only when a descriptor is closed.
    if (const int copy = fcntl(descriptor_, F_DUPFD_CLOEXEC, 0); copy >= 0 && close(copy) != 0) fail();
    move_into_place();
  }
  if (close(std::exchange(descriptor_, -1)) != 0) fail();
}

void OutputFile::fail() {
  if (error_ == 0) {
    error_ = errno;
    // A file that is in its place goes back to its last valid state.
    if (in_place_ && ftruncate(descriptor_, static_cast<off_t>(size_ + ending_.size())) == 0)
      put(ending_, size_);
  }
  throw OutputError(fmt::format("{}: error: cannot write the file: {}", path_, std::strerror(error_)));
}

void write_output(const std::string& path, std::string_view content) {
  OutputFile file(path);
  file.write(content);
  file.commit();
}

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         fs::is_other(fs::status(path, ignored));
}

void check_writable(const std::string& path) {
  // Opening and closing a pipe would end it for its reader.
  if (is_stream(path) && access(path.c_str(), W_OK) == 0) return;
  const OutputFile probe(path);
  // A sweep writes thousands of files to one folder.
  static fs::path cleared;
  const fs::path folder = fs::weakly_canonical(fs::absolute(path)).parent_path();
  if (std::exchange(cleared, folder) != folder) remove_stale_parts(folder);
}

void make_output_folder(const std::string& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (!error && access(path.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (error)
    throw InputError(fmt::format("{}: error: cannot write to the folder: {}", path, error.message()));
  remove_stale_parts(path);
}

}  // namespace heddle
