#include "testbench/tools/session/progress_line.h"

#include <cstdio>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utility>

namespace heddle {
namespace {

constexpr std::chrono::milliseconds kFirstDelay{500}, kInterval{200};
constexpr const char* kErase = "\r\033[K";

}  // namespace

ProgressLine::ProgressLine(bool wanted)
    : enabled_(wanted && isatty(STDERR_FILENO)), next_(Clock::now() + kFirstDelay) {}

void ProgressLine::show(const std::string& text) {
  winsize terminal{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal);
  std::fprintf(stderr, "%s%.*s", kErase, terminal.ws_col ? terminal.ws_col - 1 : 79, text.c_str());
  shown_ = true;
  next_ = Clock::now() + kInterval;
}

void ProgressLine::clear() {
  if (std::exchange(shown_, false)) std::fputs(kErase, stderr);
}

}  // namespace heddle
