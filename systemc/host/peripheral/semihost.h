#pragma once

#include <cstdint>
#include <optional>

#include "isa/machine/device_services.h"
#include "systemc/host/peripheral/debug_access.h"
#include "systemc/host/peripheral/window_map.h"

namespace heddle {

// The host's side of an SmModule's printf and malloc. Like a debugger's semihosting it takes no simulated
// time. A platform whose kernels call neither needs no room for it, and no debug transport.
class Semihost {
 public:
  // Throws InputError if a size is too large.
  Semihost(const SmWindows& sizes, bool narrow_addresses, WindowMap& windows, const DebugAccess& memory);

  // Before a kernel that needs it: returns LaunchConstants::services_address. Throws InputError.
  Address prepare();
  // After such a kernel: writes its text to standard output. Throws InputError.
  void print() const;
  // A kernel was cut short, and may have left the heap or a lock in any state. The next one starts afresh.
  void spoil() { spoilt_ = true; }

 private:
  std::uint64_t heap_bytes_, print_bytes_;
  WindowMap::Request request_;
  WindowMap& windows_;
  const DebugAccess& memory_;
  std::optional<DeviceServices> services_;
  bool spoilt_ = true;
};

}  // namespace heddle
