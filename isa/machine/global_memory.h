#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace heddle {

// A device's 64-bit address space: the allocations, and sparse storage for their bytes. It stands for the
// DRAM cells and the page table. Memory that nothing wrote reads as zero. Several threads may look
// addresses up, and read and write different bytes, while none changes the allocations.
class GlobalMemory {
 public:
  static constexpr std::uint64_t kAlignment = 512;
  static constexpr std::uint64_t kPaddingBytes = 4 << 10;  // the least gap after an allocation
  static constexpr std::uint32_t kEveryDevice = 0xffff'ffff;

  enum class Region : std::uint8_t {
    kDevice,  // above every host pointer, and below the shared and local windows
    kModule,  // below 4 GiB, so that a module's variables have 32-bit addresses
    kHost,    // the caller's memory, which keeps the request's address and data; with no data, mere bounds
  };

  struct Allocation {
    std::string name;
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;
    std::uint32_t element_bytes = 1;  // for messages
    bool internal = false;            // code or local memory: a kernel's global accesses may not touch it
    Region region = Region::kDevice;
    std::byte* data = nullptr;  // all of its bytes, in a row; the host commits a page when it is touched
    std::uint32_t devices = kEveryDevice;  // a bit for each GPU whose kernels may touch it
    bool read_only = false;
    // A module's, in the order of their addresses. A kernel may touch these, and not the gaps between them.
    std::vector<Allocation> variables;

    bool holds(std::uint64_t first, std::uint64_t count) const {
      return first - address <= bytes && count <= bytes - (first - address);
    }
  };

  GlobalMemory() = default;
  GlobalMemory(const GlobalMemory&) = delete;
  GlobalMemory& operator=(const GlobalMemory&) = delete;
  ~GlobalMemory();

  // Fills in the request's address and data: allocate({.name = "x", .bytes = 4096}). Addresses depend only
  // on the order of calls. A gap follows each allocation, so an overrun faults, and freed addresses are used
  // again only when the region is exhausted. Throws InputError if there is no room.
  const Allocation& allocate(Allocation request, std::uint64_t alignment = kAlignment);
  // The caller keeps `bytes` alive until it frees the allocation. Throws InputError on an overlap.
  const Allocation& map_host(std::string name, std::span<std::byte> bytes);
  // Returns false if no allocation starts at `address`.
  bool free(std::uint64_t address);
  // These two change the allocation that starts at `address`.
  void set_rights(std::uint64_t address, std::uint32_t devices, bool read_only);
  void add_variable(std::uint64_t address, Allocation variable);

  // The allocation that holds `address`, or null.
  const Allocation* find(std::uint64_t address) const {
    const Recent& recent = recent_;
    for (const Allocation* known : recent.allocations) {
      if (recent.layout != layout_ || known == nullptr) break;
      if (address - known->address < known->bytes) return known;
    }
    return search(address);
  }
  // The same, or in a module's allocation the variable that holds it: what gives an access its bounds.
  const Allocation* find_object(std::uint64_t address) const {
    const Allocation* whole = find(address);
    if (whole == nullptr || whole->variables.empty()) return whole;
    const Allocation* variable = last_object_from(address);
    return variable != nullptr && variable->holds(address, 1) ? variable : nullptr;
  }
  // The last allocation or variable that starts at or before `address`, or null.
  const Allocation* last_object_from(std::uint64_t address) const;
  // The closest allocation or variable that is not internal, or null if there is none.
  const Allocation* nearest(std::uint64_t address) const;
  // The freed allocation that held `address`, among the last few; it has no data.
  const Allocation* find_freed(std::uint64_t address) const;
  const std::map<std::uint64_t, Allocation>& allocations() const { return allocations_; }

  // Where the host keeps the byte at `address`, or null.
  const std::byte* peek(std::uint64_t address) const {
    const Allocation* allocation = find(address);
    return allocation != nullptr && allocation->data != nullptr
               ? allocation->data + (address - allocation->address)
               : nullptr;
  }
  // These work at any address, allocated or not, because caches move whole sectors.
  void read(std::uint64_t address, std::span<std::byte> bytes) const;
  void write(std::uint64_t address, std::span<const std::byte> bytes);
  // Within one allocation. The host gets whole pages back.
  void zero(std::uint64_t address, std::uint64_t bytes);
  // Whether an address lies where only a GPU's memory can.
  static bool is_device_address(std::uint64_t address);

  // `watcher` is called before each write(), by one thread at a time. An empty one ends the watch.
  using Watcher = std::function<void(std::uint64_t address, std::uint64_t bytes)>;
  void watch_writes(Watcher watcher) { watcher_ = std::move(watcher); }

 private:
  static constexpr std::uint64_t kStrayBytes = 128;

  // What a thread has found lately.
  struct Recent {
    std::uint64_t layout;
    std::array<const Allocation*, 4> allocations;
    unsigned next;
  };

  static std::uint64_t new_layout();
  const Allocation* search(std::uint64_t address) const;
  std::uint64_t place(const Allocation& request, std::uint64_t alignment);
  std::uint64_t stray_extent(std::uint64_t address, std::uint64_t bytes) const;

  std::map<std::uint64_t, Allocation> allocations_;
  std::map<std::uint64_t, Allocation> freed_;
  std::unordered_map<std::uint64_t, std::array<std::byte, kStrayBytes>> strays_;  // outside every allocation
  std::array<std::uint64_t, 2> cursors_{};  // where each region's next search for room starts
  Watcher watcher_;
  mutable std::recursive_mutex mutex_;   // for the strays and the watcher, which may read them
  std::uint64_t layout_ = new_layout();  // unique in the process, and renewed when an allocation goes
  static inline thread_local constinit Recent recent_{};
};

}  // namespace heddle
