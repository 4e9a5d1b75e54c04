#include "testbench/tools/cudart/host_threads.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "testbench/tools/cudart/runtime.h"
#include "testbench/tools/session/interruption.h"

namespace heddle::cuda {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kPollNanoseconds = 1000, kStepsPerPoll = 16;
constexpr unsigned kMostPollDoublings = 14;
constexpr HostThreads::Clock::duration kNap = 20ms, kShortestPatience = 2ms, kPatienceForCallbacks = 100ms;
// A waiting thread simulates for at least the first at a time. With unified memory it stops after the second,
// so that a running kernel and the other threads see each other's writes.
constexpr auto kShortestDrive = 2ms, kLongestSharedDrive = 50ms;

}  // namespace

// Lists a thread as one that waits, for as long as it lives.
class HostThreads::Waiter {
 public:
  Waiter(HostThreads& threads, const std::function<bool()>& finished)
      : threads_(threads), entry_(threads.waiters_.insert(threads.waiters_.end(), &finished)) {
    if (this_thread().is_watcher) threads_.watcher_waits_ = true;
  }
  ~Waiter() {
    if (this_thread().is_watcher) threads_.watcher_waits_ = false;
    threads_.waiters_.erase(entry_);
    if (!threads_.waiters_.empty()) threads_.locks_->changed.notify_all();
  }
  Waiter(const Waiter&) = delete;
  Waiter& operator=(const Waiter&) = delete;

 private:
  HostThreads& threads_;
  std::list<const std::function<bool()>*>::iterator entry_;
};

void HostThreads::Patience::shrink() { length = std::max(length / 4, kShortestPatience); }

void HostThreads::begin_turn() {
  ++this_thread().turns;
  ++entering_;
  locks_->mutex.lock();
  --entering_;
  ++turns_;
}

void HostThreads::end_turn() {
  locks_->mutex.unlock();
  --this_thread().turns;
}

void HostThreads::after_fork() {
  // The old locks name threads that are gone, and cannot even be destroyed.
  std::ignore = std::exchange(locks_, std::make_unique<Locks>()).release();
  entering_ = this_thread().turns = 0;
  waiters_.clear();
  watching_ = watcher_waits_ = serving_ = false;
  held_since_.reset();
  for (const Callback& callback : std::exchange(callbacks_, {})) {
    --queued_callbacks_;
    callback.done();
  }
}

void HostThreads::close() {
  closed_ = true;
  held_since_.reset();
  locks_->changed.notify_all();
}

bool HostThreads::is_held_for_callback() {
  if (held_since_ && Clock::now() - *held_since_ > with_callbacks_.length) {
    held_since_.reset();
    with_callbacks_.shrink();
  }
  return held_since_.has_value();
}

bool HostThreads::another_can_go_on() const {
  return std::ranges::any_of(waiters_, [](const auto* finished) { return (*finished)(); });
}

// Returns false if only another thread can make anything happen.
bool HostThreads::drive(const std::function<bool()>& finished) {
  const Clock::time_point start = Clock::now();
  const std::uint64_t first_step = system_->steps();
  const bool shares_pages = system_->memory().count(MemoryKind::kManaged) != 0 && !only_waits();
  bool interrupted = false;
  system_->run([&] {
    const auto has_run = [&](Clock::duration time) {
      return system_->steps() != first_step && Clock::now() - start > time;
    };
    return interrupted = finished() || held_since_ || another_can_go_on() ||
                         (entering_ != 0 && has_run(kShortestDrive)) ||
                         (shares_pages && has_run(kLongestSharedDrive));
  });
  if (waiters_.size() > 1) locks_->changed.notify_all();
  if (entering_ != 0 && !finished()) give_way(Clock::now() - start);
  return interrupted;
}

// For as long as other threads keep calling.
void HostThreads::give_way(Clock::duration longest) {
  const Clock::time_point end = Clock::now() + longest;
  for (std::uint64_t seen = turns_;; seen = turns_) {
    pause(1ms);
    if ((turns_ == seen && entering_ == 0) || Clock::now() > end) return;
  }
}

void HostThreads::wait(const std::function<bool()>& finished) {
  if (finished()) return;
  if (!this_thread().is_watcher) ++attention_;
  const Waiter waiter(*this, finished);
  while (!finished()) {
    require(!closed_, Status::kUnloading);
    if (another_can_go_on() || is_held_for_callback()) {
      pause(kShortestPatience);
    } else if (!drive(finished) && !finished()) {
      pause(kNap);
    }
  }
}

bool HostThreads::only_waits() const {
  const std::size_t ours = (watching_ && !watcher_waits_ ? 1 : 0) + (serving_ ? 1 : 0);
  return count_threads() == waiters_.size() + ours;
}

// A program that keeps asking gets further each time, as far as the next work that ends.
void HostThreads::poll() {
  const Streams& streams = system_->streams();
  const Agenda& agenda = system_->agenda();
  const std::uint64_t pending = streams.pending();
  const bool asks_again = std::exchange(last_polled_, {streams.ever_queued(), pending}) ==
                          std::pair(streams.ever_queued(), pending);
  poll_doublings_ = asks_again ? std::min(poll_doublings_ + 1, kMostPollDoublings) : 0;
  ++attention_;
  if (is_held_for_callback()) return;

  const std::uint64_t start = agenda.now(), shortest = agenda.cycles_in(kPollNanoseconds),
                      first_step = system_->steps();
  const std::function<bool()> finished = [&] {
    const bool is_enough = streams.pending() != pending || system_->steps() - first_step >= kStepsPerPoll;
    return streams.pending() == 0 || held_since_ || (agenda.now() - start >= shortest && is_enough);
  };
  const Waiter waiter(*this, finished);
  system_->run(finished, start + (shortest << poll_doublings_));
}

void HostThreads::call_back(std::function<std::function<void()>()> prepare, StreamId stream) {
  system_->call_elsewhere(
      [this, prepare = std::move(prepare)](const Streams::Done& done) {
        // At exit, what a callback refers to may be gone.
        if (closed_) {
          --queued_callbacks_;
          return done();
        }
        if (callbacks_.empty()) held_since_ = Clock::now();
        callbacks_.push_back({prepare(), done});
        if (!std::exchange(serving_, true)) std::thread([this] { serve_callbacks(); }).detach();
        locks_->changed.notify_all();
      },
      stream);
  ++queued_callbacks_;
}

void HostThreads::serve_callbacks() {
  this_thread().may_call = false;
  const Turn turn(*this);
  for (;;) {
    locks_->changed.wait(locks_->mutex, [this] { return !callbacks_.empty() || closed_; });
    if (closed_) return;
    const std::function<void()> function = callbacks_.front().function;
    end_turn();
    function();
    begin_turn();
    if (closed_) return;
    callbacks_.front().done();
    callbacks_.pop_front();
    --queued_callbacks_;
    held_since_ = callbacks_.empty() ? std::nullopt : std::optional(Clock::now());
    locks_->changed.notify_all();
  }
}

void HostThreads::start_watching(std::function<bool()> watch) {
  if (std::exchange(watching_, true)) return;
  std::thread([this, watch = std::move(watch)] {
    this_thread().is_watcher = true;
    for (Clock::duration nap = kNap;; std::this_thread::sleep_for(nap)) {
      // It must not make a waiting thread give way.
      const std::unique_lock lock(locks_->mutex, std::try_to_lock);
      if (lock && (closed_ || !watch())) return;
      if (lock) nap = std::min(kNap, with_program_.length);
    }
  }).detach();
}

void HostThreads::run_neglected_work() {
  const auto activity = [this] { return attention_ + system_->streams().ever_queued(); };
  if (std::exchange(last_activity_, activity()) != activity() || !waiters_.empty()) active_at_ = Clock::now();
  if (system_->streams().pending() == 0) return;

  const Clock::duration neglect = Clock::now() - active_at_;
  const bool everything = neglect >= with_program_.length;
  if (!everything && (queued_callbacks_ == 0 || neglect < kPatienceForCallbacks)) return;
  // A program that watches memory for results will do so again.
  if (everything && system_->memory().shared_with_host()) with_program_.shrink();
  wait([&] {
    return activity() != last_activity_ || interruption() != 0 || system_->streams().pending() == 0 ||
           (!everything && queued_callbacks_ == 0);
  });
}

}  // namespace heddle::cuda
