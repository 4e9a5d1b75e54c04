#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "isa/machine/global_memory.h"
#include "isa/machine/operands.h"
#include "isa/machine/path_table.h"

namespace heddle {

inline constexpr unsigned kBarriersPerBlock = 16;

enum class FaultKind : std::uint8_t {
  kOutOfBounds,
  kStrayAccess,  // out of bounds, but in a buffer's padding, where a GPU lets it pass
  kReadOnly,
  kMisaligned,
  kBadSpace,
  kBadJump,
  kBadBarrier,
  kBadFree,
  kIllegalInstruction,
  kTrap,
  kAssertion,
  kStackOverflow,
  kDeadlock,
  kCycleLimit,
  kSanitizer,
};

// What one thread did wrong.
struct Fault {
  FaultKind kind = FaultKind::kTrap;
  WarpIdentity warp;
  std::uint32_t lane = 0;
  std::uint32_t pc = 0;
  Space space = Space::kGlobal;  // a generic address is resolved
  std::uint64_t address = 0;     // or a bad barrier's number
  std::optional<std::uint64_t> cycle;
  std::uint32_t barrier_threads = 0;
  // Of an assertion: the addresses of three strings, and its line.
  std::uint64_t condition = 0, file = 0, function = 0;
  std::uint32_t line = 0;
};

// A kernel fault, a deadlock or the cycle limit. Exit status 3.
class __attribute__((visibility("default"))) KernelError : public std::runtime_error {
 public:
  KernelError(FaultKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  FaultKind kind() const { return kind_; }

 private:
  FaultKind kind_;
};

// Checks bounds and alignment for each lane of a memory instruction. `sources` are its operands.
std::optional<Fault> check_access(const Instruction& instruction, std::uint32_t pc, const Row* sources,
                                  const LaneAddresses& addresses, LaneMask lanes, const WarpIdentity& warp,
                                  const GlobalMemory& memory);

struct WindowSizes {
  std::uint32_t shared_bytes = 0, local_bytes = 0;
  std::uint32_t cluster_blocks = 1;
};
// The part of that which hardware can check: the addresses in shared and local memory. The fault has no warp.
std::optional<Fault> check_windows(const Access& access, const Row* sources, const LaneAddresses& addresses,
                                   LaneMask lanes, WindowSizes sizes);

// The lanes at which check_control finds a fault, in a kernel of this many instructions.
LaneMask faulting_lanes(const Instruction& instruction, const Row* sources, LaneMask lanes,
                        std::uint32_t instructions);
// Sets the fault's kind and details from a trap's operands.
void describe_trap(TrapCause cause, const std::array<std::uint32_t, 7>& operands, Fault& fault);

// Checks the operands of a barrier, or the targets of an indirect branch, a call or a return. A trap always
// gives a fault. `lanes` is not empty.
std::optional<Fault> check_control(const Instruction& instruction, std::uint32_t pc, const Row* sources,
                                   LaneMask lanes, const WarpIdentity& warp);

KernelError explain(const Fault& fault, const GlobalMemory& memory);

// A warp that has not finished when a run is stopped.
struct StuckWarp {
  WarpIdentity warp;
  std::uint32_t pc = 0;
  LaneMask active = 0;
  std::string waits_for;  // "barrier 0 (64 of 128 threads have arrived)"; empty if it is running
  PathTable::Entries entries;
  bool held = false;        // at a barrier, or by its own lanes: only other lanes can free it
  bool in_transit = false;  // it waits for memory or for a time, which will come
};

// `headline` says why the run was stopped; the message goes on to say what each warp waits for.
KernelError explain(FaultKind kind, const std::string& headline, const std::vector<StuckWarp>& warps,
                    Divergence divergence);
// For a grid that only repeats itself, and of which `unstarted_blocks` have found no room.
std::string endless_loop_headline(const Launch& launch, std::uint64_t unstarted_blocks);

}  // namespace heddle
