#include "testbench/tools/session/interruption.h"

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <unistd.h>

namespace heddle {
namespace {

std::atomic<int> caught = 0;
std::atomic<std::time_t> caught_at = 0;
bool (*may_return)() = nullptr;

constexpr std::array kInterruptions = {SIGINT, SIGTERM, SIGHUP};

sighandler_t handler_of(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action.sa_handler;
}

void die_by(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// One request often arrives twice, from the terminal and from a parent such as timeout(1).
void on_signal(int signal) {
  const std::time_t now = std::time(nullptr);
  if (caught.exchange(signal) == 0) caught_at = now;
  if (now > caught_at + 1) die_by(signal);
  if (may_return == nullptr || may_return()) return;
  // The thread may hold a lock that writing the files needs.
  constexpr unsigned kSecondsToFinish = 10;
  for (unsigned left = kSecondsToFinish; left != 0;) left = sleep(left);
  die_by(signal);
}

}  // namespace

void catch_fatal_interruptions(bool (*is_heddles_thread)()) {
  may_return = is_heddles_thread;
  for (const int signal : kInterruptions) {
    if (handler_of(signal) == SIG_DFL) std::signal(signal, on_signal);
  }
}

void release_interruptions() {
  for (const int signal : kInterruptions) {
    if (handler_of(signal) == on_signal) std::signal(signal, SIG_DFL);
  }
}

bool program_handles_signals() {
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    const bool is_own_fault =
        signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL || signal == SIGABRT;
    const sighandler_t handler = handler_of(signal);
    if (!is_own_fault && handler != SIG_DFL && handler != SIG_IGN && handler != on_signal) return true;
  }
  return false;
}

void catch_interruptions() {
  for (const int signal : kInterruptions) {
    // Under nohup, a hang-up stays ignored.
    if (std::signal(signal, on_signal) == SIG_IGN && signal == SIGHUP) std::signal(signal, SIG_IGN);
  }
}

int interruption() { return caught; }

void die_if_interrupted() {
  if (!caught) return;
  std::fflush(nullptr);
  die_by(caught);
}

}  // namespace heddle
