#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "systemc/chip/attachments.h"
#include "systemc/host/driver/address_space.h"
#include "systemc/host/driver/links.h"
#include "systemc/kernel/counters.h"

namespace heddle {

// Knows where each page lies, and moves those of unified memory: on a fault, on request, and to make room.
// All locations share the same cells, so a move costs time and empties caches but copies nothing.
class Pager {
 public:
  // A bit for the host and one for each GPU.
  using Locations = std::uint32_t;
  static constexpr Locations only(Location location) { return Locations{1} << (location + 1); }

  struct Advice {
    bool read_mostly = false;           // a read makes a copy of the page instead of moving it
    std::optional<Location> preferred;  // while the page is there, others reach it over the link
    Locations accessed_by = 0;          // these reach it over the link wherever it is
    std::optional<Location> last_prefetch;
  };
  // See PageMapping.
  struct Placement {
    std::uint64_t retry_at = 0;
    std::uint64_t page_bytes = 0;
    bool remote = false, read_only = false;
  };

  Pager(const ChipConfig& config, unsigned devices, AddressSpace& memory, Links& links,
        std::function<void(const Transfer&)> moved);

  // A managed buffer starts on the host.
  void add(const Buffer& buffer);
  void remove(std::uint64_t address);

  // For the hardware.
  Placement translate(Location device, std::uint64_t address, bool write, std::uint64_t now);
  std::uint64_t book_remote(Location device, std::uint64_t address, unsigned bytes, bool write,
                            std::uint64_t now);

  Location location_of(std::uint64_t address);
  // The advice for each page of a range within one managed buffer.
  std::vector<Advice*> advice(std::uint64_t address, std::uint64_t bytes);
  // These return when the last page has arrived.
  std::uint64_t prefetch(std::uint64_t address, std::uint64_t bytes, Location to, std::uint64_t now);
  std::uint64_t prefetch_all(Location to, std::uint64_t now);
  std::uint64_t busy_until() const { return busy_until_; }

  // Around the host's turn: pages that it touches in between fault back to it. Returns when they have.
  void watch_host();
  std::uint64_t serve_host(std::uint64_t now);
  // Around a timed launch, since the host uses the cells of unified memory directly.
  void take_host_writes();
  void show_to_host();
  // While this is on, GPUs reach managed memory over the link and cache none of it, so that their atomics and
  // those of the host's threads can meet.
  void set_beside_host(bool on);
  bool is_beside_host() const { return beside_host_; }
  bool is_managed(std::uint64_t address) { return page_at(address) != nullptr; }

  void report(Counters& counters) const;

 private:
  struct Page {
    Locations holders = only(kHost);
    bool mapped = false;  // a TLB may have it
    std::uint64_t ready_at = 0;
    std::uint64_t serial = 0;  // of its last arrival on a GPU
    Advice advice;
  };
  struct Range {
    const Buffer* buffer;
    std::vector<Page> pages;
    bool watched = false;
  };
  struct Arrival {
    std::uint64_t address, serial;
  };
  struct Residents {
    std::uint64_t pages = 0;
    std::deque<Arrival> arrivals;  // oldest first; some have left again
  };

  Page* page_at(std::uint64_t address);
  std::span<Page> pages_in(std::uint64_t address, std::uint64_t bytes);
  std::uint64_t prefetch(std::span<Page> pages, std::uint64_t at, Location to, std::uint64_t now);
  Placement translate_managed(Page& page, std::uint64_t address, Location device, bool write,
                              std::uint64_t now);
  std::uint64_t make_room(Location device, std::uint64_t now, bool patient);
  void fault(Page& page, std::uint64_t address, Location to, bool write, std::uint64_t now);
  void move(Page& page, std::uint64_t address, Location to, bool keep_copies, std::uint64_t now,
            std::uint64_t delay);
  std::uint64_t cycles_in(std::uint64_t nanoseconds) const;

  const ChipConfig& config_;
  const std::uint64_t page_bytes_;
  AddressSpace& memory_;
  Links& links_;
  std::function<void(const Transfer&)> moved_;
  std::map<std::uint64_t, Range> ranges_;
  std::vector<Residents> residents_;
  bool beside_host_ = false;
  std::uint64_t serial_ = 0, driver_free_at_ = 0, busy_until_ = 0;
  std::uint64_t faults_ = 0, host_faults_ = 0, to_device_ = 0, to_host_ = 0, prefetched_ = 0, evicted_ = 0;
  std::uint64_t remote_read_bytes_ = 0, remote_write_bytes_ = 0;
};

}  // namespace heddle
