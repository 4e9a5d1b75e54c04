#include "systemc/host/driver/pager.h"

#include <algorithm>
#include <bit>
#include <fmt/core.h>
#include <utility>

#include "isa/support/bits.h"
#include "isa/support/error.h"

namespace heddle {
namespace {

constexpr std::uint64_t kSmallPage = 4096;

// A GPU's copy is nearer than the host's.
Location home_of(Pager::Locations holders) { return static_cast<Location>(std::bit_width(holders)) - 2; }

}  // namespace

Pager::Pager(const ChipConfig& config, unsigned devices, AddressSpace& memory, Links& links,
             std::function<void(const Transfer&)> moved)
    : config_(config),
      page_bytes_(config.unified_memory.page_bytes),
      memory_(memory),
      links_(links),
      moved_(std::move(moved)),
      residents_(devices) {}

std::uint64_t Pager::cycles_in(std::uint64_t nanoseconds) const {
  return nanoseconds * 1000 / config_.picoseconds_per_cycle();
}

void Pager::add(const Buffer& buffer) {
  ranges_[buffer.address] = {&buffer, std::vector<Page>(divide_up(buffer.bytes, page_bytes_))};
}

void Pager::remove(std::uint64_t address) {
  const auto range = ranges_.extract(address);
  if (range.empty()) return;
  for (const Page& page : range.mapped().pages) {
    for (unsigned device : SetBits(page.holders >> 1)) --residents_[device].pages;
  }
}

Pager::Page* Pager::page_at(std::uint64_t address) {
  auto after = ranges_.upper_bound(address);
  if (after == ranges_.begin()) return nullptr;
  auto& [start, range] = *--after;
  const std::uint64_t index = (address - start) / page_bytes_;
  return index < range.pages.size() ? &range.pages[index] : nullptr;
}

std::span<Pager::Page> Pager::pages_in(std::uint64_t address, std::uint64_t bytes) {
  if (memory_.require(address, bytes, "place").kind != MemoryKind::kManaged) {
    throw InputError(fmt::format("error: {:#x} is not unified memory, so its pages cannot move", address));
  }
  return {page_at(address), bytes == 0 ? 0 : divide_up(address % page_bytes_ + bytes, page_bytes_)};
}

Location Pager::location_of(std::uint64_t address) {
  if (const Page* page = page_at(address)) return home_of(page->holders);
  const Buffer* buffer = memory_.find(address);
  return buffer != nullptr && buffer->on_device() ? static_cast<Location>(buffer->device) : kHost;
}

std::vector<Pager::Advice*> Pager::advice(std::uint64_t address, std::uint64_t bytes) {
  std::vector<Advice*> all;
  for (Page& page : pages_in(address, bytes)) all.push_back(&page.advice);
  return all;
}

Pager::Placement Pager::translate(Location device, std::uint64_t address, bool write, std::uint64_t now) {
  if (Page* page = page_at(address)) {
    return translate_managed(*page, address - address % page_bytes_, device, write, now);
  }
  // A sector can start just before a buffer that the caller mapped, and a stray read lies just after one.
  const Buffer* buffer = memory_.find(address);
  const std::uint64_t page_start = address - address % kSmallPage;
  if (buffer == nullptr) buffer = memory_.find(page_start);
  if (buffer == nullptr) {
    const auto next = memory_.buffers().lower_bound(page_start);
    const bool on_this_page =
        next != memory_.buffers().end() && next->first / kSmallPage == address / kSmallPage;
    if (!on_this_page) return {.page_bytes = kSmallPage};
    buffer = &next->second;
  }
  if (!buffer->on_device()) return {.page_bytes = buffer->pages ? page_bytes_ : kSmallPage, .remote = true};
  // Below 4 GiB the GPUs' buffers lie close together.
  const bool mixed = residents_.size() > 1 && address < bit(32);
  return {.page_bytes = mixed ? kSmallPage : 0, .remote = static_cast<Location>(buffer->device) != device};
}

Pager::Placement Pager::translate_managed(Page& page, std::uint64_t address, Location device, bool write,
                                          std::uint64_t now) {
  if (page.ready_at > now) return {.retry_at = page.ready_at};
  if (beside_host_) return {.page_bytes = page_bytes_, .remote = true};
  const bool here = write ? page.holders == only(device) : (page.holders & only(device)) != 0;
  const Advice& advice = page.advice;
  const bool stays = !config_.unified_memory.demand_paging ||
                     (!advice.read_mostly && (advice.preferred == home_of(page.holders) ||
                                              (advice.accessed_by & only(device)) != 0));
  if (here || stays) {
    page.mapped = true;
    return {.page_bytes = page_bytes_, .remote = !here, .read_only = here && page.holders != only(device)};
  }
  // A page stays on a GPU long enough to be used, or two GPUs would only ever pass it back and forth.
  const std::uint64_t settled = page.ready_at + cycles_in(config_.unified_memory.fault_ns);
  if (home_of(page.holders) != kHost && settled > now) return {.retry_at = settled};
  if (const std::uint64_t room_at = make_room(device, now, true); room_at > now) return {.retry_at = room_at};
  ++faults_;
  fault(page, address, device, write, now);
  return {.retry_at = page.ready_at};
}

std::uint64_t Pager::book_remote(Location device, std::uint64_t address, unsigned bytes, bool write,
                                 std::uint64_t now) {
  const Location there = beside_host_ && is_managed(address) ? kHost : location_of(address);
  (write ? remote_write_bytes_ : remote_read_bytes_) += bytes;
  const Links::Booking data =
      write ? links_.book(device, there, bytes, now) : links_.book(there, device, bytes, now);
  return data.end + links_.latency(device, there);
}

// Evicts the pages that came first until one more fits. If `patient`, it spares one that has only just come,
// and returns when to try again.
std::uint64_t Pager::make_room(Location device, std::uint64_t now, bool patient) {
  Residents& residents = residents_[device];
  const std::uint64_t capacity = std::max<std::uint64_t>(memory_.free_bytes(device) / page_bytes_, 1);
  for (; !residents.arrivals.empty(); residents.arrivals.pop_front()) {
    const Arrival oldest = residents.arrivals.front();
    Page* page = page_at(oldest.address);
    if (page == nullptr || (page->holders & only(device)) == 0) continue;
    if (page->holders == only(device) && page->serial != oldest.serial) continue;  // it has come again since
    if (residents.pages < capacity) break;
    const std::uint64_t settled = page->ready_at + cycles_in(config_.unified_memory.fault_ns);
    if (patient && settled > now) return settled;
    ++evicted_;
    move(*page, oldest.address, kHost, false, now, 0);
  }
  return now;
}

// The driver wakes up once for the faults that come together, and then works through them.
void Pager::fault(Page& page, std::uint64_t address, Location to, bool write, std::uint64_t now) {
  const UnifiedMemoryConfig& costs = config_.unified_memory;
  driver_free_at_ = std::max(now + cycles_in(costs.fault_ns), driver_free_at_) + cycles_in(costs.page_ns);
  move(page, address, to, page.advice.read_mostly && !write, now, driver_free_at_ - now);
}

// The link is booked at once, so that it is not held while the driver takes its `delay`.
void Pager::move(Page& page, std::uint64_t address, Location to, bool keep_copies, std::uint64_t now,
                 std::uint64_t delay) {
  page.ready_at = now + delay + 1;
  if ((page.holders & only(to)) == 0) {
    const Location from = home_of(page.holders);
    const Links::Booking booking = links_.book(from, to, page_bytes_, now);
    page.ready_at = booking.end + delay;
    ++(to == kHost ? to_host_ : to_device_);
    moved_({.kind = TransferKind::kMigration,
            .device = static_cast<unsigned>(to == kHost ? from : to),
            .bytes = page_bytes_,
            .start_cycle = booking.start + delay,
            .end_cycle = page.ready_at});
  }
  if (to != kHost) residents_[to].arrivals.push_back({address, page.serial = ++serial_});
  busy_until_ = std::max(busy_until_, page.ready_at);

  for (unsigned device : SetBits(page.holders >> 1)) --residents_[device].pages;
  page.holders = only(to) | (keep_copies ? page.holders : 0);
  for (unsigned device : SetBits(page.holders >> 1)) ++residents_[device].pages;
  if (std::exchange(page.mapped, false)) memory_.unmap(address, page_bytes_);
}

std::uint64_t Pager::prefetch(std::uint64_t address, std::uint64_t bytes, Location to, std::uint64_t now) {
  return prefetch(pages_in(address, bytes), address - address % page_bytes_, to, now);
}

std::uint64_t Pager::prefetch(std::span<Page> pages, std::uint64_t at, Location to, std::uint64_t now) {
  std::uint64_t end = now;
  for (Page& page : pages) {
    if ((page.holders & only(to)) == 0) {
      if (to != kHost) make_room(to, now, false);
      ++prefetched_;
      move(page, at, to, page.advice.read_mostly, now, cycles_in(config_.unified_memory.fault_ns));
    }
    end = std::max(end, page.ready_at);
    at += page_bytes_;
  }
  return end;
}

std::uint64_t Pager::prefetch_all(Location to, std::uint64_t now) {
  std::uint64_t end = now;
  for (auto& [start, range] : ranges_) end = std::max(end, prefetch(range.pages, start, to, now));
  return end;
}

void Pager::watch_host() {
  for (auto& [start, range] : ranges_) {
    range.watched =
        std::ranges::any_of(range.pages, [](const Page& page) { return (page.holders & only(kHost)) == 0; });
    if (range.watched) range.buffer->pages->forget_touches();
  }
}

std::uint64_t Pager::serve_host(std::uint64_t now) {
  std::uint64_t end = now;
  for (auto& [start, range] : ranges_) {
    if (!std::exchange(range.watched, false)) continue;
    const std::vector<bool> touched = range.buffer->pages->touched(page_bytes_);
    for (std::size_t index = 0; index < range.pages.size(); ++index) {
      Page& page = range.pages[index];
      if (!touched[index] || (page.holders & only(kHost)) != 0) continue;
      ++host_faults_;
      fault(page, start + index * page_bytes_, kHost, false, now);
      end = page.ready_at;
    }
  }
  return end;
}

void Pager::take_host_writes() {
  show_to_host();
  for (const auto& [start, range] : ranges_) memory_.reload(start, range.buffer->bytes);
}

void Pager::show_to_host() {
  if (!ranges_.empty()) memory_.write_back();
}

void Pager::set_beside_host(bool on) {
  if (std::exchange(beside_host_, on) == on) return;
  for (const auto& [start, range] : ranges_) memory_.unmap(start, range.buffer->bytes);
}

void Pager::report(Counters& counters) const {
  counters.add("page_faults", faults_);
  counters.add("host_page_faults", host_faults_);
  counters.add("pages_to_device", to_device_);
  counters.add("pages_to_host", to_host_);
  counters.add("pages_prefetched", prefetched_);
  counters.add("pages_evicted", evicted_);
  counters.add("remote_read_bytes", remote_read_bytes_);
  counters.add("remote_write_bytes", remote_write_bytes_);
}

}  // namespace heddle
