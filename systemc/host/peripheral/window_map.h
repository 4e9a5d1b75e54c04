#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "heddle/sm_module.h"
#include "isa/machine/global_memory.h"

namespace heddle {

// Which of the platform's addresses an SmModule may use, and what it has put in its own window. It holds no
// data.
class WindowMap {
 public:
  using Request = GlobalMemory::Allocation;  // its name, bytes, element_bytes, internal and region count

  // Throws InputError, which names `module`, if a window is wrong.
  WindowMap(const SmWindows& windows, bool narrow_addresses, const std::string& module);
  // The one map of all the modules that were given no windows.
  static std::shared_ptr<WindowMap> sparse();

  // The bounds of kernels' accesses, for the SM's monitor.
  GlobalMemory& bounds() { return bounds_; }
  // Whether windows cover all these bytes.
  bool covers(Address address, std::uint64_t bytes) const;
  // Whether what allocate() gives is known to hold zeros.
  bool starts_as_zeros() const { return starts_as_zeros_; }

  // Both throw InputError if there is no room. The first takes from the bottom of the own window for good,
  // and the second from its top until give_back(), so that no launch moves a later buffer.
  Address allocate(Request request, std::uint64_t alignment = GlobalMemory::kAlignment);
  Address borrow(Request request);
  void give_back(Address address) { bounds_.free(address); }

 private:
  struct Range {
    Address begin, end;
  };
  struct Pool {
    Range range;
    Address used_to = range.begin;
    std::uint64_t gap() const;  // after each allocation, so that an overrun faults
  };

  WindowMap();
  void declare_shared_parts();
  Pool& pool_for(const Request& request);
  Address declare(Request request, Address address);
  [[noreturn]] static void refuse(const Request& request, const Pool& pool);

  GlobalMemory bounds_;
  std::vector<Pool> pools_;    // in order; with two, the first is for what must lie below 4 GiB
  std::vector<Range> ranges_;  // all the windows, in order, and joined where they touch
  bool starts_as_zeros_ = false;
};

}  // namespace heddle
