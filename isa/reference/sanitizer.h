#pragma once

#include <cstdint>
#include <memory>

namespace heddle {

// Finds races, missing waits and reads of memory that nothing wrote, in runs of the reference whose options
// name it; a finding is a KernelError. It lives as long as the device, to remember what has been written.
// Module variables and host memory count as written from the start.
class Sanitizer {
 public:
  Sanitizer();
  ~Sanitizer();

  // A copy from the host or a fill; also for a constant bank and other memory that the driver sets up.
  void host_wrote(std::uint64_t address, std::uint64_t bytes);

  struct State;
  State& state() { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

}  // namespace heddle
