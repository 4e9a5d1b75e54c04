#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace heddle {

inline constexpr unsigned kMaxThreads = 1024;

// The cores that this process may run on.
unsigned usable_cores();

// Shares rounds of independent jobs between the calling thread and some workers. The caller works too, and
// waits only for jobs that have begun, so a worker that gets no core holds nobody up. A worker starts at the
// first round that has a job for it, and takes no signals.
class ThreadTeam {
 public:
  // `threads` counts the caller.
  explicit ThreadTeam(unsigned threads);
  ~ThreadTeam();

  unsigned threads() const { return threads_; }
  // Those of all the teams in this process.
  static unsigned running_workers();

  // Calls job(0) to job(count - 1), which must not throw, and returns when all have ended. A job mostly falls
  // to the same thread in each round, whose cache may still hold its data.
  void run(std::size_t count, const std::function<void(std::size_t)>& job);

 private:
  class Crew;

  unsigned threads_;
  std::unique_ptr<Crew> crew_;
};

}  // namespace heddle
