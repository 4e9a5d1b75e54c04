#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <systemc>
#include <vector>

#include "isa/support/thread_team.h"
#include "systemc/kernel/clock.h"
#include "systemc/kernel/transcript.h"

namespace heddle {

class LinkBase;
class Timekeeper;

// What an island is. No link joins two islands of one kind, so those can run at the same time.
enum class IslandKind : std::uint8_t {
  kHub,  // calls the driver, and so always keeps to SystemC's time
  kCrossbar,
  kSlice,
  kNetwork,  // between the SMs
  kSm,
};

// A part of the chip with clocks of its own, which meets the rest only through links.
//
// It is either in step, so that each edge runs at its SystemC time, or it falls behind and then runs many
// edges at a stretch, on any thread. The results are the same.
class alignas(kHostLineBytes) Island {
 public:
  Island(Timekeeper& keeper, IslandKind kind);

  // For whatever watches it from outside, or needs SystemC's kernel. Each hold needs its own release.
  void hold_in_step();
  void release();
  bool in_step() const { return in_step_; }
  // Nothing may cross a dormant island's links, so they do not shorten the others' stretches. Call it between
  // two edges.
  void set_dormant(bool dormant);

  // Called when it has met a fault: at once if it is in step, or else at the end of its stretch.
  std::function<void(Time)> on_fault;
  // Called before a stretch, if other islands have pushed it out of the host's cache: the first before its
  // mail is delivered, and the second afterwards, with the time at which the stretch ends.
  std::function<void()> prefetch_indexes;
  std::function<void(Time)> prefetch_data;

 private:
  friend class ClockDomain;
  friend class LinkBase;
  friend class Timekeeper;

  Time next_edge() const;
  void set_next(Time time);
  void wake(Time time);
  bool has_mail() const { return next_.load(std::memory_order_relaxed) == 0; }
  void note_mail();
  void move_to(Time time) { time_ = std::max(time_, time); }
  void take_mail();
  void run_stretch(Time start, Time end, bool is_cold);
  void run_before(Time end);
  void fail(ClockDomain& domain);

  Timekeeper& keeper_;
  IslandKind kind_;
  std::atomic<Time> next_ = kNever;    // its next edge, or 0 while it has mail
  std::atomic<std::uint64_t>* awake_;  // its word and bit in its stage
  std::uint64_t bit_;
  std::vector<ClockDomain*> domains_;
  Transcript transcript_;
  std::vector<LinkBase*> inbox_, outbox_;
  Time time_ = 0;  // while it is not in step
  // Until the timekeeper has noted them: its first fault, and when a block threw.
  Time fault_at_ = kNever, failed_at_ = kNever;
  std::uint32_t edges_ = 0;  // in its last stretch
  unsigned holds_ = 0;
  bool in_step_ = false, running_ = false, failed_ = false, dormant_ = false;
};

// Runs the islands of one or more chips from a single SC_METHOD.
//
// An island may run as far as its links' latencies allow it to know its inputs. Those that are not in step
// fall behind SystemC's time, for as long as none of their messages could be due at one that is. Then they
// all catch up, one kind after another.
class Timekeeper : public sc_core::sc_module {
 public:
  struct Options {
    unsigned threads = 1;
    bool stretches = true;  // if not, every island is in step
    bool reverse_order = false;
    std::uint64_t edges_worth_sharing = 400;  // less work is done before another thread could join in
  };

  Timekeeper(const sc_core::sc_module_name& name, const Options& options);

  Island& add_island(IslandKind kind) { return islands_.emplace_back(*this, kind); }
  // Runs every edge before the present. Call it before touching a block from outside, or from the hub.
  void catch_up();
  // Prints what the blocks have printed so far. Call it between two edges, after catch_up().
  void print_transcripts();

 private:
  friend class Island;
  friend class LinkBase;
  static constexpr unsigned kKinds = 5;

  struct Stage {
    // A bit for each of 64 islands. Most launches leave most islands asleep.
    struct Word {
      std::atomic<std::uint64_t> awake = 0;
      std::uint64_t in_step = 0;
    };

    // Calls visit(island, its next edge) for those that have one, and are in step or are not.
    void for_each_awake(bool in_step, auto visit);

    std::list<Word> words;
    std::vector<Island*> islands;
    std::vector<Island*> due;
    bool has_laggards = false;
    Time done = 0;                     // their edges before this have run
    std::array<Time, kKinds> latency;  // the least of the links to them, from laggards of each kind
    std::uint64_t edges = 0;           // that they ran in their last stretch
  };

  Stage& stage_of(IslandKind kind) { return stages_[static_cast<unsigned>(kind)]; }
  void start_of_simulation() override { plan(); }
  void plan();
  void on_alarm();
  void run_in_step(Time now);
  void advance_laggards(Time end);
  void run_stage(Stage& stage, Time end);
  void note_fault(Island& island);
  Time first_edge(bool in_step);
  Time deadline(Time laggard_edge) const;
  void set_alarm(Time time);
  void renew_alarm();

  Options options_;
  ThreadTeam team_;
  std::deque<Island> islands_;
  std::vector<LinkBase*> links_;
  std::array<Stage, kKinds> stages_;
  std::vector<Island*> due_in_step_;
  Time lead_ = kNever;  // the least latency from a laggard to an island in step
  Time grace_ = 0;      // the longest that news of a fault can take to reach the driver
  Time caught_up_ = 0, laggard_edge_ = kNever;
  Time settled_at_ = 0;  // when all mail was last delivered too
  Time alarm_at_ = kNever, stop_at_ = kNever;
  bool planned_ = false, busy_ = false, plan_is_stale_ = false, replanned_ = false;
  sc_core::sc_event alarm_;
};

}  // namespace heddle
