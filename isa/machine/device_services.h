#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "isa/machine/global_memory.h"

namespace heddle {

// The host's side of device printf, malloc and free: one sparse allocation, in which the functions of
// isa/ptx/device_library.ptx keep their state.
class DeviceServices {
 public:
  static constexpr std::uint64_t kDefaultHeapBytes = 8 << 20;
  static constexpr std::uint64_t kPrintBytes = 256 << 20;  // of what is printed between two drains
  // Words of the allocation that guard 128-bit atomics.
  static constexpr std::int32_t kLocksOffset = 3072, kLocks = 256;

  // These see through the caches, as a host copy does.
  using Reader = std::function<void(std::uint64_t address, std::span<std::byte> bytes)>;
  using Writer = std::function<void(std::uint64_t address, std::span<const std::byte> bytes)>;

  struct Output {
    std::string text;
    std::uint64_t lost_calls = 0;  // of printf, for which there was no room
  };

  // The allocation lasts as long as `memory`, unless the caller frees address(). It lies below 4 GiB for
  // a chip with `narrow_addresses`. Throws InputError.
  explicit DeviceServices(GlobalMemory& memory, std::uint64_t heap_bytes = kDefaultHeapBytes,
                          bool narrow_addresses = false);

  // In memory of the caller's, which needs bytes_for() bytes at `address`. Call start() before any kernel.
  DeviceServices(std::uint64_t address, std::uint64_t heap_bytes, std::uint64_t print_bytes)
      : address_(address), heap_bytes_(heap_bytes), print_bytes_(print_bytes) {}
  // Throws InputError.
  static std::uint64_t bytes_for(std::uint64_t heap_bytes, std::uint64_t print_bytes);
  // Writes the state of an empty buffer and an empty heap.
  void start(const Writer& write, bool holds_zeros) const;

  // For LaunchConstants::services_address.
  std::uint64_t address() const { return address_; }
  std::uint64_t print_bytes() const { return print_bytes_; }  // less than kPrintBytes with narrow addresses

  // What kernels have printed since the last call. No kernel may be running. If they printed nothing, this is
  // one small read.
  Output drain(const Reader& read, const Writer& write) const;
  // Whether a kernel has had memory from malloc.
  bool heap_was_used(const Reader& read) const;

 private:
  std::uint64_t address_ = 0, heap_bytes_ = 0, print_bytes_ = 0;
};

}  // namespace heddle
