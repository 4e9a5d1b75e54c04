// What a bulk or tensor copy may not do, and the words for it.
#include <bit>
#include <fmt/core.h>

#include "isa/machine/address_range.h"
#include "isa/machine/bulk_copy.h"
#include "isa/machine/places.h"
#include "isa/machine/tensor_walk.h"
#include "isa/machine/thread_fault.h"

namespace heddle {
namespace {

constexpr unsigned kBoxAlignment = 128, kCopyMbarrierBytes = 8;

class CopyChecker {
 public:
  CopyChecker(const BulkCopy& copy, const WarpIdentity& warp, unsigned lane, std::uint32_t pc,
              const GlobalMemory& memory)
      : copy_(copy), launch_(*warp.launch), memory_(memory), place_{.warp = warp, .lane = lane, .pc = pc} {}

  void check_map_address() const {
    if (resolve(Space::kGeneric, copy_.far) != Space::kGlobal) {
      fail(FaultKind::kBadSpace, Space::kGlobal, copy_.far, "has its tensor map in shared or local memory",
           "a map must lie in global or constant memory, or be a parameter that is const __grid_constant__");
    }
    check_alignment("its tensor map", Space::kGlobal, copy_.far, kTensorMapAlignment);
    if (!holds(range_at(Space::kConstant, copy_.far, launch_, memory_), copy_.far, kTensorMapBytes)) {
      fail(FaultKind::kOutOfBounds, Space::kGlobal, copy_.far,
           fmt::format("reads a tensor map at {:#x}, outside every buffer", copy_.far),
           "a map in the host's memory must be copied to the GPU's, or be passed by value");
    }
  }

  void check_map(const TensorMap& map) const {
    check_alignment("its tensor", Space::kGlobal, map.address, kGranuleBytes);
    if (const std::string flaw = flaw_of(map); !flaw.empty()) {
      fail(FaultKind::kIllegalInstruction, Space::kGlobal, copy_.far, "has a bad tensor map: " + flaw,
           fmt::format("the map is at {:#x}; was it encoded, and copied there, before this launch?",
                       copy_.far));
    }
    if (const std::string mismatch = mismatch_of(copy_, map); !mismatch.empty())
      fail(FaultKind::kIllegalInstruction, Space::kGlobal, copy_.far, mismatch, "");
  }

  void check_places(const CopyPlan& plan) const {
    const BulkRoute route = copy_.mode.route;
    const bool is_tensor = copy_.mode.dimensions != 0, between = route == BulkRoute::kBetweenBlocks;
    if (!is_tensor)
      check_alignment("its bytes", between ? Space::kShared : Space::kGlobal, copy_.far, kGranuleBytes);
    if (route == BulkRoute::kPrefetch) return;

    const bool stores = route == BulkRoute::kStore;
    check_alignment(is_tensor ? "its box" : "its bytes", Space::kShared, offset_in_block(copy_.shared),
                    is_tensor ? kBoxAlignment : kGranuleBytes);
    if (!stores) check_destinations();
    std::uint64_t end = offset_in_block(copy_.shared);
    for (const Granule& granule : plan.granules)
      end = std::max<std::uint64_t>(end, granule.offset + kGranuleBytes);
    check_shared(stores ? "reads" : "writes", offset_in_block(copy_.shared),
                 end - offset_in_block(copy_.shared));
    between ? check_shared("reads", copy_.far, copy_.bytes) : check_global(plan, stores);
  }

 private:
  static bool holds(const AddressRange& range, std::uint64_t address, std::uint64_t bytes) {
    return range.bytes >= bytes && address - range.base <= range.bytes - bytes;
  }

  [[noreturn]] void fail(FaultKind kind, Space space, std::uint64_t address, const std::string& what,
                         const std::string& note) const {
    Fault fault = place_;
    fault.kind = kind, fault.space = space, fault.address = address;
    const std::string text =
        thread_error(fault.warp, fault.lane, fault.pc, ptx_opcode(*launch_.kernel, fault.pc) + " " + what);
    throw ThreadFault({kind, note.empty() ? text : text + "\n  note: " + note}, fault);
  }

  void check_alignment(const char* subject, Space space, std::uint64_t address, unsigned alignment) const {
    if (address % alignment == 0) return;
    fail(FaultKind::kMisaligned, space, address,
         fmt::format("has {} at {}{:#x}, which is misaligned: it is not a multiple of {}", subject,
                     space == Space::kShared ? "shared address " : "", address, alignment),
         "");
  }

  void check_shared(const char* verb, std::uint64_t offset, std::uint64_t bytes) const {
    if (bytes == 0 || offset + bytes <= launch_.shared_window_bytes()) return;
    fail(FaultKind::kOutOfBounds, Space::kShared, offset,
         fmt::format("{} {} bytes at shared address {:#x}, outside the block's shared memory", verb, bytes,
                     offset),
         fmt::format("the block has {} static and {} dynamic bytes; check the copy's size and the launch's "
                     "shared_bytes",
                     launch_.kernel->shared_bytes, launch_.dynamic_shared_bytes));
  }

  void check_destinations() const {
    const unsigned ranks = copy_.mode.multicast ? std::bit_width(copy_.ranks) : rank_in(copy_.shared) + 1;
    if (ranks > launch_.cluster_blocks()) {
      fail(FaultKind::kOutOfBounds, Space::kShared, copy_.shared,
           fmt::format("writes to the block of rank {}, outside a cluster of {}", ranks - 1,
                       launch_.cluster_blocks()),
           copy_.mode.multicast ? fmt::format("its multicast mask is {:#x}", copy_.ranks) : "");
    }
    check_alignment("its mbarrier", Space::kShared, offset_in_block(copy_.mbarrier), kCopyMbarrierBytes);
    check_shared("signals an mbarrier of", offset_in_block(copy_.mbarrier), kCopyMbarrierBytes);
  }

  void check_global(const CopyPlan& plan, bool writes) const {
    AddressRange range;
    for (const Granule& granule : plan.granules) {
      if (granule.bytes == 0 || holds(range, granule.far, granule.bytes)) continue;
      range = range_at(Space::kGlobal, granule.far, launch_, memory_);
      // A store through a map that fits its buffer may still finish the last granule in the padding.
      if (writes && copy_.mode.dimensions != 0) range.bytes = round_up(range.bytes, kGranuleBytes);
      if (!holds(range, granule.far, granule.bytes)) return outside_buffers(granule.far, writes);
      if (writes && range.read_only) {
        fail(FaultKind::kReadOnly, Space::kGlobal, granule.far,
             fmt::format("writes at {:#x}, in read-only memory", granule.far), "");
      }
    }
  }

  void outside_buffers(std::uint64_t address, bool writes) const {
    std::string note = copy_.mode.dimensions != 0 ? "check the tensor map's address, sizes and strides"
                                                  : "check the copy's address and size";
    if (const GlobalMemory::Allocation* nearest = memory_.nearest(address)) {
      note = fmt::format("the nearest buffer is '{}', of {} bytes at {:#x}; {}", nearest->name,
                         nearest->bytes, nearest->address, note);
    }
    fail(FaultKind::kOutOfBounds, Space::kGlobal, address,
         fmt::format("{} at {:#x}, outside every buffer", writes ? "writes" : "reads", address), note);
  }

  const BulkCopy& copy_;
  const Launch& launch_;
  const GlobalMemory& memory_;
  Fault place_;
};

}  // namespace

void check_tensor_map_address(const BulkCopy& copy, const WarpIdentity& warp, unsigned lane, std::uint32_t pc,
                              const GlobalMemory& memory) {
  if (copy.mode.dimensions != 0) CopyChecker(copy, warp, lane, pc, memory).check_map_address();
}

void check_copy(const BulkCopy& copy, const TensorMapBytes& map, const CopyPlan& plan,
                const WarpIdentity& warp, unsigned lane, std::uint32_t pc, const GlobalMemory& memory) {
  const CopyChecker checker(copy, warp, lane, pc, memory);
  if (copy.mode.dimensions != 0) checker.check_map(unpack_tensor_map(map));
  checker.check_places(plan);
}

}  // namespace heddle
