#pragma once

// The register block of an SmModule, as its processor sees it. docs/peripheral.md explains each register.

#include <cstdint>

namespace heddle::sm_registers {

// Byte offsets. A register has 32 bits. One of 64 bits is two, the low half first, and a size or an index is
// three: x, y and z.
enum Offset : std::uint32_t {
  kId = 0x00,
  kControl = 0x04,
  kStatus = 0x08,
  kInterruptStatus = 0x0c,
  kInterruptEnable = 0x10,
  kLaunchesDone = 0x14,
  kKernel = 0x18,     // 64 bits
  kArguments = 0x20,  // 64 bits
  kGrid = 0x28,
  kBlock = 0x34,
  kSharedBytes = 0x40,
  kFaultCause = 0x44,
  kFaultAddress = 0x48,  // 64 bits
  kFaultSpace = 0x50,
  kFaultPc = 0x54,
  kFaultBlock = 0x58,
  kFaultThread = 0x64,
  kCycles = 0x70,  // 64 bits
  kEnd = 0x78,
};

inline constexpr std::uint32_t kIdValue = 0x4853'4d01;  // "HSM", and the version of this map

inline constexpr std::uint32_t kStart = 1, kAbort = 2;    // in kControl
inline constexpr std::uint32_t kBusy = 1, kDraining = 2;  // in kStatus
inline constexpr std::uint32_t kDone = 1, kFault = 2;     // in kInterruptStatus and kInterruptEnable

// In kFaultCause.
enum class Cause : std::uint32_t {
  kNone,
  kOutOfBounds,
  kMisaligned,
  kBadSpace,
  kIllegalInstruction,
  kBadJump,
  kBadBarrier,
  kTrap,
  kAssertion,
  kStackOverflow,
  kBadFree,
  kBusError,
  kBadDescriptor,
  kBadLaunch,
  kAborted,
};

// In kFaultSpace.
enum class AddressSpace : std::uint32_t { kPlatform, kShared, kLocal };

}  // namespace heddle::sm_registers
