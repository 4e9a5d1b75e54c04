#include "systemc/host/peripheral/launch_end.h"

#include <fmt/core.h>

#include "isa/machine/places.h"
#include "isa/support/error.h"

namespace heddle {
namespace {

struct Diagnosis {
  sm_registers::Cause cause;
  const char* what;
  bool has_address = false;
};

Diagnosis diagnose(FaultKind kind) {
  using sm_registers::Cause;
  switch (kind) {
    case FaultKind::kOutOfBounds:
    case FaultKind::kStrayAccess:
    case FaultKind::kReadOnly:
      return {Cause::kOutOfBounds, "an access is out of bounds", true};
    case FaultKind::kMisaligned:
      return {Cause::kMisaligned, "an access is misaligned", true};
    case FaultKind::kBadSpace:
      return {Cause::kBadSpace, "an access is in a space that it cannot reach", true};
    case FaultKind::kIllegalInstruction:
      return {Cause::kIllegalInstruction, "a word of the code is no legal instruction", true};
    case FaultKind::kBadJump:
      return {Cause::kBadJump, "a call or a branch has a target outside the kernel"};
    case FaultKind::kBadBarrier:
      return {Cause::kBadBarrier, "a barrier has a wrong number or a wrong count of threads"};
    case FaultKind::kAssertion:
      return {Cause::kAssertion, "an assertion failed"};
    case FaultKind::kStackOverflow:
      return {Cause::kStackOverflow, "the stack overflowed"};
    case FaultKind::kBadFree:
      return {Cause::kBadFree, "free is given a pointer that is not in use", true};
    default:
      return {Cause::kTrap, "the kernel executed a trap"};
  }
}

// Puts it where explain() looks for it.
void fetch_string(Address address, GlobalMemory& bounds, const DebugAccess& memory) {
  constexpr unsigned kLongest = 4096;
  std::byte next{1};
  for (unsigned count = 0; count < kLongest && next != std::byte{0}; ++count) {
    if (bounds.find(address + count) == nullptr || !memory.try_read(address + count, {&next, 1})) next = {};
    bounds.write(address + count, {&next, 1});
  }
}

std::string without_sources(const LaunchEnd& end, const Kernel& kernel, const Diagnosis& diagnosis) {
  constexpr std::array kSpaces = {"", "shared address ", "local address "};
  const std::string place =
      fmt::format(", at {}{:#x}", kSpaces.at(static_cast<unsigned>(end.space)), end.address);
  return fmt::format(
      "{}: error: {}{}\n  in {}, instruction {}, block {}, thread {}\n"
      "  note: the source line is unknown, since debug transport does not give the kernel's image",
      kernel.ptx_file, diagnosis.what, diagnosis.has_address ? place : "", kernel.name, end.pc,
      coordinates_text(end.block), coordinates_text(end.thread));
}

}  // namespace

std::exception_ptr LaunchEnd::error() const {
  using sm_registers::Cause;
  if (cause == Cause::kBusError || cause == Cause::kBadLaunch)
    return std::make_exception_ptr(InputError(message));
  return std::make_exception_ptr(KernelError(kind, message));
}

LaunchEnd end_by(const ThreadFault& error, GlobalMemory& bounds, const DebugAccess& memory) {
  const Fault& fault = error.fault();
  const Launch& launch = *fault.warp.launch;
  const Diagnosis diagnosis = diagnose(fault.kind);
  LaunchEnd end{.cause = diagnosis.cause,
                .address = diagnosis.has_address ? fault.address : 0,
                .pc = fault.pc,
                .block = fault.warp.block_index,
                .thread = launch.block.coordinates(fault.warp.warp_in_block * kWarpSize + fault.lane),
                .message = error.what(),
                .kind = fault.kind};
  if (fault.space == Space::kShared) end.space = sm_registers::AddressSpace::kShared;
  if (fault.space == Space::kLocal) end.space = sm_registers::AddressSpace::kLocal;
  if (launch.kernel->origins.empty()) {
    end.message = without_sources(end, *launch.kernel, diagnosis);
  } else if (fault.kind == FaultKind::kAssertion) {
    for (const Address text : {fault.condition, fault.file, fault.function})
      fetch_string(text, bounds, memory);
    end.message = explain(fault, bounds).what();
  }
  return end;
}

}  // namespace heddle
