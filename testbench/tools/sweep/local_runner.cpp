#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>
#include <map>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "isa/support/error.h"
#include "systemc/host/io/output_file.h"
#include "testbench/tools/session/interruption.h"
#include "testbench/tools/sweep/runners.h"

namespace heddle {
namespace {

constexpr useconds_t kPollMicroseconds = 5000;
constexpr int kCannotWrite = 74;  // a worker's exit status: EX_IOERR

struct Running {
  const Point* point;
  std::int64_t cores;
};

[[noreturn]] void be_worker(const Point& point, unsigned cores, const ResultStore& store,
                            const PointWork& work, pid_t parent) {
  // A sweep that is killed leaves nothing running.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  const int console = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
  const std::string log = store.path(point, ".log");
  const auto check_log = [&](bool written) {
    if (!written)
      throw OutputError(fmt::format("{}: error: cannot write the file: {}", log, std::strerror(errno)));
  };
  try {
    check_log(std::freopen(log.c_str(), "w", stdout) != nullptr);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    const PointResult result = work(point, cores);
    check_log(std::fflush(stdout) == 0 && std::ferror(stdout) == 0);
    if (!interruption()) store.write(point, result);
  } catch (const std::exception& error) {
    dprintf(console, "%s\n", error.what());
    _exit(kCannotWrite);
  }
  _exit(0);
}

}  // namespace

void run_locally(const std::vector<const Point*>& points, unsigned jobs, unsigned cores,
                 const ResultStore& store, const PointWork& work,
                 const std::function<void(const Point&)>& finished) {
  const pid_t parent = getpid();
  std::map<pid_t, Running> running;
  std::int64_t free_cores = cores;
  auto next = points.begin();
  bool cannot_write = false;
  while (!interruption() && !cannot_write && (next != points.end() || !running.empty())) {
    int status = 0;
    if (next != points.end() && running.size() < jobs) {
      const auto starting = std::min<std::int64_t>(jobs - running.size(), points.end() - next);
      const std::int64_t share = std::max<std::int64_t>(free_cores / starting, 1);
      std::fflush(nullptr);
      const pid_t child = fork();
      if (child < 0) throw InputError(fmt::format("error: cannot start a process: {}", std::strerror(errno)));
      if (child == 0) be_worker(**next, share, store, work, parent);
      running[child] = {*next++, share};
      free_cores -= share;
    } else if (const auto ended = running.find(waitpid(-1, &status, WNOHANG)); ended != running.end()) {
      cannot_write = exit_status(status) == kCannotWrite;
      free_cores += ended->second.cores;
      finished(*running.extract(ended).mapped().point);
    } else {
      usleep(kPollMicroseconds);
    }
  }
  for (const auto& [child, point] : running) {
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
  }
  if (cannot_write)
    throw OutputError(
        "error: the sweep cannot write its results; when it can, the same command goes on from here");
}

}  // namespace heddle
