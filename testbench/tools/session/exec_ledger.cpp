#include "testbench/tools/session/exec_ledger.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

#include "isa/support/error.h"

namespace heddle {
namespace {

constexpr const char* kLedgerName = "heddle-exec-ledger";

}  // namespace

// It has no file to leave behind, and is reached through /proc since a program may close what it inherits.
ExecLedger::ExecLedger() : descriptor_(memfd_create(kLedgerName, MFD_CLOEXEC)) {
  if (descriptor_ < 0 || ftruncate(descriptor_, sizeof(Counts)) != 0 || !map(descriptor_))
    throw InputError(fmt::format("error: cannot share memory with the program: {}", std::strerror(errno)));
  path_ = fmt::format("/proc/{}/fd/{}", getpid(), descriptor_);
}

ExecLedger::ExecLedger(std::string path) : path_(std::move(path)) {
  // The process id may have gone to someone else.
  std::error_code ignored;
  if (std::filesystem::read_symlink(path_, ignored).string().find(kLedgerName) == std::string::npos) return;
  const int descriptor = open(path_.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0) return;
  map(descriptor);
  close(descriptor);
}

ExecLedger::~ExecLedger() {
  if (counts_ != &unshared_) munmap(counts_, sizeof(Counts));
  if (descriptor_ >= 0) close(descriptor_);
}

bool ExecLedger::map(int descriptor) {
  void* const memory = mmap(nullptr, sizeof(Counts), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (memory != MAP_FAILED) counts_ = static_cast<Counts*>(memory);
  return memory != MAP_FAILED;
}

std::uint32_t ExecLedger::process_number() {
  static pid_t numbered = 0;
  static std::uint32_t number = 0;
  if (std::exchange(numbered, getpid()) != getpid())
    number = counts_ == &unshared_ ? static_cast<std::uint32_t>(numbered) : ++counts_->processes;
  return number;
}

}  // namespace heddle
