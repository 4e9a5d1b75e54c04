// Verilator's runtime, as one translation unit with its hooks for failures and printing replaced.

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <unistd.h>
#include <utility>

namespace heddle::verilated {
namespace {

struct Stopped {};

// Held back until the evaluation ends: if it fails, this is the explanation.
thread_local std::string printed;

__attribute__((format(printf, 1, 2))) void print(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char* text = nullptr;
  if (vasprintf(&text, format, arguments) >= 0) printed += text;
  va_end(arguments);
  std::free(text);
}

}  // namespace
}  // namespace heddle::verilated

#define VL_PRINTF heddle::verilated::print
#define VL_USER_FATAL
#define VL_USER_FINISH
#define VL_USER_STOP

#include "rtl_runtime.h"
// NOLINTBEGIN
#include "verilated.cpp"
#include "verilated_threads.cpp"
#include "verilated_vcd_c.cpp"
#ifdef HEDDLE_RTL_COVERAGE
#include "verilated_cov.cpp"
#endif
// NOLINTEND

#ifdef HEDDLE_RTL_LIBRARY
// The linker sends the library's calls of fopen here, so that Heddle can serve $readmemh from a snapshot.
extern "C" {
__attribute__((visibility("default"))) std::FILE* (*heddle_rtl_fopen)(const char*, const char*) = nullptr;
std::FILE* __real_fopen(const char* path, const char* mode);
std::FILE* __wrap_fopen(const char* path, const char* mode) {
  return (heddle_rtl_fopen != nullptr ? heddle_rtl_fopen : __real_fopen)(path, mode);
}
}
#endif

void vl_fatal(const char* file, int line, const char* /*scope*/, const char* message) {
  VL_PRINTF("%s:%d: %s\n", file, line, message);
  throw heddle::verilated::Stopped{};
}

// Like an assertion, these name the file without its folder: one build serves every copy of a project.
static const char* without_folder(const char* file) { return file + (std::string_view(file).rfind('/') + 1); }

void vl_finish(const char* file, int line, const char* scope) {
  vl_fatal(without_folder(file), line, scope, "$finish");
}

void vl_stop(const char* file, int line, const char* scope) {
  if (heddle::verilated::printed.empty()) vl_fatal(without_folder(file), line, scope, "$stop");
  throw heddle::verilated::Stopped{};
}

namespace heddle::verilated {

std::unique_lock<std::mutex> lock_random_numbers() {
  static std::mutex mutex;
  return std::unique_lock(mutex);
}

Instance::Instance(unsigned seed, bool draws) : seed_(seed), draws_(draws) {
  constexpr int kZeros = 0, kRandom = 2;
  Verilated::threadContextp(&context_);
  context_.threads(1);
  context_.traceEverOn(true);
  context_.randReset(seed == 0 ? kZeros : kRandom);
  context_.randSeed(static_cast<int>(seed >> 1 | 1));
}

Instance::~Instance() = default;

void Instance::finish() {
  Verilated::threadContextp(&context_);
  write_ = nullptr;
  vcd_.reset();
#ifdef HEDDLE_RTL_COVERAGE
  static unsigned count = 0;
  const std::string name = std::to_string(getpid()) + "-" + std::to_string(count++) + ".dat";
  if (const char* folder = std::getenv("HEDDLE_RTL_COVERAGE")) {
    context_.coveragep()->write((folder + ("/" + name)).c_str());
  }
#endif
}

void Instance::restart_random_numbers() {
  seed_ = seed_ * 1664525 + 1013904223;
  context_.randSeed(static_cast<int>(seed_ >> 1 | 1));
  for (int turn = 0; turn < 8; ++turn) VL_RANDOM_I();  // the first are hardly random
}

const char* Instance::eval() {
  // Verilator's setter also writes a global, for which the threads would race. Hence -fno-access-control.
  Verilated::t_s.t_contextp = &context_;
  std::unique_lock<std::mutex> lock;
  if (std::exchange(is_new_, false) || draws_) {
    lock = lock_random_numbers();
    restart_random_numbers();
  }
  printed.clear();
  try {
    eval_model();
  } catch (const Stopped&) {
    return printed.c_str();
  }
  if (printed.empty()) return nullptr;
  if (print_ != nullptr) {
    print_(printer_, printed.data(), printed.size());
  } else {
    std::fputs(printed.c_str(), stderr);
  }
  return nullptr;
}

void Instance::dump(HeddleRtlWrite write, void* reader) {
  Verilated::threadContextp(&context_);
  write_ = write;
  reader_ = reader;
  if (!vcd_) {
    vcd_ = std::make_unique<VerilatedVcdC>(static_cast<VerilatedVcdFile*>(this));
    trace_model(*vcd_);
    vcd_->open("mirror");
  }
  vcd_->dump(static_cast<std::uint64_t>(++dumps_));
  vcd_->flush();
}

ssize_t Instance::write(const char* text, ssize_t size) {
  if (write_ != nullptr) write_(reader_, text, size);
  return size;
}

}  // namespace heddle::verilated
