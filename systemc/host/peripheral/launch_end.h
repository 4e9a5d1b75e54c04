#pragma once

#include <cstdint>
#include <exception>
#include <string>

#include "heddle/sm_registers.h"
#include "heddle/types.h"
#include "isa/machine/thread_fault.h"
#include "systemc/host/peripheral/debug_access.h"

namespace heddle {

// How a launch ended, as the registers show it.
struct LaunchEnd {
  sm_registers::Cause cause = sm_registers::Cause::kNone;
  Address address = 0;
  sm_registers::AddressSpace space = sm_registers::AddressSpace::kPlatform;
  std::uint32_t pc = 0;
  Dim3 block{0, 0, 0}, thread{0, 0, 0};
  std::uint64_t cycles = 0;
  std::string message;
  FaultKind kind = FaultKind::kTrap;  // for error()

  bool faulted() const { return cause != sm_registers::Cause::kNone; }
  // The message, as an exception of the right kind.
  std::exception_ptr error() const;
};

// `bounds` are those of the SM's monitor.
LaunchEnd end_by(const ThreadFault& error, GlobalMemory& bounds, const DebugAccess& memory);

}  // namespace heddle
