#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "systemc/host/io/process.h"
#include "testbench/tools/sweep/result_store.h"

namespace heddle {

// What a point's process does, given its share of the cores.
using PointWork = std::function<PointResult(const Point&, unsigned cores)>;

// Runs each point in a process of its own, `jobs` at a time, until all are done or an interruption comes.
// Those that run at once divide `cores` among them, and each gets at least one. `finished` is told here when
// one has ended. Throws OutputError if a point's files cannot be written.
void run_locally(const std::vector<const Point*>& points, unsigned jobs, unsigned cores,
                 const ResultStore& store, const PointWork& work,
                 const std::function<void(const Point&)>& finished);

// The job array of one sweep. Its name comes from the store's folder, so a later call finds it again.
class SlurmArray {
 public:
  // Slurm's default limit on an array. Point n belongs to task n % kMaxTasks.
  static constexpr std::size_t kMaxTasks = 1000;

  SlurmArray(const ResultStore& store, CommandLine sbatch_options);

  // In a task: the cores that Slurm has given it.
  static unsigned cores_of_task();

  // Each task runs `command`.
  void submit(const std::set<std::size_t>& tasks, const CommandLine& command) const;
  // Returns when no task is left. An interruption cancels them.
  void wait(const std::function<void()>& meanwhile) const;

 private:
  CommandLine about_array(CommandLine command) const;

  std::string folder_, name_;
  CommandLine sbatch_options_;
};

}  // namespace heddle
