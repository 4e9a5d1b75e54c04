#include "isa/support/thread_team.h"

#include <algorithm>
#include <atomic>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <chrono>
#include <csignal>
#include <optional>
#include <pthread.h>
#include <sched.h>
#include <thread>
#include <vector>

namespace heddle {
namespace {

// To wake a thread takes longer than many a round, so one that waits first polls for this long.
constexpr std::chrono::microseconds kWorkerPatience{2000}, kCallerPatience{200};

std::atomic<unsigned> workers_in_process = 0;
unsigned forks = 0;  // that lie between the program's start and this process

void forget_workers() {
  workers_in_process = 0;
  ++forks;
}

bool poll(std::chrono::microseconds patience, auto done, auto pause) {
  for (const auto end = std::chrono::steady_clock::now() + patience; !done(); pause()) {
    if (std::chrono::steady_clock::now() > end) return false;
  }
  return true;
}

}  // namespace

unsigned usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

class ThreadTeam::Crew {
 public:
  explicit Crew(unsigned threads) : shares_(threads) {
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, forget_workers);
  }
  ~Crew() {
    closing_ = true;
    pool_.stop();
    for (std::thread& worker : workers_) worker.join();
    workers_in_process -= workers_.size();
  }

  // A child of fork() has none of the workers.
  bool is_orphaned() const { return forks_at_start_ != forks; }

  void run(std::size_t count, const std::function<void(std::size_t)>& job) {
    if (const std::size_t wanted = std::min(shares_.size(), count); wanted > members_ && may_hire_)
      hire(wanted);
    const std::size_t members = std::min<std::size_t>(members_, count);
    job_ = &job;
    unfinished_ = count;
    for (std::size_t member = 0; member < members; ++member)
      shares_[member].jobs = range(count * member / members, count * (member + 1) / members);
    ++round_;
    for (unsigned member = 1; member < members; ++member) {
      if (!shares_[member].on_duty.exchange(true)) boost::asio::post(pool_, [=, this] { serve(member); });
    }
    work(0);
    poll(kCallerPatience, [this] { return unfinished_ == 0; }, [] {});
    for (std::uint32_t left = unfinished_; left != 0; left = unfinished_) unfinished_.wait(left);
  }

 private:
  struct alignas(64) Share {
    std::atomic<std::uint64_t> jobs = 0;  // that nobody has taken: see range()
    std::atomic<bool> on_duty = false;
  };

  static std::uint64_t range(std::uint64_t first, std::uint64_t end) { return end << 32 | first; }

  // The owner takes from the front and others from the back, so that the same jobs change hands each time.
  static std::optional<std::uint32_t> take(Share& share, bool is_owner) {
    for (std::uint64_t jobs = share.jobs;;) {
      const std::uint32_t first = jobs, end = jobs >> 32;
      if (first == end) return std::nullopt;
      if (share.jobs.compare_exchange_weak(jobs, is_owner ? range(first + 1, end) : range(first, end - 1)))
        return is_owner ? first : end - 1;
    }
  }

  // The pool could start its own threads, but it hangs if the system refuses one.
  void hire(std::size_t members) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);  // new threads inherit it
    try {
      for (; members_ < members; ++members_, ++workers_in_process)
        workers_.emplace_back([this] { pool_.attach(); });
    } catch (const std::exception&) {
      may_hire_ = false;  // at a limit on threads or memory
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  void work(unsigned member) {
    std::uint32_t done = 0;
    for (unsigned turn = 0, members = members_; turn < members; ++turn) {
      for (; const auto index = take(shares_[(member + turn) % members], turn == 0); ++done) (*job_)(*index);
    }
    if (done != 0 && (unfinished_ -= done) == 0) unfinished_.notify_one();
  }

  void serve(unsigned member) {
    std::atomic<bool>& on_duty = shares_[member].on_duty;
    while (!closing_) {
      const std::uint64_t seen = round_;
      work(member);
      if (poll(kWorkerPatience, [&] { return round_ != seen || closing_; }, std::this_thread::yield))
        continue;
      on_duty = false;
      // A round that began just now may have counted on this worker.
      if (round_ == seen || on_duty.exchange(true)) return;
    }
  }

  std::vector<Share> shares_;
  std::atomic<unsigned> members_ = 1;  // the caller and the workers
  const std::function<void(std::size_t)>* job_ = nullptr;
  unsigned forks_at_start_ = forks;
  bool may_hire_ = true;
  alignas(64) std::atomic<std::uint32_t> unfinished_ = 0;
  alignas(64) std::atomic<std::uint64_t> round_ = 0;
  std::atomic<bool> closing_ = false;
  boost::asio::thread_pool pool_{0};
  std::vector<std::thread> workers_;
};

ThreadTeam::ThreadTeam(unsigned threads) : threads_(threads) {}

ThreadTeam::~ThreadTeam() {
  // It would wait for ever for its workers to end.
  if (crew_ && crew_->is_orphaned()) static_cast<void>(crew_.release());
}

unsigned ThreadTeam::running_workers() { return workers_in_process; }

void ThreadTeam::run(std::size_t count, const std::function<void(std::size_t)>& job) {
  if (threads_ > 1 && count > 1) {
    if (!crew_) crew_ = std::make_unique<Crew>(threads_);
    if (!crew_->is_orphaned()) return crew_->run(count, job);
  }
  for (std::size_t index = 0; index < count; ++index) job(index);
}

}  // namespace heddle
