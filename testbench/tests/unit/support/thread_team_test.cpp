#include "isa/support/thread_team.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <gtest/gtest.h>
#include <latch>
#include <memory>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace heddle {
namespace {

// The counts are plain, so ThreadSanitizer also sees whether a round is ordered with its caller.
bool runs_each_job_once(ThreadTeam& team, std::size_t count) {
  std::vector<int> runs(count);
  team.run(count, [&](std::size_t job) { ++runs[job]; });
  return std::ranges::all_of(runs, [](int times) { return times == 1; });
}

// Returns only if each thread takes one job.
void run_on_every_thread(ThreadTeam& team, const std::function<void()>& job) {
  std::latch all(team.threads());
  team.run(team.threads(), [&](std::size_t) {
    job();
    all.arrive_and_wait();
  });
}

bool holds_in_a_child(const std::function<bool()>& claim) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(claim() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(ThreadTeam, RunsEachJobOnceWhateverTheNumbersOfThreadsAndJobs) {
  for (const unsigned threads : {1U, 2U, 5U, usable_cores() + 30}) {
    ThreadTeam team(threads);
    for (const std::size_t count : {0, 1, 2, 3, 64, 10'000, 2})
      EXPECT_TRUE(runs_each_job_once(team, count)) << threads << " threads, " << count << " jobs";
  }
}

TEST(ThreadTeam, KeepsManyShortRoundsApart) {
  ThreadTeam team(5);
  for (unsigned round = 0; round < 20'000; ++round) ASSERT_TRUE(runs_each_job_once(team, round % 9)) << round;
}

TEST(ThreadTeam, BringsEveryWorkerToEachRoundThoughItWasAboutToRest) {
  ThreadTeam team(3);
  std::atomic<unsigned> jobs = 0;
  for (unsigned round = 0; round < 100; ++round) {
    run_on_every_thread(team, [&] { ++jobs; });
    usleep(1800 + 4 * round);
  }
  EXPECT_EQ(jobs, 300);
}

TEST(ThreadTeam, HasOnlyTheWorkersThatItsRoundsCanUse) {
  auto team = std::make_unique<ThreadTeam>(kMaxThreads);
  for (const auto& [count, workers] : {std::pair{1, 0}, {4, 3}, {2, 3}, {7, 6}}) {
    EXPECT_TRUE(runs_each_job_once(*team, count));
    EXPECT_EQ(ThreadTeam::running_workers(), workers);
  }
  team.reset();
  EXPECT_EQ(ThreadTeam::running_workers(), 0);
}

TEST(ThreadTeam, LeavesSignalsToTheCaller) {
  ThreadTeam team(3);
  std::atomic<unsigned> listeners = 0;
  run_on_every_thread(team, [&] {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    listeners += sigismember(&blocked, SIGINT) == 0;
  });
  EXPECT_EQ(listeners, 1);
}

TEST(ThreadTeam, GoesOnWithoutItsWorkersInAChildOfFork) {
  auto team = std::make_unique<ThreadTeam>(3);
  ASSERT_TRUE(runs_each_job_once(*team, 10));
  EXPECT_TRUE(holds_in_a_child([&] {
    const bool works = ThreadTeam::running_workers() == 0 && runs_each_job_once(*team, 10);
    team.reset();
    return works && ThreadTeam::running_workers() == 0;
  }));
  EXPECT_TRUE(runs_each_job_once(*team, 10));
}

// A sanitizer ends the process when it runs out of address space.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST(ThreadTeam, MakesDoWithTheThreadsThatTheSystemGrants) {
  EXPECT_TRUE(holds_in_a_child([] {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlim_t bytes = pages * sysconf(_SC_PAGESIZE) + (100 << 20);
    const rlimit cap{bytes, bytes};
    ThreadTeam team(kMaxThreads);
    return setrlimit(RLIMIT_AS, &cap) == 0 && runs_each_job_once(team, 2000) &&
           ThreadTeam::running_workers() < kMaxThreads - 1;
  }));
}
#endif

}  // namespace
}  // namespace heddle
