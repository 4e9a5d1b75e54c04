#include <algorithm>
#include <cstdlib>
#include <fmt/core.h>
#include <unistd.h>
#include <utility>

#include "isa/support/error.h"
#include "isa/support/thread_team.h"
#include "systemc/host/io/input_file.h"
#include "systemc/host/io/names.h"
#include "systemc/host/io/output_file.h"
#include "testbench/tools/session/interruption.h"
#include "testbench/tools/sweep/runners.h"

namespace heddle {
namespace {

// A busy controller sometimes fails to answer, and should not be asked often.
constexpr unsigned kMaxSilences = 5, kLongestPauseSeconds = 30, kPollsPerStep = 10;

// "0-3,7"
std::string ranges_of(const std::set<std::size_t>& tasks) {
  std::string text;
  for (const std::size_t task : tasks) {
    if (!tasks.contains(task - 1)) {
      text += fmt::format("{}{}", text.empty() ? "" : ",", task);
    } else if (!tasks.contains(task + 1)) {
      text += fmt::format("-{}", task);
    }
  }
  return text;
}

// In the name of a job's output, Slurm expands what follows a percent sign.
std::string literal(const std::string& path) { return join(split(path, '%'), "%%"); }

// What sbatch takes for one of its options: the last that is given, or else the variable. It accepts
// --name=VALUE, --name VALUE, -xVALUE and -x VALUE, and a name that is cut short to `shortest` or more.
std::string sbatch_value(const CommandLine& options, std::string_view name, std::string_view shortest,
                         std::string_view letter, const char* variable) {
  const char* inherited = std::getenv(variable);
  std::string value = inherited != nullptr ? inherited : "";
  for (std::size_t index = 0; index < options.size(); ++index) {
    const std::string& word = options[index];
    const std::string key = word.substr(0, word.starts_with("--") ? word.find('=') : letter.size());
    if (key != letter && !(key.starts_with(shortest) && name.starts_with(key))) continue;
    if (word != key) {
      value = trimmed(word.substr(key.size() + (key == letter ? 0 : 1)));
    } else if (index + 1 < options.size()) {
      value = options[++index];
    }
  }
  return value;
}

// These filter what the commands see, so a sweep could take running tasks for finished ones.
void drop_queue_settings() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name = split(*entry, '=').front();
    if (name.starts_with("SQUEUE_") || name.starts_with("SCANCEL_")) names.push_back(name);
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

}  // namespace

SlurmArray::SlurmArray(const ResultStore& store, CommandLine sbatch_options)
    : folder_(absolute_path(store.folder())),
      name_("heddle-" + digest(folder_)),
      sbatch_options_(std::move(sbatch_options)) {
  if (!find_program("sbatch"))
    throw InputError("error: --slurm needs Slurm's commands, and sbatch is not on PATH");
  drop_queue_settings();
}

// Not every cluster binds a task to its cores.
unsigned SlurmArray::cores_of_task() {
  const char* given = std::getenv("SLURM_CPUS_ON_NODE");
  return std::clamp<unsigned long>(given != nullptr ? std::strtoul(given, nullptr, 10) : 1, 1,
                                   usable_cores());
}

CommandLine SlurmArray::about_array(CommandLine command) const {
  command.insert(command.end(), {"--name=" + name_, fmt::format("--user={}", getuid())});
  const std::string clusters =
      sbatch_value(sbatch_options_, "--clusters", "--cluster", "-M", "SBATCH_CLUSTERS");
  if (!clusters.empty()) command.push_back("--clusters=" + clusters);
  return command;
}

void SlurmArray::submit(const std::set<std::size_t>& tasks, const CommandLine& command) const {
  if (tasks.empty()) return;
  // The command travels as the script's arguments, so no shell reads it.
  const std::string script = folder_ + "/task.sh";
  write_output(script, "#!/bin/sh\nexec \"$@\"\n");
  CommandLine sbatch = {"sbatch", "--output=" + literal(folder_) + "/slurm-%A_%a.log"};
  sbatch.insert(sbatch.end(), sbatch_options_.begin(), sbatch_options_.end());
  // Our --array comes last and so replaces the user's, of which the limit on running tasks stays.
  const std::string theirs = sbatch_value(sbatch_options_, "--array", "--ar", "-a", "SBATCH_ARRAY_INX");
  const std::string throttle = theirs.substr(std::min(theirs.find('%'), theirs.size()));
  sbatch.insert(sbatch.end(), {"--job-name=" + name_, "--array=" + ranges_of(tasks) + throttle,
                               "--chdir=" + absolute_path(""), script});
  sbatch.insert(sbatch.end(), command.begin(), command.end());
  const ProcessResult result = run_process(sbatch);
  if (result.status != 0) throw InputError("error: Slurm refused the job array\n" + trimmed(result.output));
}

void SlurmArray::wait(const std::function<void()>& meanwhile) const {
  for (unsigned polls = 0, silences = 0; !interruption(); ++polls) {
    const ProcessResult queue =
        run_process(about_array({"squeue", "--noheader", "--all", "--format=task:%i"}));
    if (queue.status == 0 && queue.output.find("task:") == std::string::npos) return;
    silences = queue.status == 0 ? 0 : silences + 1;
    if (silences == kMaxSilences) {
      throw InputError("error: Slurm does not answer; the same command picks the sweep up again\n" +
                       trimmed(queue.output));
    }
    meanwhile();
    if (!interruption()) sleep(std::min(1 + polls / kPollsPerStep, kLongestPauseSeconds));
  }
  run_process(about_array({"scancel"}));
}

}  // namespace heddle
