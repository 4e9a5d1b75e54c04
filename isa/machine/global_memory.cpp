#include "isa/machine/global_memory.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "isa/support/bits.h"
#include "isa/support/error.h"

namespace heddle {
namespace {

struct Range {
  std::uint64_t begin, end;
};
// Indexed by Region. Linux puts nothing of a process in either, on x86-64 or Arm.
constexpr std::array<Range, 2> kRegions = {
    {{0x8000'0000'0000, 0xa000'0000'0000}, {0x8000'0000, 0xffff'0000}}};

constexpr std::uint64_t kMappedFrom = 64 << 10;  // larger storage comes straight from the system, untouched
constexpr std::uint64_t kHugePagesUpTo = 64 << 20;  // larger storage may be meant to stay sparse
constexpr std::size_t kFreedRemembered = 256;

std::uint64_t gap_after(std::uint64_t bytes) {
  return std::clamp<std::uint64_t>(bytes, GlobalMemory::kPaddingBytes, 64 << 10);
}

std::byte* reserve_storage(std::uint64_t bytes) {
  // A narrow atomic touches a whole word, and a tensor store a whole 16 bytes.
  if (bytes < kMappedFrom) return static_cast<std::byte*>(std::calloc(bytes / 16 + 1, 16));
  void* data =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) return nullptr;
#ifdef MADV_HUGEPAGE
  if (bytes <= kHugePagesUpTo) madvise(data, bytes, MADV_HUGEPAGE);
#endif
  return static_cast<std::byte*>(data);
}

void release_storage(const GlobalMemory::Allocation& allocation) {
  if (allocation.region == GlobalMemory::Region::kHost) return;
  if (allocation.bytes < kMappedFrom) return std::free(allocation.data);
  munmap(allocation.data, allocation.bytes);
}

InputError no_room(const GlobalMemory::Allocation& request) {
  return InputError(fmt::format("error: no room for the {} bytes of '{}'", request.bytes, request.name));
}

const GlobalMemory::Allocation* holder(const std::map<std::uint64_t, GlobalMemory::Allocation>& allocations,
                                       std::uint64_t address) {
  auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) return nullptr;
  const GlobalMemory::Allocation& candidate = (--after)->second;
  return candidate.holds(address, 1) ? &candidate : nullptr;
}

}  // namespace

std::uint64_t GlobalMemory::new_layout() {
  static std::atomic<std::uint64_t> layouts = 0;
  return ++layouts;
}

GlobalMemory::~GlobalMemory() {
  for (const auto& [address, allocation] : allocations_) release_storage(allocation);
}

// Next fit: from the cursor to the region's end, then once more from its start.
std::uint64_t GlobalMemory::place(const Allocation& request, std::uint64_t alignment) {
  const auto region = static_cast<unsigned>(request.region);
  const Range range = kRegions.at(region);
  if (request.bytes > range.end - range.begin || alignment > range.end) throw no_room(request);
  const std::uint64_t needed = request.bytes + gap_after(request.bytes);
  for (const std::uint64_t start : {std::max(cursors_[region], range.begin), range.begin}) {
    std::uint64_t address = round_up(start, alignment);
    auto next = allocations_.lower_bound(start);
    if (next != allocations_.begin()) --next;
    for (; next != allocations_.end() && next->first < address + needed; ++next) {
      const std::uint64_t bytes = next->second.bytes;
      address = std::max(address, round_up(next->first + bytes + gap_after(bytes), alignment));
    }
    if (address + needed > range.end) continue;
    cursors_[region] = address + needed;
    return address;
  }
  throw no_room(request);
}

const GlobalMemory::Allocation& GlobalMemory::allocate(Allocation request, std::uint64_t alignment) {
  if (request.region == Region::kHost) {
    const auto next = allocations_.lower_bound(request.address);
    const std::uint64_t bytes = std::max<std::uint64_t>(request.bytes, 1);
    if (find(request.address) != nullptr ||
        (next != allocations_.end() && next->first - request.address < bytes)) {
      throw InputError(fmt::format("error: '{}' at {:#x} overlaps memory that is already mapped",
                                   request.name, request.address));
    }
  } else {
    // As NVIDIA's driver does it. The banks of a cache depend on such bits.
    constexpr std::uint64_t kLargePage = 2 << 20;
    request.address =
        place(request, std::max(alignment, request.bytes > kLargePage / 2 ? kLargePage : kAlignment));
    request.data = reserve_storage(request.bytes);
    if (request.data == nullptr) throw no_room(request);
  }
  const std::uint64_t address = request.address;
  return allocations_.emplace(address, std::move(request)).first->second;
}

const GlobalMemory::Allocation& GlobalMemory::map_host(std::string name, std::span<std::byte> bytes) {
  return allocate({.name = std::move(name),
                   .address = reinterpret_cast<std::uintptr_t>(bytes.data()),
                   .bytes = bytes.size(),
                   .region = Region::kHost,
                   .data = bytes.data()});
}

bool GlobalMemory::free(std::uint64_t address) {
  auto node = allocations_.extract(address);
  if (node.empty()) return false;
  Allocation& allocation = node.mapped();
  release_storage(allocation);
  layout_ = new_layout();
  if (allocation.internal) return true;
  allocation.data = nullptr;
  allocation.variables = {};
  if (freed_.size() == kFreedRemembered) freed_.erase(freed_.begin());
  freed_.insert_or_assign(address, std::move(allocation));
  return true;
}

void GlobalMemory::set_rights(std::uint64_t address, std::uint32_t devices, bool read_only) {
  Allocation& allocation = allocations_.at(address);
  allocation.devices = devices;
  allocation.read_only = read_only;
  for (Allocation& variable : allocation.variables) variable.devices = devices;
}

void GlobalMemory::add_variable(std::uint64_t address, Allocation variable) {
  Allocation& whole = allocations_.at(address);
  variable.region = whole.region;
  if (whole.data != nullptr) variable.data = whole.data + (variable.address - address);
  whole.variables.push_back(std::move(variable));
}

const GlobalMemory::Allocation* GlobalMemory::last_object_from(std::uint64_t address) const {
  const Allocation* whole = find(address);
  if (whole == nullptr) {
    const auto after = allocations_.upper_bound(address);
    if (after == allocations_.begin()) return nullptr;
    whole = &std::prev(after)->second;
  }
  if (whole->variables.empty()) return whole;
  const auto after = std::ranges::upper_bound(whole->variables, address, {}, &Allocation::address);
  return after == whole->variables.begin() ? nullptr : &*std::prev(after);
}

const GlobalMemory::Allocation* GlobalMemory::search(std::uint64_t address) const {
  const Allocation* found = holder(allocations_, address);
  if (recent_.layout != layout_) recent_ = {.layout = layout_};
  if (found != nullptr) recent_.allocations[recent_.next++ % recent_.allocations.size()] = found;
  return found;
}

const GlobalMemory::Allocation* GlobalMemory::find_freed(std::uint64_t address) const {
  return holder(freed_, address);
}

const GlobalMemory::Allocation* GlobalMemory::nearest(std::uint64_t address) const {
  const Allocation* best = nullptr;
  std::uint64_t best_distance = ~std::uint64_t{0};
  const auto consider = [&](const Allocation& allocation) {
    const std::uint64_t start = allocation.address, end = start + allocation.bytes;
    const std::uint64_t distance = address < start ? start - address : address - std::min(address, end);
    if (allocation.internal || distance >= best_distance) return;
    best = &allocation;
    best_distance = distance;
  };
  for (const auto& [start, allocation] : allocations_) {
    if (allocation.variables.empty()) consider(allocation);
    std::ranges::for_each(allocation.variables, consider);
  }
  return best;
}

// How many of `bytes` bytes from an address without storage lie in one stray chunk, short of any allocation.
std::uint64_t GlobalMemory::stray_extent(std::uint64_t address, std::uint64_t bytes) const {
  bytes = std::min(bytes, kStrayBytes - address % kStrayBytes);
  const auto next = allocations_.upper_bound(address);
  return next == allocations_.end() ? bytes : std::min(bytes, next->first - address);
}

void GlobalMemory::read(std::uint64_t address, std::span<std::byte> bytes) const {
  for (std::uint64_t count = 0; !bytes.empty(); address += count, bytes = bytes.subspan(count)) {
    if (const Allocation* allocation = find(address); allocation != nullptr && allocation->data != nullptr) {
      const std::uint64_t offset = address - allocation->address;
      count = std::min<std::uint64_t>(bytes.size(), allocation->bytes - offset);
      std::memmove(bytes.data(), allocation->data + offset, count);
      continue;
    }
    count = stray_extent(address, bytes.size());
    const std::scoped_lock lock(mutex_);
    const auto stray = strays_.find(address / kStrayBytes);
    if (stray == strays_.end()) {
      std::memset(bytes.data(), 0, count);
    } else {
      std::memcpy(bytes.data(), &stray->second[address % kStrayBytes], count);
    }
  }
}

void GlobalMemory::write(std::uint64_t address, std::span<const std::byte> bytes) {
  if (watcher_) {
    const std::scoped_lock lock(mutex_);
    watcher_(address, bytes.size());
  }
  for (std::uint64_t count = 0; !bytes.empty(); address += count, bytes = bytes.subspan(count)) {
    if (const Allocation* allocation = find(address); allocation != nullptr && allocation->data != nullptr) {
      const std::uint64_t offset = address - allocation->address;
      count = std::min<std::uint64_t>(bytes.size(), allocation->bytes - offset);
      std::memmove(allocation->data + offset, bytes.data(), count);
    } else {
      count = stray_extent(address, bytes.size());
      const std::scoped_lock lock(mutex_);
      std::memcpy(&strays_[address / kStrayBytes][address % kStrayBytes], bytes.data(), count);
    }
  }
}

void GlobalMemory::zero(std::uint64_t address, std::uint64_t bytes) {
  if (bytes == 0) return;
  if (watcher_) watcher_(address, bytes);
  const Allocation& allocation = *find(address);
  const std::uint64_t begin = address - allocation.address, end = begin + bytes;
  const auto page = static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  const std::uint64_t first_page = round_up(begin, page), last_page = end / page * page;
  // Shared pages keep their contents unless they are removed, and the host's private ones refuse that.
  const int advice = allocation.region == Region::kHost ? MADV_REMOVE : MADV_DONTNEED;
  if (bytes >= kMappedFrom && first_page < last_page &&
      madvise(allocation.data + first_page, last_page - first_page, advice) == 0) {
    std::memset(allocation.data + begin, 0, first_page - begin);
    std::memset(allocation.data + last_page, 0, end - last_page);
  } else {
    std::memset(allocation.data + begin, 0, bytes);
  }
}

bool GlobalMemory::is_device_address(std::uint64_t address) {
  const Range range = kRegions[static_cast<unsigned>(Region::kDevice)];
  return address >= range.begin && address < range.end;
}

}  // namespace heddle
