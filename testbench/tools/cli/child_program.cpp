#include "testbench/tools/cli/child_program.h"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "isa/support/error.h"

namespace heddle {
namespace {

bool suspends(int signal) { return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU; }

// A terminal signals the whole process group, and the child signals itself if it means to.
bool child_has_it(const siginfo_t& signal, pid_t child) {
  const int number = signal.si_signo;
  if (signal.si_code != SI_KERNEL) return signal.si_pid == child;
  return number == SIGINT || number == SIGQUIT || number == SIGWINCH || suspends(number);
}

void take_default_action(int signal) {
  sigset_t only, before;
  sigemptyset(&only);
  sigaddset(&only, signal);
  std::raise(signal);
  sigprocmask(SIG_UNBLOCK, &only, &before);
  sigprocmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

int run_as_child(const std::function<void()>& become_program) {
  sigset_t all, inherited;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &inherited);
  const auto inherited_on_child = std::signal(SIGCHLD, SIG_DFL);
  std::fflush(nullptr);
  const pid_t parent = getpid(), child = fork();
  if (child < 0) throw InputError(fmt::format("error: cannot start a process: {}", std::strerror(errno)));
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) std::raise(SIGKILL);
    std::signal(SIGCHLD, inherited_on_child);
    sigprocmask(SIG_SETMASK, &inherited, nullptr);
    become_program();
  }

  // Signals stay blocked afterwards: one that comes late was meant for the program.
  int status = 0;
  while (waitpid(child, &status, WNOHANG) != child) {
    siginfo_t signal{};
    if (sigwaitinfo(&all, &signal) < 0 || signal.si_signo == SIGCHLD) continue;
    if (!child_has_it(signal, child)) kill(child, signal.si_signo);
    if (suspends(signal.si_signo)) take_default_action(signal.si_signo);
  }
  return status;
}

void die_like_child(int signal) {
  std::fflush(nullptr);
  prctl(PR_SET_DUMPABLE, 0);  // our core would replace the program's
  std::signal(signal, SIG_DFL);
  take_default_action(signal);
  _exit(128 + signal);
}

}  // namespace heddle
