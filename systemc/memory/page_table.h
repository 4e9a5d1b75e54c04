#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <systemc>

namespace heddle {

// Where a page lies, as the driver tells the page walkers.
struct PageMapping {
  // If later than the present, the page has faulted: its accesses wait, and the walker asks again then.
  sc_core::sc_time retry_at;
  std::uint64_t page_bytes = 0;  // a power of two; 0 for the TLB's own size, which is also the most
  bool remote = false;           // in the host's or a peer's memory: the L2 is bypassed
  bool read_only = false;        // a write asks again
};

// What the memory system asks the driver. Calls come at the present simulated time, in an order that does not
// depend on the order in which blocks are evaluated.
class PageTable {
 public:
  virtual ~PageTable() = default;

  // After each miss in an SM's TLB. The address of a prefetch may lie outside every allocation.
  virtual PageMapping translate(std::uint64_t address, bool write) = 0;

  // For remote pages: books the link for an access of `bytes` bytes and returns when its answer is back.
  virtual sc_core::sc_time book_remote(std::uint64_t address, unsigned bytes, bool write) = 0;
  // These move its bytes, at once.
  virtual void read_remote(std::uint64_t address, std::span<std::byte> bytes) = 0;
  virtual void write_remote(std::uint64_t address, std::span<const std::byte> bytes) = 0;
  // Ends an atomic on one element. If the host has changed it since it was `seen`, this only reads it again.
  virtual bool swap_remote(std::uint64_t address, std::span<std::byte> /*seen*/,
                           std::span<const std::byte> value) {
    write_remote(address, value);
    return true;
  }
};

}  // namespace heddle
