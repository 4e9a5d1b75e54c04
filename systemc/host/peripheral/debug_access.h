#pragma once

#include <cstddef>
#include <span>
#include <tlm>

#include "heddle/types.h"

namespace heddle {

// The host's way into the platform's memory: debug transport, in as many pieces as the target wants.
class DebugAccess {
 public:
  explicit DebugAccess(tlm::tlm_initiator_socket<>& socket) : socket_(socket) {}

  bool try_read(Address address, std::span<std::byte> bytes) const;
  // These throw InputError if the target refuses.
  void read(Address address, std::span<std::byte> bytes) const;
  void write(Address address, std::span<const std::byte> bytes) const;

 private:
  // Returns the number of bytes that the target took.
  std::size_t transfer(tlm::tlm_command command, Address address, std::span<std::byte> bytes) const;
  void transfer_all(tlm::tlm_command command, Address address, std::span<std::byte> bytes) const;

  tlm::tlm_initiator_socket<>& socket_;
};

}  // namespace heddle
