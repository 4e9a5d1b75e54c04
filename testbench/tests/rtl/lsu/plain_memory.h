#pragma once

#include <cstdint>
#include <vector>

#include "heddle/memory_messages.h"
#include "testbench/tests/rtl/support/design_under_test.h"

namespace heddle::test {

// Where the test's memory lies: two stretches of global memory, and the local memory of one warp.
struct MemoryMap {
  static constexpr unsigned kGlobalBytes = 32768, kLocalBytesPerLane = 128;

  std::uint64_t global[2] = {0x7f12'3400'0000, 0x7f12'3500'0000};
  std::uint64_t local_base = 0x5500'0080;
  unsigned shared_bytes = 256 * 1024;  // addresses wrap here
};

// What an access must give.
struct Outcome {
  LaneMask misaligned = 0;
  LaneMask lanes = 0;  // that get values
  unsigned rows = 0;
  LsuRows values{};
};

// Memory as arrays of bytes, twice over. One copy takes whole accesses, lane by lane, as the PTX manual
// defines them; the other takes the line requests of the unit under test. It shares no code with either LSU.
class PlainMemory {
 public:
  PlainMemory(const MemoryMap& map, Random& random);

  void execute(const LsuRequest& request, Outcome& outcome);
  // Sectors that were not asked for come back as noise. Throws for a malformed request.
  void serve(const LineRequest& line, LineData& reply, Random& random);
  // Throws if the two copies differ.
  void compare() const;

 private:
  std::size_t global_index(std::uint64_t address) const;
  std::uint8_t* shared_place(const LsuRequest& request, std::uint64_t address);
  std::uint8_t* place(const LsuRequest& request, unsigned lane);
  void execute_matrix(const LsuRequest& request, Outcome& outcome);
  void execute_copy(const LsuRequest& request, Outcome& outcome);

  MemoryMap map_;
  std::vector<std::uint8_t> global_, shared_, local_;  // local memory is lane after lane
  std::vector<std::uint8_t> served_global_, served_local_;
};

}  // namespace heddle::test
