#include "systemc/trace/fst_files.h"

#include <cerrno>
#include <cstdlib>
#include <fcntl.h>
#include <string_view>
#include <sys/mman.h>
#include <system_error>
#include <unistd.h>

namespace heddle {
namespace {

int new_memory_file() { return memfd_create("heddle-fst", MFD_CLOEXEC); }

std::FILE* stream_of(int descriptor) { return descriptor < 0 ? nullptr : fdopen(descriptor, "w+b"); }

}  // namespace

FstMemoryFile::FstMemoryFile() : descriptor_(new_memory_file()) {}

FstMemoryFile::~FstMemoryFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::string FstMemoryFile::contents() const {
  std::string bytes(lseek(descriptor_, 0, SEEK_END), '\0');
  if (pread(descriptor_, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    throw std::system_error(errno, std::generic_category());
  return bytes;
}

// The writer opens the waveform, a list of its signals beside it, and /proc/meminfo to read.
std::FILE* open_fst_file(const char* name, const char* mode) {
  if (mode[0] == 'r') return std::fopen(name, mode);
  if (std::string_view(name).ends_with(".hier")) return open_fst_scratch();
  return stream_of(fcntl(static_cast<int>(std::strtol(name, nullptr, 10)), F_DUPFD_CLOEXEC, 0));
}

std::FILE* open_fst_scratch() { return stream_of(new_memory_file()); }

}  // namespace heddle
