#include "systemc/host/peripheral/semihost.h"

#include <cstdio>
#include <fmt/core.h>
#include <functional>

#include "isa/support/bits.h"
#include "isa/support/error.h"

namespace heddle {

Semihost::Semihost(const SmWindows& sizes, bool narrow_addresses, WindowMap& windows,
                   const DebugAccess& memory)
    : heap_bytes_(sizes.heap_bytes),
      print_bytes_(round_up(sizes.print_bytes, 16)),  // malloc's alignment
      request_{.name = "the heap and the buffer of printf",
               .bytes = DeviceServices::bytes_for(heap_bytes_, print_bytes_),
               .region = narrow_addresses ? GlobalMemory::Region::kModule : GlobalMemory::Region::kDevice},
      windows_(windows),
      memory_(memory) {
  if (sizes.print_bytes > DeviceServices::kPrintBytes) {
    throw InputError(fmt::format("error: the buffer of printf can have at most {} bytes, not {}",
                                 DeviceServices::kPrintBytes, sizes.print_bytes));
  }
}

Address Semihost::prepare() {
  if (!spoilt_) return services_->address();
  // In a sparse memory, fresh addresses cost far less than clearing the old ones.
  if (!services_ || windows_.starts_as_zeros())
    services_.emplace(windows_.allocate(request_), heap_bytes_, print_bytes_);
  services_->start(std::bind_front(&DebugAccess::write, &memory_), windows_.starts_as_zeros());
  spoilt_ = false;
  return services_->address();
}

void Semihost::print() const {
  const DeviceServices::Output output = services_->drain(std::bind_front(&DebugAccess::read, &memory_),
                                                         std::bind_front(&DebugAccess::write, &memory_));
  std::fwrite(output.text.data(), 1, output.text.size(), stdout);
  if (output.lost_calls == 0) return;
  fmt::print(stderr, "warning: the text of {} calls of printf was lost: a launch can print {} bytes\n",
             output.lost_calls, print_bytes_);
}

}  // namespace heddle
