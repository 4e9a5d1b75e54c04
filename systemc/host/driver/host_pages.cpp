#include "systemc/host/driver/host_pages.h"

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "isa/support/bits.h"
#include "isa/support/error.h"

namespace heddle {
namespace {

constexpr std::uint64_t kMaxBytes = std::uint64_t{1} << 40;
constexpr std::uint64_t kLowBegin = 0x4000'0000, kLowEnd = 0x7f00'0000, kLowStep = 1 << 18;

std::uint64_t system_page() { return static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE)); }

// Shared, since a private mapping would lose its contents in forget_touches().
void* map_at(std::uint64_t address, std::uint64_t bytes, bool exactly) {
  const int flags = MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | (exactly ? MAP_FIXED_NOREPLACE : 0);
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return mmap(reinterpret_cast<void*>(address), bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
}

void* map_low(std::uint64_t bytes) {
  for (std::uint64_t address = kLowBegin; address + bytes <= kLowEnd; address += kLowStep) {
    void* mapping = map_at(address, bytes, true);
    if (mapping != MAP_FAILED) return mapping;
  }
  return MAP_FAILED;
}

}  // namespace

HostPages::HostPages(std::uint64_t bytes, std::uint64_t alignment, bool low, std::uint64_t wish) {
  alignment = std::max(alignment, system_page());
  bytes_ = round_up(bytes, alignment);
  // The spare page also keeps an overrun from landing in a neighbour.
  const std::uint64_t mapped = bytes_ + 2 * alignment;
  void* mapping = MAP_FAILED;
  if (bytes <= kMaxBytes) mapping = low ? map_low(mapped) : map_at(wish, mapped, false);
  if (mapping == MAP_FAILED)
    throw InputError(fmt::format("error: no room for {} bytes of host memory", bytes));
  mapping_ = {static_cast<std::byte*>(mapping), mapped};
  const auto address = reinterpret_cast<std::uintptr_t>(mapping);
  data_ = mapping_.data() + (round_up(address, alignment) - address);
}

HostPages::~HostPages() { munmap(mapping_.data(), mapping_.size()); }

void HostPages::unshare() const {
  void* copy = map_at(0, bytes_, false);
  if (copy != MAP_FAILED) std::copy_n(data_, bytes_, static_cast<std::byte*>(copy));
  if (copy == MAP_FAILED || mremap(copy, bytes_, bytes_, MREMAP_MAYMOVE | MREMAP_FIXED, data_) == MAP_FAILED)
    throw InputError(fmt::format("error: no room for a copy of {} bytes of host memory", bytes_));
}

void HostPages::forget_touches() const { madvise(data_, bytes_, MADV_DONTNEED); }

std::vector<bool> HostPages::touched(std::uint64_t piece_bytes) const {
  constexpr std::uint64_t kPresent = bit(63);
  std::vector<bool> pieces(divide_up(bytes_, piece_bytes));
  const int file = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  if (file < 0) return pieces;
  const std::uint64_t page = system_page(), pages = bytes_ / page;
  const std::uint64_t base = reinterpret_cast<std::uintptr_t>(data_) / page;
  std::array<std::uint64_t, 1024> entries{};
  for (std::uint64_t first = 0; first < pages; first += entries.size()) {
    const std::uint64_t count = std::min<std::uint64_t>(entries.size(), pages - first);
    const auto size = static_cast<ssize_t>(count * sizeof entries[0]);
    if (pread(file, entries.data(), size, static_cast<off_t>((base + first) * sizeof entries[0])) != size)
      break;
    for (std::uint64_t index = 0; index < count; ++index) {
      if ((entries[index] & kPresent) != 0) pieces[(first + index) * page / piece_bytes] = true;
    }
  }
  close(file);
  return pieces;
}

}  // namespace heddle
