#include "isa/support/thread_team.h"

#include <atomic>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <chrono>
#include <csignal>
#include <optional>
#include <sched.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace heddle {
namespace {

// To wake a thread takes longer than many a round, so one that waits first polls for this long.
constexpr std::chrono::microseconds kWorkerPatience{2000}, kCallerPatience{200};

std::atomic<unsigned> workers_in_process = 0;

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
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);  // new threads inherit it
    try {
      pool_.emplace(threads - 1);
      workers_in_process += threads - 1;
    } catch (const std::exception&) {
      // At a limit on threads or memory, the caller does all the work.
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }
  ~Crew() {
    closing_ = true;
    if (pool_) workers_in_process -= shares_.size() - 1;
  }

  // A child of fork() has none of the workers.
  bool is_orphaned() const { return process_ != getpid(); }

  void run(std::size_t count, const std::function<void(std::size_t)>& job) {
    job_ = &job;
    unfinished_ = count;
    for (std::size_t member = 0; member < shares_.size(); ++member) {
      shares_[member].jobs = range(count * member / shares_.size(), count * (member + 1) / shares_.size());
    }
    ++round_;
    for (unsigned member = 1; pool_ && member < std::min(shares_.size(), count); ++member) {
      if (!shares_[member].on_duty.exchange(true)) boost::asio::post(*pool_, [=, this] { serve(member); });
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

  void work(unsigned member) {
    std::uint32_t done = 0;
    for (std::size_t turn = 0; turn < shares_.size(); ++turn) {
      for (; const auto index = take(shares_[(member + turn) % shares_.size()], turn == 0); ++done)
        (*job_)(*index);
    }
    if (done != 0 && (unfinished_ -= done) == 0) unfinished_.notify_one();
  }

  void serve(unsigned member) {
    std::uint64_t seen = 0;
    do {
      seen = round_;
      work(member);
    } while (poll(
                 kWorkerPatience, [&] { return round_ != seen || closing_; }, std::this_thread::yield) &&
             !closing_);
    shares_[member].on_duty = false;
  }

  std::vector<Share> shares_;
  const std::function<void(std::size_t)>* job_ = nullptr;
  pid_t process_ = getpid();
  alignas(64) std::atomic<std::uint32_t> unfinished_ = 0;
  alignas(64) std::atomic<std::uint64_t> round_ = 0;
  std::atomic<bool> closing_ = false;
  std::optional<boost::asio::thread_pool> pool_;  // last, so that its threads end first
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
