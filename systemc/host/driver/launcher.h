#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <set>
#include <span>
#include <stdexcept>
#include <vector>

#include "isa/support/thread_team.h"
#include "systemc/host/driver/hardware.h"
#include "systemc/host/driver/launch_memory.h"
#include "systemc/host/driver/programs.h"
#include "systemc/host/driver/streams.h"

namespace heddle {

class LoopWatch;
struct LaunchJob;
struct ReferenceCounts;
struct ReferenceOptions;

// Thrown when the progress callback asks for a stop, or the program ends before its kernel.
class RunStopped : public std::runtime_error {
 public:
  static constexpr const char* kProgramEnded = "the program ended before its work on the GPU did";

  explicit RunStopped(const char* why = "error: the run was stopped") : std::runtime_error(why) {}
};

// What a CUDA program can ask for beyond a LaunchShape.
struct LaunchHints {
  std::optional<std::uint32_t> carveout_percent;
  std::optional<int> priority;  // in place of the stream's
};

// Takes each launch from its stream to the hardware or the reference, and collects its statistics.
class Launcher {
 public:
  struct Context {
    const GpuConfig& config;
    const DeviceOptions& options;
    const Attachments& attachments;
    Agenda& agenda;
    Streams& streams;
    AddressSpace& memory;
    Pager& pager;
    Sanitizer* sanitizer;
    std::function<bool()> host_and_streams_wait;  // so that only running launches can change memory
    std::function<bool()> host_runs;              // beside the simulation, on another thread
  };

  explicit Launcher(const Context& context);
  ~Launcher();

  // `shape.stream` is resolved. Throws LaunchError. Returns the launch's number.
  std::uint64_t queue(const Programs::Function& function, const LaunchShape& shape,
                      std::span<const std::byte> parameters, const LaunchHints& hints);

  // Starts a launch whose turn in its stream has come. Returns false if none can start.
  bool start_next();
  bool busy() const { return !running_.empty(); }
  // Whether the hardware has a grid.
  bool has_timed() const;
  // Moves the agenda on, at most to `cycle`.
  void run_until(std::uint64_t cycle);
  // Gives each untimed launch a slice. Returns whether one has ended.
  bool run_untimed();
  // The host has had a turn, and may have written unified memory.
  void host_ran();
  // Something other than a running launch may have changed memory.
  void disturb();

  // Asks the hardware to preempt a launch; is_running() says when it has. Both do nothing for a launch that
  // has ended, and throw InputError for one that is in no state for it.
  void preempt(std::uint64_t launch);
  void resume(std::uint64_t launch);
  bool is_running(std::uint64_t launch) { return find(running_, launch) != running_.end(); }

  // From any thread, as the program ends: launches that do not end soon now throw RunStopped.
  void wind_down() { winding_down_ = true; }
  // After a failure: notes the figures of the launches that were running, and forgets all that were queued.
  void abandon();
  // After a KernelError: the same for the contexts that cannot go on, which it returns. Their streams move
  // on.
  std::set<ContextId> abandon_culprits();

  const std::vector<LaunchStats>& ended() const { return ended_; }
  LaunchMemory& launch_memory() { return launch_memory_; }

 private:
  using Job = LaunchJob;
  using Jobs = std::list<std::shared_ptr<Job>>;

  static Jobs::iterator find(Jobs& jobs, std::uint64_t launch);
  bool has_ended(std::uint64_t launch) const;
  void take_turn(const std::shared_ptr<Job>& job, const Streams::Done& done);
  // The launch before it in its stream, if that is among these.
  static const Job* forerunner(const Job& job, const Jobs& jobs);
  bool may_start(const Job& job) const;
  bool lingers(const Job& job) const;
  bool is_isolated() const;
  void begin(Job& job);
  void end(Job& job);
  void record(Job& job);
  void drop(Job& job);
  void note_progress(Job& job, std::uint64_t blocks_done, std::uint64_t effort);
  void report_progress(const Job& job, std::uint64_t cycles, std::uint64_t blocks_done) const;
  void report_stray_read(const Fault& fault);

  // In untimed_launches.cpp.
  ReferenceOptions reference_options(Job& job);
  void start_untimed(Job& job);
  bool run_slice(Job& job);
  void stop_endless_untimed();

  // In timed_launches.cpp.
  void build_hardware();
  void drop_hardware();
  void start_timed(Job& job);
  bool is_awaited(const Job& job) const;
  const char* why_unpreemptible(const Job& job) const;
  void submit(Job& job, GridCommandKind kind);
  unsigned timed_on(unsigned device) const;
  void advance_hardware(std::uint64_t cycle);
  void make_way_for_host_atomics();
  void check_timed();
  void finish_timed(Job& job);
  void collect(Job& job, const GridStatus& status);
  Counters totals(unsigned device) const;

  Context context_;
  ThreadTeam untimed_team_{context_.options.threads};
  LaunchMemory launch_memory_;
  std::unique_ptr<Hardware> hardware_;
  std::unique_ptr<LoopWatch> loop_watch_;  // of the hardware
  Jobs waiting_, running_, preempted_, abandoned_;
  const Job* culprit_ = nullptr;  // to which a KernelError would belong
  std::vector<LaunchStats> ended_;
  std::set<std::string> noticed_;  // what has been said once
  std::uint64_t launches_ = 0, effort_since_exit_ = 0;
  bool host_ran_ = false;
  std::atomic<bool> winding_down_ = false;
};

}  // namespace heddle
