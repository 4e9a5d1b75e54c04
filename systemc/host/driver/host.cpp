#include "systemc/host/driver/host.h"

#include <filesystem>
#include <iterator>
#include <limits>

#include "isa/support/thread_team.h"

namespace heddle {

unsigned count_threads() {
  std::error_code error;
  const std::filesystem::directory_iterator threads("/proc/self/task", error);
  if (error) return std::numeric_limits<unsigned>::max();
  return std::distance(begin(threads), end(threads)) - ThreadTeam::running_workers();
}

}  // namespace heddle
