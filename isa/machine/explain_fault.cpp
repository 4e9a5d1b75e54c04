#include <fmt/core.h>

#include "isa/machine/address_range.h"
#include "isa/machine/fault.h"
#include "isa/machine/places.h"
#include "isa/machine/warpgroup.h"

namespace heddle {
namespace {

using Allocation = GlobalMemory::Allocation;

struct Explanation {
  std::string what, note;
};

std::string counted(std::uint64_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string size_text(const Allocation& allocation) {
  return counted(allocation.bytes / allocation.element_bytes,
                 allocation.element_bytes == 1 ? "byte" : "element");
}

unsigned faulting_bytes(const Fault& fault) {
  const Instruction& instruction = fault.warp.launch->kernel->code[fault.pc];
  return instruction.action == Action::kWarpgroup ? sizeof(Chunk) : bytes_at_address(instruction.access);
}

// "ld.global.f32 reads 4 bytes at 0x10008000"
std::string access_text(const Fault& fault) {
  const Kernel& kernel = *fault.warp.launch->kernel;
  const Access& access = kernel.code[fault.pc].access;
  const char* verb = "reads";
  if (access.kind == AccessKind::kAtomic || access.kind == AccessKind::kReduce) verb = "updates";
  if (access.kind == AccessKind::kStore || access.kind == AccessKind::kStoreMatrix ||
      (access.kind == AccessKind::kCopyAsync && fault.space == Space::kShared)) {
    verb = "writes";
  }
  if (kernel.code[fault.pc].action == Action::kMbarrier) verb = "uses";
  const char* space = fault.space == Space::kShared ? "shared address " : "";
  if (fault.space == Space::kLocal) space = "local address ";
  return fmt::format("{} {} {} at {}{:#x}", ptx_opcode(kernel, fault.pc), verb,
                     counted(faulting_bytes(fault), "byte"), space, fault.address);
}

std::string nearest_buffer_note(std::uint64_t address, const GlobalMemory& memory) {
  constexpr std::uint64_t kNullPage = 1 << 16;
  constexpr std::uint64_t kFar = std::uint64_t{1} << 33;
  if (const Allocation* freed = memory.find_freed(address);
      freed != nullptr && memory.find(address) == nullptr) {
    return fmt::format("this was {}, which has been freed", element_text(*freed, address));
  }
  if (address < kNullPage)
    return "this is a null pointer, or a small offset from one; check the launch's args";
  const Allocation* nearest = memory.nearest(address);
  if (nearest == nullptr) return "no buffer is allocated";
  const std::uint64_t end = nearest->address + nearest->bytes;
  const std::uint64_t distance = address < nearest->address ? nearest->address - address : address - end;
  const std::string size = size_text(*nearest);
  const char* advice = "check its count and the launch's args";
  if (address >= nearest->address && address < end) {
    return fmt::format("'{}' ends within these bytes ({}); {}", nearest->name, size, advice);
  }
  if (distance == 0)
    return fmt::format("'{}' ends just before this address ({}); {}", nearest->name, size, advice);
  if (distance > kFar) {
    return fmt::format(
        "the nearest buffer, '{}' at {:#x} ({}), is far away; is this a host pointer, or no pointer?",
        nearest->name, nearest->address, size);
  }
  if (address < nearest->address) {
    return fmt::format("'{}' starts {} after this address ({}); is an index negative?", nearest->name,
                       counted(distance, "byte"), size);
  }
  return fmt::format("'{}' ends {} before this address ({}), which would be {}; {}", nearest->name,
                     counted(distance, "byte"), size, element_text(*nearest, address), advice);
}

Explanation out_of_bounds(const Fault& fault, const GlobalMemory& memory) {
  const Launch& launch = *fault.warp.launch;
  if (fault.space == Space::kShared && launch.cluster_blocks() > 1 && rank_in(fault.address) != 0) {
    return {access_text(fault) + ", outside the cluster's shared memory",
            fmt::format("its top byte names the block of rank {}, and the cluster has {}",
                        rank_in(fault.address), counted(launch.cluster_blocks(), "block"))};
  }
  if (fault.space == Space::kShared) {
    return {access_text(fault) + ", outside the block's shared memory",
            fmt::format("the block has {} static and {} dynamic bytes; check the index and the launch's "
                        "shared_bytes",
                        launch.kernel->shared_bytes, launch.dynamic_shared_bytes)};
  }
  if (fault.space == Space::kLocal) {
    return {access_text(fault) + ", outside the thread's local memory",
            fmt::format("each thread has {}; check the index into its local array",
                        counted(launch.kernel->local_bytes, "byte"))};
  }
  if (const Allocation* holder = memory.find_object(fault.address);
      holder != nullptr && (holder->devices & bit(launch.device)) == 0) {
    return {
        fmt::format("{}, in the memory of another GPU", access_text(fault)),
        fmt::format("this is {}, which GPU {} can reach only after cudaDeviceEnablePeerAccess or, in a pool, "
                    "cudaMemPoolSetAccess",
                    element_text(*holder, fault.address), launch.device)};
  }
  return {access_text(fault) + ", outside every buffer", nearest_buffer_note(fault.address, memory)};
}

Explanation misaligned(const Fault& fault, const GlobalMemory& memory) {
  const unsigned bytes = faulting_bytes(fault);
  Explanation explanation{
      fmt::format("{}, which is misaligned: it is not a multiple of {}", access_text(fault), bytes),
      "a cast to a wider type needs a pointer that is aligned for that type"};
  if (fault.space == Space::kShared || fault.space == Space::kLocal) return explanation;
  const Allocation* holder = memory.find_object(fault.address);
  explanation.note = holder == nullptr
                         ? nearest_buffer_note(fault.address, memory)
                         : fmt::format("this is byte {} of '{}'; {}", fault.address - holder->address,
                                       holder->name, explanation.note);
  return explanation;
}

std::string read_string(const GlobalMemory& memory, std::uint64_t address) {
  constexpr std::size_t kLongest = 4096;
  std::string text;
  for (std::byte next{}; text.size() < kLongest; text += static_cast<char>(next)) {
    memory.read(address++, {&next, 1});
    if (next == std::byte{0}) break;
  }
  return text;
}

Explanation explanation_of(const Fault& fault, const GlobalMemory& memory) {
  const Kernel& kernel = *fault.warp.launch->kernel;
  const std::string opcode = ptx_opcode(kernel, fault.pc);
  switch (fault.kind) {
    case FaultKind::kOutOfBounds:
      return out_of_bounds(fault, memory);
    case FaultKind::kStrayAccess: {
      Explanation explanation = out_of_bounds(fault, memory);
      const AccessKind kind = kernel.code[fault.pc].access.kind;
      if (!fault.warp.launch->stray_read && (kind == AccessKind::kLoad || kind == AccessKind::kCopyAsync))
        explanation.note += "\n  note: a GPU lets such a read pass; so does --allow-stray-reads";
      return explanation;
    }
    case FaultKind::kReadOnly:
      return {access_text(fault) + ", in read-only memory",
              fmt::format("this is {}, which was registered as read-only",
                          element_text(*memory.find_object(fault.address), fault.address))};
    case FaultKind::kMisaligned:
      return misaligned(fault, memory);
    case FaultKind::kBadSpace:
      return {access_text(fault) + ", in a space that it cannot reach",
              moves_matrices(kernel.code[fault.pc].access) ? "a matrix's rows must be in shared memory"
                                                           : "atomics work on global and shared memory only"};
    case FaultKind::kBadJump:
      return {"a call or an indirect branch has a target that is not one of the kernel's functions or labels",
              "check the function pointer or the branch's index, and that nothing overwrote the stack"};
    case FaultKind::kBadBarrier:
      if (fault.address >= kBarriersPerBlock) {
        return {fmt::format("{} names barrier {}", opcode, fault.address),
                fmt::format("a block has barriers 0 to {}", kBarriersPerBlock - 1)};
      }
      return {fmt::format("{} waits for {} threads", opcode, fault.barrier_threads),
              fmt::format("a barrier counts whole warps, so this must be a multiple of {}", kWarpSize)};
    case FaultKind::kIllegalInstruction:
      return {fmt::format("the word at {:#x} is no legal instruction", fault.address),
              "something has overwritten the kernel's code in memory"};
    case FaultKind::kBadFree:
      return {fmt::format("free is given {:#x}, which malloc did not return or which is already free",
                          fault.address)};
    case FaultKind::kAssertion:
      return {fmt::format("assertion `{}` failed", read_string(memory, fault.condition)),
              fmt::format("it stands at {}:{}, in {}", read_string(memory, fault.file), fault.line,
                          read_string(memory, fault.function))};
    case FaultKind::kStackOverflow:
      return {
          "stack overflow",
          fmt::format("each thread has {} of local memory, its stack included; recurse less deeply, or raise "
                      "the stack's size",
                      counted(kernel.local_bytes, "byte"))};
    default:
      return {"the kernel executed a trap"};
  }
}

}  // namespace

KernelError explain(const Fault& fault, const GlobalMemory& memory) {
  const auto [what, note] = explanation_of(fault, memory);
  const std::string moment =
      fault.cycle ? fmt::format(", cycle {}", *fault.cycle - fault.warp.launch->start_cycle) : "";
  return {fault.kind, thread_error(fault.warp, fault.lane, fault.pc, what, moment) +
                          (note.empty() ? "" : "\n  note: " + note)};
}

}  // namespace heddle
