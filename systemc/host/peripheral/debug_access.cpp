#include "systemc/host/peripheral/debug_access.h"

#include <algorithm>
#include <fmt/core.h>

#include "isa/support/error.h"

namespace heddle {

bool DebugAccess::try_read(Address address, std::span<std::byte> bytes) const {
  return transfer(tlm::TLM_READ_COMMAND, address, bytes) == bytes.size();
}

void DebugAccess::read(Address address, std::span<std::byte> bytes) const {
  transfer_all(tlm::TLM_READ_COMMAND, address, bytes);
}

// A target may not change the data of a write.
void DebugAccess::write(Address address, std::span<const std::byte> bytes) const {
  transfer_all(tlm::TLM_WRITE_COMMAND, address, {const_cast<std::byte*>(bytes.data()), bytes.size()});
}

std::size_t DebugAccess::transfer(tlm::tlm_command command, Address address,
                                  std::span<std::byte> bytes) const {
  constexpr std::size_t kLongest = 1 << 30;
  tlm::tlm_generic_payload payload;
  std::size_t done = 0;
  while (done < bytes.size()) {
    const auto length = static_cast<unsigned>(std::min(bytes.size() - done, kLongest));
    payload.set_command(command);
    payload.set_address(address + done);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&bytes[done]));
    payload.set_data_length(length);
    payload.set_streaming_width(length);
    const unsigned taken = socket_->transport_dbg(payload);
    if (taken == 0) break;
    done += std::min(taken, length);
  }
  return done;
}

void DebugAccess::transfer_all(tlm::tlm_command command, Address address, std::span<std::byte> bytes) const {
  const std::size_t done = transfer(command, address, bytes);
  if (done == bytes.size()) return;
  throw InputError(
      fmt::format("error: {}: debug transport of {} bytes at {:#x} was refused\n"
                  "  note: launch() needs it, and so does a kernel with printf, malloc or a 128-bit atomic",
                  socket_.name(), bytes.size() - done, address + done));
}

}  // namespace heddle
