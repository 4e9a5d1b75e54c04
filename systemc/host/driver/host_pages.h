#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace heddle {

// Zeroed memory of this process that kernels reach at the same address.
class HostPages {
 public:
  // With `low`, the addresses fit in 31 bits. Throws InputError if there is no room.
  // Any other lies at `wish` if that is free.
  HostPages(std::uint64_t bytes, std::uint64_t alignment, bool low, std::uint64_t wish);
  ~HostPages();
  HostPages(const HostPages&) = delete;
  HostPages& operator=(const HostPages&) = delete;

  std::byte* data() const { return data_; }

  // Together these see the host's accesses without a signal handler, which would break system calls on the
  // memory. The first takes the pages out of the process's page table and keeps their contents. The second
  // says which pieces of `piece_bytes` are back in it: none, on a system that does not tell.
  void forget_touches() const;
  std::vector<bool> touched(std::uint64_t piece_bytes) const;
  // In a forked child: the same bytes at the same address, but no longer the parent's. Throws InputError.
  void unshare() const;

 private:
  std::span<std::byte> mapping_;
  std::byte* data_;
  std::uint64_t bytes_;
};

}  // namespace heddle
