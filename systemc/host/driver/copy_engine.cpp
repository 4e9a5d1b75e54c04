#include "systemc/host/driver/copy_engine.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>
#include <vector>

namespace heddle {
namespace {

constexpr std::uint64_t kChunkBytes = 1 << 18;
// Indexed by TransferKind.
constexpr std::array kCounterNames = {"copy_to_device_bytes", "copy_to_host_bytes", "copy_on_device_bytes",
                                      "copy_peer_bytes", "fill_bytes"};

std::byte* host_pointer(std::uint64_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// Calls visit(x, y, z, bytes) for each piece of each row.
template <class Visit>
void for_each_chunk(const Box& box, Visit visit) {
  for (std::uint64_t z = 0; z < box.depth; ++z) {
    for (std::uint64_t y = 0; y < box.height; ++y) {
      for (std::uint64_t x = 0; x < box.width; x += kChunkBytes)
        visit(x, y, z, std::min(kChunkBytes, box.width - x));
    }
  }
}

std::uint64_t address_in(const Strided& side, std::uint64_t x, std::uint64_t y, std::uint64_t z) {
  return side.address + z * side.slice_pitch + y * side.row_pitch + x;
}

TransferKind kind_of(Location from, Location to) {
  if (from == kHost) return TransferKind::kToDevice;
  if (to == kHost) return TransferKind::kToHost;
  return from == to ? TransferKind::kOnDevice : TransferKind::kPeer;
}

}  // namespace

CopyEngine::CopyEngine(const ChipConfig& config, Agenda& agenda, AddressSpace& memory, Pager& pager,
                       Links& links, std::function<void(const Transfer&)> transferred)
    : config_(config),
      agenda_(agenda),
      memory_(memory),
      pager_(pager),
      links_(links),
      transferred_(std::move(transferred)) {
  for (const char* name : kCounterNames) totals_.add(name, 0);
}

void CopyEngine::copy(const Strided& to, const Strided& from, const Box& box, StreamId stream,
                      const Streams::Done& done) {
  const Location source = pager_.location_of(from.address), target = pager_.location_of(to.address);
  if (source == kHost && target == kHost) {
    copy_now(to, from, box);
    return done();
  }
  const Links::Booking booking =
      links_.book(source, target, box.bytes(), agenda_.now(), agenda_.cycles_in(config_.copy_latency_ns));
  const auto device = static_cast<unsigned>(source == kHost ? target : source);
  finish_at(
      {kind_of(source, target), device, stream, box.bytes(), booking.start, booking.end},
      [=, this] { copy_now(to, from, box); }, done);
}

void CopyEngine::fill(const Strided& to, const std::string& pattern, const Box& box, StreamId stream,
                      const Streams::Done& done) {
  const auto change = [=, this] {
    // Zeros take none of the host's memory.
    if (pattern.find_first_not_of('\0') == std::string::npos && to.extent(box) == box.bytes() &&
        memory_.find(to.address) != nullptr) {
      return memory_.zero(to.address, box.bytes());
    }
    std::vector<std::byte> chunk(std::min(kChunkBytes, box.width));
    for (std::size_t at = 0; at < chunk.size(); ++at)
      chunk[at] = static_cast<std::byte>(pattern[at % pattern.size()]);
    for_each_chunk(box, [&](std::uint64_t x, std::uint64_t y, std::uint64_t z, std::uint64_t bytes) {
      store(address_in(to, x, y, z), {chunk.data(), bytes});
    });
  };
  const Location target = pager_.location_of(to.address);
  if (target == kHost) {
    change();
    return done();
  }
  // A fill only writes, so it takes half a copy's time.
  const Links::Booking booking =
      links_.book(target, target, box.bytes() / 2, agenda_.now(), agenda_.cycles_in(config_.copy_latency_ns));
  finish_at(
      {TransferKind::kFill, static_cast<unsigned>(target), stream, box.bytes(), booking.start, booking.end},
      change, done);
}

void CopyEngine::finish_at(const Transfer& transfer, std::function<void()> change,
                           const Streams::Done& done) {
  agenda_.at(transfer.end_cycle, [this, transfer, change = std::move(change), done] {
    change();
    totals_.add(kCounterNames.at(static_cast<std::size_t>(transfer.kind)), transfer.bytes);
    transferred_(transfer);
    done();
  });
}

void CopyEngine::copy_now(const Strided& to, const Strided& from, const Box& box) {
  const bool from_buffer = is_ours(from.address);
  std::vector<std::byte> chunk(from_buffer ? std::min(kChunkBytes, box.width) : 0);
  for_each_chunk(box, [&](std::uint64_t x, std::uint64_t y, std::uint64_t z, std::uint64_t bytes) {
    const std::uint64_t source = address_in(from, x, y, z);
    if (from_buffer) memory_.read(source, {chunk.data(), bytes});
    store(address_in(to, x, y, z), {from_buffer ? chunk.data() : host_pointer(source), bytes});
  });
}

// A buffer may have been freed while another context's copy of it was queued.
bool CopyEngine::is_ours(std::uint64_t address) const {
  return GlobalMemory::is_device_address(address) || memory_.find(address) != nullptr;
}

void CopyEngine::store(std::uint64_t address, std::span<const std::byte> bytes) {
  if (is_ours(address)) return memory_.write(address, bytes);
  std::memmove(host_pointer(address), bytes.data(), bytes.size());
}

}  // namespace heddle
