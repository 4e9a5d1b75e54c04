#include "isa/reference/interpreter.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "isa/machine/float_environment.h"
#include "isa/reference/executor.h"
#include "isa/reference/sanitized_run.h"
#include "isa/reference/speculation_policy.h"
#include "isa/support/thread_team.h"

namespace heddle::reference {
namespace {

// Long enough for each path of a warp to have had its turn.
constexpr Executor::Turn kProbingTurn{.loops = 256, .polls = std::numeric_limits<std::uint32_t>::max()};
constexpr unsigned kProbingRounds = 16, kCalmRounds = 4;
constexpr std::uint64_t kLongestProbe = 1 << 24;  // instructions, once those rounds are done
constexpr std::uint64_t kInstructionsWhileWaiting = 1 << 12;
constexpr std::uint64_t kInstructionsPerReport = 1 << 20;
// A report waits for the end of a slice, unless it is later than any that the team takes part in can make it.
constexpr std::uint64_t kLongestWithoutReport = kInstructionsPerReport + 2 * kInstructionsPerTurn;
constexpr std::uint64_t kFirstProbe = 1 << 18;  // instructions after a block last finished

std::size_t fingerprint(const WarpState& warp, const Kernel& kernel) {
  const std::string_view rows(reinterpret_cast<const char*>(warp.registers), kernel.rows() * sizeof(Row));
  std::size_t hash = std::hash<std::string_view>{}(rows);
  const auto mix = [&](std::uint64_t value) { hash = (hash ^ value) * 0x9e3779b97f4a7c15 + 1; };
  mix(warp.pc);
  mix(warp.paths.active());
  for (const PathTable::Entry& entry : warp.paths.entries()) {
    mix(entry.target);
    mix(std::uint64_t{entry.lanes} << 32 | entry.other);
  }
  return hash;
}

}  // namespace

// Runs one cluster at a time to its end, and starts more beside it only when it seems to wait for them.
class Scheduler {
 public:
  Scheduler(const Launch& launch, GlobalMemory& memory, const ReferenceOptions& options, Monitors monitors,
            PhaseTests tests = PhaseTests::kPrompt)
      : launch_(launch),
        options_(options),
        monitors_(monitors),
        tests_(tests),
        executor_(launch, memory, monitors, tests),
        total_(count_clusters(launch)),
        most_running_(std::max<std::uint64_t>(options.resident_blocks / launch.cluster_blocks(), 1)) {
    if (options.team != nullptr && options.team->threads() > 1 && launch.grid.count() > 2 &&
        monitors.empty() && Speculation::suits(launch)) {
      speculation_.emplace(launch, memory, options);
    }
  }

  bool finished() const { return finished_ == total_; }
  std::uint64_t finished_blocks() const { return finished_ * launch_.cluster_blocks(); }
  const ReferenceCounts& counts() const { return executor_.counts(); }
  std::uint64_t shared_blocks() const { return shared_; }
  bool repeats() const { return repeats_; }

  void advance() {
    const FloatEnvironment environment;
    for (const std::uint64_t start = now(); !finished() && now() - start < kInstructionsPerTurn;) {
      if (running_.empty() && share_blocks(start + kInstructionsPerTurn - now())) continue;
      if (running_.empty()) admit(1);
      run_cluster(*running_[turn_++]);
      if (turn_ < running_.size()) continue;
      const bool waits = polled_ && !can_admit();
      end_round();
      if (repeats_ || (waits && now() - start >= kInstructionsWhileWaiting)) break;
    }
    if (!finished()) report_after(kInstructionsPerReport);
  }

  bool prove_repetition() {
    const FloatEnvironment environment;
    look_for_endless_loop();
    return repeats_;
  }

  KernelError endless_loop(const char* note = "") const {
    const std::uint64_t waiting = (total_ - started_) * launch_.cluster_blocks();
    return error(FaultKind::kDeadlock, endless_loop_headline(launch_, waiting) + note, running_);
  }

 private:
  std::uint64_t now() const { return executor_.counts().warp_instructions; }
  bool can_admit() const { return started_ < total_ && running_.size() < most_running_; }

  void report_after(std::uint64_t instructions) {
    if (!options_.progress || now() - last_report_ < instructions) return;
    last_report_ = now();
    options_.progress(finished_blocks(), executor_.counts());
  }

  // Has the team run the next blocks, if it can. They leave all as if each had been admitted, run and
  // retired.
  bool share_blocks(std::uint64_t budget) {
    if (!speculation_ || !speculation_->is_due(now()) || idle_.back()->slot() != 0) return false;
    const Speculation::Batch batch = speculation_->run(now(), started_, budget);
    if (batch.blocks == 0) return false;
    executor_.add(batch.counts);
    started_ += batch.blocks;
    finished_ += batch.blocks;
    shared_ += batch.blocks;
    quiet_since_ = now();
    return true;
  }

  void admit(std::uint64_t clusters) {
    for (; clusters > 0 && can_admit(); --clusters) {
      if (idle_.empty()) {
        clusters_.push_back(std::make_unique<Cluster>(launch_, clusters_.size()));
        idle_.push_back(clusters_.back().get());
      }
      Cluster& cluster = *running_.emplace_back(idle_.back());
      idle_.pop_back();
      executor_.start(cluster, started_++, options_.divergence);
      for (const ThreadBlock& block : cluster.blocks()) {
        for (Monitor* monitor : monitors_) monitor->block_started(block);
      }
    }
  }

  void end_round() {
    const bool polled = std::exchange(polled_, false);
    if (retire_finished_clusters()) return;
    if (polled && can_admit()) {
      admit(running_.size());
    } else if (now() - quiet_since_ >= patience_) {
      look_for_endless_loop();
    }
  }

  // Returns whether there were any. The next round starts with the first cluster.
  bool retire_finished_clusters() {
    turn_ = 0;
    const std::size_t retired = std::erase_if(running_, [&](Cluster* cluster) {
      if (!cluster->has_ended()) return false;
      idle_.push_back(cluster);
      ++finished_;
      return true;
    });
    if (retired == 0) return false;
    quiet_since_ = now();
    patience_ = kFirstProbe;
    repeats_ = false;
    return true;
  }

  // Until the cluster ends, its time is up, or all of its warps that can run are polling or asleep.
  void run_cluster(Cluster& cluster) {
    const std::uint64_t end = now() + kInstructionsPerTurn;
    std::array<WarpSet, kMaxClusterBlocks> polling{};
    const auto ready = [&](const ThreadBlock& block) { return block.awake() & ~polling[block.rank()]; };
    while (std::ranges::any_of(cluster.blocks(), ready)) {
      for (ThreadBlock& block : cluster.blocks()) {
        for (const unsigned number : SetBits(ready(block))) {
          if (run_warp(block, number, kTurn) != Executor::Pause::kPolling) continue;
          polling[block.rank()] |= bit(number);
          polled_ = true;
        }
      }
      if (now() >= end) break;
    }
    // A warp that sleeps may have more to do than wait, so it gets a turn in each round.
    const bool rests = std::ranges::none_of(cluster.blocks(), ready);
    for (ThreadBlock& block : cluster.blocks()) {
      polled_ = polled_ || (rests && block.awake() != block.runnable());
      rouse(block);
    }
  }

  void rouse(ThreadBlock& block) const {
    if (tests_ == PhaseTests::kPatient) {
      for (const unsigned number : SetBits(block.runnable() & ~block.awake()))
        block.warps()[number].may_fail_test = true;
    }
    block.wake();
  }

  Executor::Pause run_warp(ThreadBlock& block, unsigned number, Executor::Turn turn) {
    WarpState& warp = block.warps()[number];
    const Executor::Pause pause = executor_.run(block, warp, turn);
    if (block.runnable() == 0 && block.cluster().is_deadlocked()) {
      throw error(FaultKind::kDeadlock,
                  fmt::format("deadlock: each warp of a {} waits for something that can never happen",
                              launch_.cluster_blocks() == 1 ? "block" : "cluster"),
                  std::vector{&block.cluster()});
    }
    if (options_.max_cycles != 0 && warp.executed > options_.max_cycles) {
      throw error(
          FaultKind::kCycleLimit,
          fmt::format("the kernel cannot finish within the limit of {} cycles (--max-cycles): one warp has "
                      "already executed more instructions than that",
                      options_.max_cycles),
          running_);
    }
    report_after(kLongestWithoutReport);
    return pause;
  }

  // If memory stays as it is and every warp that runs comes back to an earlier state, none will ever get on.
  bool is_going_in_circles() {
    std::unordered_map<const WarpState*, std::unordered_set<std::size_t>> histories;
    std::vector<ThreadBlock*> blocks;
    for (Cluster* cluster : running_) {
      for (ThreadBlock& block : cluster->blocks()) blocks.push_back(&block);
    }
    executor_.watch_for_change();
    // A loop with a long period is found by a later, longer probe.
    const std::uint64_t end = now() + std::min(patience_ / 4, kLongestProbe);
    for (unsigned round = 0, calm_rounds = 0; round < kProbingRounds || now() < end; ++round) {
      ++calm_rounds;
      for (ThreadBlock* block : blocks) {
        rouse(*block);
        for (const unsigned number : SetBits(block->runnable())) {
          run_warp(*block, number, kProbingTurn);
          if (!executor_.unchanged() || (block->live() & bit(number)) == 0) return false;
          const WarpState& warp = block->warps()[number];
          if (histories[&warp].insert(fingerprint(warp, *launch_.kernel)).second) calm_rounds = 0;
        }
      }
      // A warp that waited at a barrier for one round has its say in the next.
      if (calm_rounds == kCalmRounds) return true;
    }
    return false;
  }

  void look_for_endless_loop() {
    const bool stuck = is_going_in_circles();
    if (retire_finished_clusters()) return;
    repeats_ = stuck && !can_admit();
    admit(stuck ? running_.size() : 1);
    if (!stuck) patience_ *= 2;
    quiet_since_ = now();
  }

  KernelError error(FaultKind kind, const std::string& headline,
                    const std::vector<Cluster*>& clusters) const {
    std::vector<StuckWarp> warps;
    for (const Cluster* cluster : clusters) cluster->list_live_warps(warps);
    return explain(kind, headline, warps, options_.divergence);
  }

  const Launch& launch_;
  const ReferenceOptions& options_;
  Monitors monitors_;
  PhaseTests tests_;
  Executor executor_;
  std::uint64_t total_, most_running_;  // clusters
  std::optional<SpeculationPolicy> speculation_;
  std::vector<std::unique_ptr<Cluster>> clusters_;
  std::vector<Cluster*> running_, idle_;
  std::uint64_t started_ = 0, finished_ = 0, shared_ = 0;
  std::uint64_t quiet_since_ = 0, patience_ = kFirstProbe, last_report_ = 0;
  std::size_t turn_ = 0;  // the running cluster that is next in this round
  bool polled_ = false, repeats_ = false;
};

ReferenceCounts run_monitored(const Launch& launch, GlobalMemory& memory, const ReferenceOptions& options,
                              Monitors monitors, PhaseTests tests) {
  if (options.sanitizer != nullptr)
    return run_sanitized(launch, memory, options, {monitors.begin(), monitors.end()});
  Scheduler scheduler(launch, memory, options, monitors, tests);
  while (!scheduler.finished()) {
    scheduler.advance();
    if (!scheduler.repeats()) continue;
    throw scheduler.endless_loop(monitors.empty()
                                     ? ""
                                     : " (--check and --sanitize run each launch alone, so it cannot "
                                       "wait for the host or for another stream)");
  }
  return scheduler.counts();
}

}  // namespace heddle::reference

namespace heddle {

ReferenceCounts& ReferenceCounts::operator+=(const ReferenceCounts& more) {
  warp_instructions += more.warp_instructions;
  thread_instructions += more.thread_instructions;
  global_load_requests += more.global_load_requests;
  global_load_sectors += more.global_load_sectors;
  global_store_requests += more.global_store_requests;
  global_store_sectors += more.global_store_sectors;
  shared_load_requests += more.shared_load_requests;
  shared_store_requests += more.shared_store_requests;
  atomic_requests += more.atomic_requests;
  return *this;
}

ReferenceCounts run_reference(const Launch& launch, GlobalMemory& memory, const ReferenceOptions& options) {
  return reference::run_monitored(launch, memory, options, {});
}

struct ReferenceRun::State {
  State(const Launch& launch, GlobalMemory& memory, ReferenceOptions given)
      : options(std::move(given)), scheduler(launch, memory, options, {}) {}

  ReferenceOptions options;
  reference::Scheduler scheduler;
};

ReferenceRun::ReferenceRun(const Launch& launch, GlobalMemory& memory, ReferenceOptions options)
    : state_(std::make_unique<State>(launch, memory, std::move(options))) {}
ReferenceRun::~ReferenceRun() = default;

void ReferenceRun::advance() { state_->scheduler.advance(); }
bool ReferenceRun::finished() const { return state_->scheduler.finished(); }
std::uint64_t ReferenceRun::finished_blocks() const { return state_->scheduler.finished_blocks(); }
const ReferenceCounts& ReferenceRun::counts() const { return state_->scheduler.counts(); }
std::uint64_t ReferenceRun::shared_blocks() const { return state_->scheduler.shared_blocks(); }
bool ReferenceRun::repeats() const { return state_->scheduler.repeats(); }
bool ReferenceRun::prove_repetition() { return state_->scheduler.prove_repetition(); }
KernelError ReferenceRun::endless_loop() const { return state_->scheduler.endless_loop(); }

}  // namespace heddle
