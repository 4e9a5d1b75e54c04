#pragma once

// The bundles that start and end thread blocks and their warps.

#include <array>
#include <cstdint>

#include "heddle/bundle.h"
#include "heddle/memory_messages.h"

namespace heddle {

inline constexpr unsigned kMaxWarps = 64, kWarpBits = 6;
inline constexpr unsigned kMaxBlocks = 32, kBlockBits = 5;
inline constexpr unsigned kMaxSchedulers = 4;
// A row is one register or predicate across a warp's lanes.
inline constexpr unsigned kRowBits = 9;

// A bit for each warp slot. Slot w belongs to scheduler w modulo the number of schedulers.
using WarpMask = std::uint64_t;

// Warp slots are dealt to the schedulers in turn, so the others' are these shifted by their number.
constexpr WarpMask warps_of_first_scheduler(unsigned schedulers) {
  constexpr std::array<WarpMask, kMaxSchedulers> kWarps = {~WarpMask{0}, 0x5555'5555'5555'5555,
                                                           0x9249'2492'4924'9249, 0x1111'1111'1111'1111};
  return kWarps.at(schedulers - 1);
}

// Some warps, for whom the port's name says what has happened.
struct Warps {
  WarpMask warps = 0;

  static constexpr void fields(auto& self, auto visit) { visit("warps", self.warps); }
};

// The SM has begun to hold blocks, or has ceased to.
struct Activity {
  bool active = false;

  static constexpr void fields(auto& self, auto visit) { visit("active", self.active); }
};

// A warp's rows are its general registers, then its predicates, then its uniform registers.
struct RegisterWindow {
  std::uint16_t registers = 0, predicates = 0, uniform_registers = 0;

  unsigned rows() const { return registers + predicates + uniform_registers; }
  bool operator==(const RegisterWindow&) const = default;

  static constexpr void fields(auto& self, auto visit) {
    visit("registers", self.registers, kRowBits), visit("predicates", self.predicates, kRowBits);
    visit("uniform_registers", self.uniform_registers, kRowBits);
  }
};

// All that the hardware knows of a launch. Its code and parameters are in memory.
struct KernelDescriptor {
  std::uint64_t launch = 0;            // its number
  std::uint64_t code_address = 0;      // of instruction 0, at the start of a line
  std::uint64_t constant_address = 0;  // of the constant bank, likewise
  std::uint64_t local_address = 0;     // of the local memory of all the chip's warp slots
  std::uint32_t instructions = 0;
  std::uint32_t shared_bytes = 0;    // of each block
  std::uint16_t reserved_bytes = 0;  // of the driver's shared memory, which the kernel sees before its own
  std::uint32_t local_bytes = 0;     // of each thread
  std::array<std::uint16_t, 3> block{1, 1, 1};
  RegisterWindow window;
  std::uint8_t scratch_registers = 0;  // of the window, that take no room in the register file at the start
  bool awaits_grids = false;           // until kRelease, its warps wait at ACQBULK

  unsigned threads() const { return unsigned{block[0]} * block[1] * block[2]; }
  unsigned warps() const { return (threads() + kWarpSize - 1) / kWarpSize; }

  static constexpr void fields(auto& self, auto visit) {
    visit("launch", self.launch), visit("code_address", self.code_address);
    visit("constant_address", self.constant_address), visit("local_address", self.local_address);
    visit("instructions", self.instructions), visit("shared_bytes", self.shared_bytes, 19);
    visit("reserved_bytes", self.reserved_bytes, 13);
    visit("local_bytes", self.local_bytes), visit("block", self.block, 12), visit("window", self.window);
    visit("scratch_registers", self.scratch_registers), visit("awaits_grids", self.awaits_grids);
  }
};

// A block's place in its cluster. A block of a kernel that knows no clusters stands alone.
struct ClusterPlace {
  std::uint32_t number =
      0;  // the dispatcher counts the clusters that it starts, and starts them in that order
  std::uint8_t rank = 0, blocks = 1;
  std::array<std::uint16_t, 16> sms{};  // by rank

  static constexpr void fields(auto& self, auto visit) {
    visit("number", self.number), visit("rank", self.rank, 4), visit("blocks", self.blocks, 5);
    visit("sms", self.sms, 10);
  }
};

// To preempt a launch, the dispatcher halts it. Each block that stops is saved by a routine that runs in its
// slots. Later, and in the same slots, another routine restores it, and it resumes.
// kRelease says that the grids on which a launch depends have ended. Like kHalt, it names only the launch.
enum class StartKind : std::uint8_t { kFresh, kHalt, kSave, kRestore, kResume, kRelease };
template <>
inline constexpr auto kValueNames<StartKind> =
    std::to_array<std::string_view>({"fresh", "halt", "save", "restore", "resume", "release"});

constexpr bool names_only_launch(StartKind kind) {
  return kind == StartKind::kHalt || kind == StartKind::kRelease;
}

// The dispatcher starts a thread block in resources that it has found free.
struct BlockStart {
  KernelDescriptor kernel;
  std::array<std::uint32_t, 3> block_index{};
  std::uint32_t shared_base = 0;
  WarpMask warp_slots = 0;
  WarpMask stopped = 0;  // for kResume, the warps that had not finished
  std::uint8_t block_slot = 0;
  StartKind kind = StartKind::kFresh;
  ClusterPlace cluster;

  static constexpr void fields(auto& self, auto visit) {
    visit("kernel", self.kernel), visit("block_index", self.block_index, 32);
    visit("shared_base", self.shared_base, 18), visit("warp_slots", self.warp_slots);
    visit("stopped", self.stopped), visit("block_slot", self.block_slot, kBlockBits),
        visit("kind", self.kind);
    visit("cluster", self.cluster);
  }
};

// The block manager starts one warp, at instruction 0.
struct WarpStart {
  KernelDescriptor kernel;
  std::array<std::uint32_t, 3> block_index{};
  std::uint32_t shared_base = 0;
  LaneMask lanes = kAllLanes;  // those that hold a thread
  std::uint16_t sm = 0;
  std::uint8_t warp = 0;  // its slot
  std::uint8_t warp_in_block = 0;
  std::uint8_t block_slot = 0;
  StartKind kind = StartKind::kFresh;
  bool first = true, last = true;  // of its block's warps
  ClusterPlace cluster;

  static constexpr void fields(auto& self, auto visit) {
    visit("kernel", self.kernel), visit("block_index", self.block_index, 32);
    visit("shared_base", self.shared_base, 18), visit("lanes", self.lanes), visit("sm", self.sm);
    visit("warp", self.warp, kWarpBits), visit("warp_in_block", self.warp_in_block, kWarpBits);
    visit("block_slot", self.block_slot, kBlockBits), visit("kind", self.kind);
    visit("first", self.first), visit("last", self.last), visit("cluster", self.cluster);
  }
};

enum class FaultCause : std::uint8_t {
  kNone,
  kIllegalInstruction,
  kOutOfBounds,  // of shared or local memory
  kMisaligned,
  kBadSpace,
  kBadJump,
  kBadBarrier,
  kTrap,
};
template <>
inline constexpr auto kValueNames<FaultCause> =
    std::to_array<std::string_view>({"none", "illegal_instruction", "out_of_bounds", "misaligned",
                                     "bad_space", "bad_jump", "bad_barrier", "trap"});

// What one thread did wrong. Its instruction has no effect, and its SM starts and ends no more blocks.
struct FaultReport {
  FaultCause cause = FaultCause::kNone;
  std::uint8_t warp = 0, lane = 0;
  Space space = Space::kGlobal;
  std::uint32_t pc = 0;
  std::uint64_t cycle = 0;
  std::uint64_t address = 0;                // of an access; for a trap, its TrapCause
  std::array<std::uint32_t, 7> operands{};  // of a barrier or a trap, in that lane

  static constexpr void fields(auto& self, auto visit) {
    visit("cause", self.cause), visit("warp", self.warp, kWarpBits), visit("lane", self.lane, 5);
    visit("space", self.space), visit("pc", self.pc), visit("cycle", self.cycle);
    visit("address", self.address), visit("operands", self.operands);
  }
};

// Every warp of a block has exited or stopped, and the LSU has passed on all its stores. Or a thread has
// faulted, and then only `fault` counts.
struct BlockEnd {
  std::uint8_t block_slot = 0;
  WarpMask stopped = 0;  // by a halt, before their end
  FaultReport fault;
  bool triggered = false;  // the block goes on, and only lets dependent grids start. It says so once.

  static constexpr void fields(auto& self, auto visit) {
    visit("block_slot", self.block_slot, kBlockBits), visit("stopped", self.stopped);
    visit("fault", self.fault), visit("triggered", self.triggered);
  }
};

enum class ContextOwner : std::uint8_t { kFetch, kSyncStack, kBarrierWarp, kBarrierBlock };
template <>
inline constexpr auto kValueNames<ContextOwner> =
    std::to_array<std::string_view>({"fetch", "sync_stack", "barrier_warp", "barrier_block"});

// What one unit knew of a preempted warp or block, on its way to the context store or back. Only the owner
// can read the words. Registers and shared memory go to global memory instead.
struct SavedContext {
  std::uint64_t launch = 0;
  ContextOwner owner = ContextOwner::kFetch;
  std::uint8_t slot = 0;  // of the warp, or for kBarrierBlock of the block
  std::array<std::uint32_t, 264> words{};

  static constexpr void fields(auto& self, auto visit) {
    visit("launch", self.launch), visit("owner", self.owner), visit("slot", self.slot, kWarpBits);
    visit("words", self.words);
  }
};

}  // namespace heddle
