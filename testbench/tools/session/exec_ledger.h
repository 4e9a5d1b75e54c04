#pragma once

#include <atomic>
#include <cstdint>
#include <string>

namespace heddle {

// What the CUDA processes of one `heddle exec` tell it and one another. It is shared memory, so it is up to
// date however they end.
class ExecLedger {
 public:
  struct Counts {
    std::atomic<std::uint32_t> processes, completed;  // that have opened their files, and finished them
    std::atomic<std::uint32_t> refusals, stops, failures;
    std::atomic<int> status;  // of the first simulation that failed
  };

  // Makes the ledger, in `heddle exec`. Throws InputError.
  ExecLedger();
  // Joins the one at `path`. A process that outlives `heddle exec` finds none, and its counts go nowhere.
  explicit ExecLedger(std::string path);
  ~ExecLedger();
  ExecLedger(const ExecLedger&) = delete;
  ExecLedger& operator=(const ExecLedger&) = delete;

  const std::string& path() const { return path_; }
  Counts& counts() { return *counts_; }
  // Numbers the calling process among the command's CUDA processes, from 1, in the order in which they ask.
  // Without a ledger the number is its process id.
  std::uint32_t process_number();

 private:
  bool map(int descriptor);

  std::string path_;
  int descriptor_ = -1;  // which keeps the path alive
  Counts unshared_{};
  Counts* counts_ = &unshared_;
};

}  // namespace heddle
