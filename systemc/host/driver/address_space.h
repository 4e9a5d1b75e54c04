#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "isa/machine/global_memory.h"
#include "systemc/config/gpu_config.h"
#include "systemc/host/driver/host_pages.h"

namespace heddle {

class Hardware;
class Sanitizer;
struct Kernel;
struct TextureDescriptor;

enum class MemoryKind : std::uint8_t {
  kDevice,
  kDriver,  // on a GPU too, but not the user's to free: code, symbols, parameters
  kManaged,
  kPinned,
  kMapped,  // the caller's own
};

struct Buffer {
  std::uint64_t address = 0, bytes = 0;
  MemoryKind kind = MemoryKind::kDevice;
  unsigned device = 0;  // that holds it, or that was current when it was made
  std::unique_ptr<HostPages> pages;
  bool holds_variables = false;  // a module's, in managed memory: not the user's to free either

  bool on_device() const { return kind == MemoryKind::kDevice || kind == MemoryKind::kDriver; }
};

// What messages call a buffer: its name, or else its size.
std::string or_unnamed(const std::string& name, std::uint64_t bytes);

// The one address space of a system's GPUs, and the host's way into it past their caches.
class AddressSpace {
 public:
  AddressSpace(const GpuConfig& config, unsigned devices, Sanitizer* sanitizer);

  GlobalMemory& cells() { return cells_; }
  // From now on there are caches; null if they are gone again.
  void attach(Hardware* hardware) { hardware_ = hardware; }

  // These throw InputError if there is no room. The request is that of GlobalMemory::allocate.
  std::uint64_t allocate(unsigned device, MemoryKind kind, GlobalMemory::Allocation request,
                         std::uint64_t alignment = GlobalMemory::kAlignment);
  // A user's buffer in device memory.
  std::uint64_t allocate_buffer(unsigned device, std::uint64_t bytes, const std::string& name,
                                std::uint32_t element_bytes);
  // Managed or pinned. With `low`, the addresses have 32 bits.
  Buffer& allocate_host(unsigned device, MemoryKind kind, std::uint64_t bytes, const std::string& name,
                        bool low = false);
  std::uint64_t map_host(unsigned device, std::span<std::byte> bytes, const std::string& name);
  // Places a kernel's code in memory, and returns its address.
  std::uint64_t add_code(unsigned device, const Kernel& kernel);
  // Returns the texture object's handle, which is an address to free.
  std::uint64_t add_texture(unsigned device, const TextureDescriptor& texture);
  void free(std::uint64_t address);
  // Before and after an allocation that is made in the cells directly. The first starts a new page if the
  // last allocation was another GPU's.
  void turn_to(unsigned device);
  void adopt(unsigned device, MemoryKind kind, std::uint64_t address);

  // The buffer that holds `address`, or null.
  const Buffer* find(std::uint64_t address) const;
  const std::map<std::uint64_t, Buffer>& buffers() const { return buffers_; }
  // Throws InputError, saying what `action` meant to do, unless one buffer holds all the bytes.
  const Buffer& require(std::uint64_t address, std::uint64_t bytes, const char* action) const;
  // How many buffers there are of a kind.
  std::uint64_t count(MemoryKind kind) const { return counts_[static_cast<unsigned>(kind)]; }
  // Whether the host can touch any buffer without a copy.
  bool shared_with_host() const {
    return count(MemoryKind::kManaged) + count(MemoryKind::kPinned) + count(MemoryKind::kMapped) != 0;
  }
  std::uint64_t total_bytes() const { return std::uint64_t{config_.chip.memory_mib} << 20; }
  std::uint64_t free_bytes(unsigned device) const { return total_bytes() - used_bytes_[device]; }

  // Coherent with the L2 caches, and in no time.
  void read(std::uint64_t address, std::span<std::byte> bytes);
  void write(std::uint64_t address, std::span<const std::byte> bytes);
  // On managed memory, atomically with the host's threads: see PageTable::swap_remote.
  bool swap(std::uint64_t address, std::span<std::byte> seen, std::span<const std::byte> value);
  void zero(std::uint64_t address, std::uint64_t bytes);

  // Around direct use of the cells: before it, and after it has changed these bytes.
  void write_back();
  void reload(std::uint64_t address, std::uint64_t bytes);
  // In a forked child, which must not write its parent's pinned and managed memory.
  void unshare_with_parent();
  // A page of unified memory leaves the caches and the TLBs.
  void unmap(std::uint64_t address, std::uint64_t bytes);

 private:
  bool holds_zeros(std::uint64_t address, std::uint64_t bytes);
  Buffer& add(std::uint64_t address, std::uint64_t bytes, MemoryKind kind, unsigned device);
  Buffer& add_host(unsigned device, MemoryKind kind, std::span<std::byte> bytes, const std::string& name);

  const GpuConfig& config_;
  Sanitizer* sanitizer_;
  Hardware* hardware_ = nullptr;
  std::uint64_t host_bytes_placed_ = 0;
  std::map<std::uint64_t, Buffer> buffers_;
  GlobalMemory cells_;
  std::vector<std::uint64_t> used_bytes_;
  std::array<std::uint64_t, static_cast<unsigned>(MemoryKind::kMapped) + 1> counts_{};
  unsigned last_device_ = 0;
};

}  // namespace heddle
