#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

#include "systemc/host/driver/system.h"

namespace heddle::cuda {

// Shares one System among a program's threads. The simulation runs on whichever of them waits for it, and
// callbacks run on a thread of their own.
//
// Simulated time stands still while the program computes, so that its results do not depend on the host's
// speed. It goes on by itself only when the program has left work alone for so long that it may be waiting
// for it without a call.
class HostThreads {
 public:
  using Clock = std::chrono::steady_clock;

  // A thread's turn to use the runtime. All other members need one.
  class Turn {
   public:
    explicit Turn(HostThreads& threads) : threads_(threads) { threads.begin_turn(); }
    ~Turn() { threads_.end_turn(); }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

   private:
    HostThreads& threads_;
  };
  void begin_turn();
  void end_turn();

  void attach(System& system) { system_ = &system; }
  // In the child, where the forking thread's turn is all that is left.
  void after_fork();
  // From now on no callback runs, and other threads' waits throw a Refusal.
  void close();

  // Gives up the turn while others want it.
  void wait(const std::function<bool()>& finished);
  bool only_waits() const;
  // Lets the time pass that it takes the host to ask whether work is done.
  void poll();
  // `prepare` is called when the stream gets there, and returns what the callback thread is to run.
  void call_back(std::function<std::function<void()>()> prepare, StreamId stream);

  // Starts a thread that calls `watch` with a turn, many times a second, until it returns false.
  void start_watching(std::function<bool()> watch);
  // For that thread: runs the work that the program has left alone, until it comes back.
  void run_neglected_work();

 private:
  class Waiter;
  struct Callback {
    std::function<void()> function;
    Streams::Done done;
  };
  struct Locks {
    std::recursive_mutex mutex;
    std::condition_variable_any changed;
  };
  // How long to wait before concluding that the other side waits too. It shrinks each time it runs out.
  struct Patience {
    Clock::duration length;
    void shrink();
  };

  bool is_held_for_callback();
  bool another_can_go_on() const;
  bool drive(const std::function<bool()>& finished);
  void give_way(Clock::duration longest);
  void pause(Clock::duration longest) { locks_->changed.wait_for(locks_->mutex, longest); }
  void serve_callbacks();

  System* system_ = nullptr;
  std::unique_ptr<Locks> locks_ = std::make_unique<Locks>();
  std::atomic<unsigned> entering_ = 0;
  std::uint64_t turns_ = 0;
  std::list<const std::function<bool()>*> waiters_;
  bool closed_ = false, watching_ = false, watcher_waits_ = false, serving_ = false;

  std::deque<Callback> callbacks_;  // handed over; the first is running
  std::uint64_t queued_callbacks_ = 0;
  std::optional<Clock::time_point> held_since_;  // simulated time, for the running callback
  Patience with_callbacks_{std::chrono::seconds(2)}, with_program_{std::chrono::seconds(2)};

  std::pair<std::uint64_t, std::uint64_t> last_polled_;  // the work that had been queued, and was pending
  unsigned poll_doublings_ = 0;

  std::uint64_t attention_ = 0;  // counts the program's waits and polls
  std::uint64_t last_activity_ = 0;
  Clock::time_point active_at_ = Clock::now();
};

}  // namespace heddle::cuda
