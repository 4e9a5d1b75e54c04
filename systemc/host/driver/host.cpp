#include "systemc/host/driver/host.h"

#include <filesystem>
#include <iterator>
#include <limits>

namespace heddle {

unsigned count_threads() {
  std::error_code error;
  const std::filesystem::directory_iterator threads("/proc/self/task", error);
  return error ? std::numeric_limits<unsigned>::max() : std::distance(begin(threads), end(threads));
}

}  // namespace heddle
