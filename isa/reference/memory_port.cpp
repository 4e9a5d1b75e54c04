#include "isa/reference/memory_port.h"

#include <algorithm>
#include <cstring>

#include "isa/machine/host_atomic.h"
#include "isa/reference/lane_words.h"

namespace heddle::reference {
namespace {

constexpr unsigned kSectorBytes = 32;

template <class Value>
Value read_as(const std::byte* bytes) {
  Value value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// A whole warp's loads of `Count` words, from `data`, which stands for the address `base`.
template <unsigned Count>
HEDDLE_VECTORIZED void gather(const std::byte* data, std::uint64_t base, const LaneAddresses& addresses,
                              Row* __restrict rows) {
#pragma GCC unroll 32
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const auto words = read_as<std::array<std::uint32_t, Count>>(data + (addresses[lane] - base));
    for (unsigned word = 0; word < Count; ++word) rows[word][lane] = words[word];
  }
}

template <unsigned Count>
void scatter(std::byte* data, std::uint64_t base, const LaneAddresses& addresses, const Row* rows) {
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    std::byte* const to = data + (addresses[lane] - base);
    for (unsigned word = 0; word < Count; ++word)
      std::memcpy(to + std::size_t{4} * word, &rows[word][lane], 4);
  }
}

// The lanes whose sector is not that of the lane before.
HEDDLE_VECTORIZED LaneMask sector_changes(const LaneAddresses& addresses) {
  std::uint64_t changes = 1;
  for (std::uint64_t lane = 1; lane < kWarpSize; ++lane)
    changes |= -((addresses[lane] ^ addresses[lane - 1]) / kSectorBytes) >> 63 << lane;
  return static_cast<LaneMask>(changes);
}

// The lanes whose address is not `bytes` after that of the lane before.
HEDDLE_VECTORIZED LaneMask address_jumps(const LaneAddresses& addresses, std::uint64_t bytes) {
  std::uint64_t jumps = 1;
  for (std::uint64_t lane = 1; lane < kWarpSize; ++lane) {
    const std::uint64_t gap = addresses[lane] - addresses[lane - 1] - bytes;
    jumps |= (gap | -gap) >> 63 << lane;
  }
  return static_cast<LaneMask>(jumps);
}

// Idle lanes count too, which only widens the bounds.
HEDDLE_VECTORIZED void note_local_write(const LaneAddresses& addresses, WarpState& warp) {
  std::uint64_t low = warp.local_low, high = warp.local_high;
  for (const std::uint64_t address : addresses) {
    low &= address;
    high |= address;
  }
  warp.local_low = low;
  warp.local_high = high;
}

using Packed = std::array<std::uint32_t, kWarpSize * 4>;

template <unsigned Count>
HEDDLE_VECTORIZED void pack_words(const Row* __restrict rows, Packed& packed) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    for (unsigned word = 0; word < Count; ++word) packed[lane * Count + word] = rows[word][lane];
  }
}

template <unsigned Count>
HEDDLE_VECTORIZED void unpack_words(const Packed& packed, Row* __restrict rows) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    for (unsigned word = 0; word < Count; ++word) rows[word][lane] = packed[lane * Count + word];
  }
}

// Each lane's `bytes` bytes, one lane after another.
void pack(const Row* rows, unsigned bytes, Packed& packed) {
  if (bytes == 4) return pack_words<1>(rows, packed);
  if (bytes == 8) return pack_words<2>(rows, packed);
  if (bytes == 16) return pack_words<4>(rows, packed);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    // The next lane overwrites what is too much.
    std::memcpy(reinterpret_cast<std::byte*>(packed.data()) + std::size_t{lane} * bytes, &rows[0][lane], 2);
  }
}

void unpack(const Packed& packed, const Access& access, Row* rows) {
  if (access.bytes == 4) return unpack_words<1>(packed, rows);
  if (access.bytes == 8) return unpack_words<2>(packed, rows);
  if (access.bytes == 16) return unpack_words<4>(packed, rows);
  const auto as = [&]<class Value>(Value /*type*/) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      rows[0][lane] =
          read_as<Value>(reinterpret_cast<const std::byte*>(packed.data()) + lane * sizeof(Value));
  };
  if (access.bytes == 1) return access.sign_extend ? as(std::int8_t{}) : as(std::uint8_t{});
  return access.sign_extend ? as(std::int16_t{}) : as(std::uint16_t{});
}

// Where a lane's half of a fragment lies in its 8x8 matrix.
struct Cell {
  unsigned row, column;
};
Cell cell_of(const Access& access, unsigned lane, unsigned half) {
  const Cell cell{lane / 4, lane % 4 * 2 + half};
  return access.transpose ? Cell{cell.column, cell.row} : cell;
}

}  // namespace

void MemoryPort::access(ThreadBlock& block, WarpState& warp, LaneMask lanes, const Row* sources,
                        Row* results) {
  const Request request{block, warp, launch_.kernel->code[warp.pc], sources, results};
  const Access& access = request.instruction.access;
  if (access.kind == AccessKind::kPrefetch) return;
  form_addresses(access, sources, addresses_);
  if (access.kind == AccessKind::kCopyAsync) return copy(request, lanes);
  if (access.kind != AccessKind::kLoad && access.kind != AccessKind::kStore) check(request, lanes);

  LaneMask global = 0;
  LaneMask shared = 0;
  for (LaneMask left = lanes_with_address(access, lanes); left != 0;) {
    const unsigned first = std::countr_zero(left);
    const AddressRange range = range_for(access, addresses_[first], launch_, memory_);
    Part part{.lanes = left & lanes_within(range, addresses_, bytes_at_address(access)),
              .base = range.base,
              .data = range.data};
    if (range.space == Space::kShared) {
      if (access.space == Space::kGeneric) part.peer = &block.cluster().blocks()[rank_in(range.base)];
      part.data = (part.peer != nullptr ? *part.peer : block).shared();
    }
    if (range.read_only) check(request, left);
    if ((part.lanes & bit(first)) == 0) {
      check(request, left);
      if (range.space == Space::kShared) {
        load(access, {.lanes = LaneMask{1} << first, .base = range.base, .data = part.data}, results);
        shared |= bit(first);
      } else {
        load_stray(access, first, results);
      }
      if (range.space == Space::kGlobal) global |= bit(first);
      left &= ~bit(first);
      continue;
    }
    if (range.space == Space::kShared) {
      part.space = Space::kShared;
      shared |= part.lanes;
    } else if (range.space == Space::kLocal) {
      part.space = Space::kLocal;
      part.data = warp.local;
      part.lane_stride = local_stride(*launch_.kernel);
      if (access.kind != AccessKind::kLoad) note_local_write(addresses_, warp);
    } else if (range.space == Space::kGlobal) {
      global |= part.lanes;
      part.hosts_too = reinterpret_cast<std::uintptr_t>(range.data) == range.base;
    }
    if (draft_ != nullptr && part.space == Space::kGlobal) {
      serve_in_draft(request, part);
    } else {
      serve(request, part);
    }
    left &= ~part.lanes;
  }

  if (access.kind == AccessKind::kAtomic || access.kind == AccessKind::kReduce) {
    ++counts_.atomic_requests;
    return;
  }
  const bool loads = access.kind == AccessKind::kLoad || access.kind == AccessKind::kLoadMatrix;
  if (shared != 0) ++(loads ? counts_.shared_load_requests : counts_.shared_store_requests);
  if (global == 0) return;
  ++(loads ? counts_.global_load_requests : counts_.global_store_requests);
  (loads ? counts_.global_load_sectors : counts_.global_store_sectors) += count_sectors(global);
}

void MemoryPort::check(const Request& request, LaneMask lanes) const {
  if (const auto fault = check_access(request.instruction, request.warp.pc, request.sources, addresses_,
                                      lanes, request.warp.identity, memory_)) {
    throw explain(*fault, memory_);
  }
}

void MemoryPort::announce(const Request& request, Touch::Kind kind, const Part& part, unsigned bytes,
                          const Row* data) const {
  for (Monitor* monitor : monitors_) {
    monitor->touching({request.block, part.peer != nullptr ? *part.peer : request.block, request.warp,
                       request.instruction, kind, part.space, part.lanes, bytes, addresses_, data});
  }
}

void MemoryPort::serve(const Request& request, const Part& part) {
  const Access& access = request.instruction.access;
  const Row* data = request.sources + access.address_words();
  const unsigned bytes = bytes_at_address(access);
  switch (access.kind) {
    case AccessKind::kLoad:
      announce(request, Touch::Kind::kRead, part, bytes);
      return load(access, part, request.results);
    case AccessKind::kStore:
      announce(request, Touch::Kind::kWrite, part, bytes, data);
      return store(access, part, data);
    case AccessKind::kLoadMatrix:
      announce(request, Touch::Kind::kRead, part, bytes);
      return load_matrices(access, part, request.results);
    case AccessKind::kStoreMatrix:
      announce(request, Touch::Kind::kWrite, part, bytes);
      return store_matrices(access, part, data);
    default:
      announce(request, Touch::Kind::kUpdate, part, bytes);
      return update(access, part, data, request.results);
  }
}

// Visits the stretches of memory that neighbouring lanes cover, each with its bytes in `packed`.
void MemoryPort::each_stretch(const Part& part, unsigned bytes, std::byte* packed, auto visit) const {
  const LaneMask followers = part.lanes & part.lanes << 1 & ~address_jumps(addresses_, bytes);
  for (const unsigned lane : SetBits(part.lanes & ~followers)) {
    const std::size_t lanes = 1 + std::countr_one(std::uint64_t{followers} >> (lane + 1));
    visit(bytes_of(part, lane), std::span(packed + std::size_t{lane} * bytes, lanes * bytes));
  }
}

void MemoryPort::serve_in_draft(const Request& request, const Part& part) {
  const Access& access = request.instruction.access;
  const Row* data = request.sources + access.address_words();
  const GlobalMemory::Allocation& allocation = *memory_.find(part.base);
  alignas(64) Packed packed;
  auto* const bytes = reinterpret_cast<std::byte*>(packed.data());
  if (access.kind == AccessKind::kLoad) {
    if (!draft_->takes(allocation, Draft::Use::kRead)) {
      if (!draft_->spoilt()) load(access, part, request.results);
      return;
    }
    // Other lanes may have read from another allocation.
    if (part.lanes != kAllLanes) pack(request.results, access.bytes, packed);
    each_stretch(part, access.bytes, bytes, [&](std::byte* home, auto to) { draft_->read(home, to); });
    unpack(packed, access, request.results);
  } else if (access.kind == AccessKind::kStore) {
    if (!draft_->takes(allocation, Draft::Use::kWrite)) return;
    pack(data, access.bytes, packed);
    each_stretch(part, access.bytes, bytes, [&](std::byte* home, auto from) { draft_->write(home, from); });
  } else if (access.kind == AccessKind::kReduce && access.atomic_op != AtomicOp::kCompareAndSwap) {
    if (!draft_->takes(allocation, Draft::Use::kReduce)) return;
    for (const unsigned lane : SetBits(part.lanes))
      draft_->reduce(bytes_of(part, lane), access, lane_words(data, access.data_words(), lane));
  } else {
    draft_->spoil();  // what an atomic returns nearly always depends on earlier blocks
  }
}

void MemoryPort::read_for_copy(std::uint64_t address, std::span<std::byte> bytes) const {
  if (draft_ == nullptr) return memory_.read(address, bytes);
  const GlobalMemory::Allocation& allocation = *memory_.find(address);
  if (draft_->takes(allocation, Draft::Use::kRead)) {
    draft_->read(allocation.data + (address - allocation.address), bytes);
  } else if (!draft_->spoilt()) {
    memory_.read(address, bytes);
  }
}

void MemoryPort::write_for_copy(std::uint64_t address, std::span<const std::byte> bytes) {
  const GlobalMemory::Allocation& allocation = *memory_.find(address);
  std::byte* const home = allocation.data + (address - allocation.address);
  if (draft_ == nullptr) return put(home, bytes.data(), bytes.size());
  if (draft_->takes(allocation, Draft::Use::kWrite)) draft_->write(home, bytes);
}

void MemoryPort::put(std::byte* to, const void* from, unsigned bytes) {
  unchanged_ = unchanged_ && std::memcmp(to, from, bytes) == 0;
  std::memcpy(to, from, bytes);
}

void MemoryPort::load(const Access& access, const Part& part, Row* results) const {
  if (part.lanes == kAllLanes && part.lane_stride == 0) {
    if (access.bytes == 4) return gather<1>(part.data, part.base, addresses_, results);
    if (access.bytes == 8) return gather<2>(part.data, part.base, addresses_, results);
    if (access.bytes == 16) return gather<4>(part.data, part.base, addresses_, results);
  }
  const auto load_as = [&]<class Value>(Value /*type*/, unsigned word) {
    Row& row = results[word];
    for (const unsigned lane : SetBits(part.lanes)) {
      row[lane] = read_as<Value>(bytes_of(part, lane) + std::size_t{4} * word);
    }
  };
  if (access.bytes == 1) return access.sign_extend ? load_as(std::int8_t{}, 0) : load_as(std::uint8_t{}, 0);
  if (access.bytes == 2) return access.sign_extend ? load_as(std::int16_t{}, 0) : load_as(std::uint16_t{}, 0);
  for (unsigned word = 0; word < access.data_words(); ++word) load_as(std::uint32_t{}, word);
}

// The check has let this lane read past the end of a buffer.
void MemoryPort::load_stray(const Access& access, unsigned lane, Row* results) const {
  std::array<std::byte, sizeof(Words)> bytes{};
  memory_.read(addresses_[lane], std::span(bytes).first(access.bytes));
  load(access, {.lanes = LaneMask{1} << lane, .base = addresses_[lane], .data = bytes.data()}, results);
}

void MemoryPort::store(const Access& access, const Part& part, const Row* data) {
  if (access.bytes < 4 || unchanged_) {
    for (const unsigned lane : SetBits(part.lanes)) {
      put(bytes_of(part, lane), lane_words(data, access.data_words(), lane).data(), access.bytes);
    }
    return;
  }
  if (part.lanes == kAllLanes && part.lane_stride == 0) {
    if (access.bytes == 4) return scatter<1>(part.data, part.base, addresses_, data);
    return (access.bytes == 8 ? scatter<2> : scatter<4>)(part.data, part.base, addresses_, data);
  }
  for (unsigned word = 0; word < access.data_words(); ++word) {
    for (const unsigned lane : SetBits(part.lanes)) {
      std::memcpy(bytes_of(part, lane) + std::size_t{4} * word, &data[word][lane], 4);
    }
  }
}

void MemoryPort::update(const Access& access, const Part& part, const Row* operands, Row* results) {
  const unsigned words = access.data_words();
  const unsigned compared_words = access.atomic_op == AtomicOp::kCompareAndSwap ? words : 0;
  for (const unsigned lane : SetBits(part.lanes)) {
    std::byte* const at = bytes_of(part, lane);
    Words old{}, value{};
    std::memcpy(old.data(), at, access.bytes);
    do {
      value = updated(access, old, lane_words(operands, words, lane),
                      lane_words(operands + words, compared_words, lane));
    } while (part.hosts_too && !swap_with_host(at, std::as_writable_bytes(std::span(old)).first(access.bytes),
                                               std::as_bytes(std::span(value)).first(access.bytes)));
    if (!part.hosts_too) std::memcpy(at, value.data(), access.bytes);
    unchanged_ = unchanged_ && value == old;
    for (unsigned word = 0; word < words; ++word) results[word][lane] = old[word];
  }
}

void MemoryPort::load_matrices(const Access& access, const Part& part, Row* results) const {
  for (unsigned matrix = 0; matrix < access.data_words(); ++matrix) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const auto half = [&](unsigned which) -> std::uint32_t {
        const Cell cell = cell_of(access, lane, which);
        const unsigned owner = 8 * matrix + cell.row;
        if ((part.lanes & bit(owner)) == 0) return 0;
        return read_as<std::uint16_t>(bytes_of(part, owner) + std::size_t{2} * cell.column);
      };
      results[matrix][lane] = half(1) << 16 | half(0);
    }
  }
}

void MemoryPort::store_matrices(const Access& access, const Part& part, const Row* data) {
  for (unsigned matrix = 0; matrix < access.data_words(); ++matrix) {
    for (unsigned half = 0; half < 2 * kWarpSize; ++half) {
      const Cell cell = cell_of(access, half / 2, half % 2);
      const unsigned owner = 8 * matrix + cell.row;
      const auto value = static_cast<std::uint16_t>(data[matrix][half / 2] >> half % 2 * 16);
      if ((part.lanes & bit(owner)) != 0)
        put(bytes_of(part, owner) + std::size_t{2} * cell.column, &value, 2);
    }
  }
}

void MemoryPort::copy(const Request& request, LaneMask lanes) {
  check(request, lanes);
  const Access& access = request.instruction.access;
  std::array<Words, kWarpSize> values{};
  LaneMask reading = 0;
  for (const unsigned lane : SetBits(lanes)) {
    const std::uint32_t bytes = std::min<std::uint32_t>(request.sources[3][lane], access.bytes);
    if (bytes == 0) continue;
    reading |= bit(lane);
    const GlobalMemory::Allocation* source = memory_.find(addresses_[lane]);
    if (source != nullptr && source->holds(addresses_[lane], bytes))
      announce(request, Touch::Kind::kRead, {.lanes = LaneMask{1} << lane}, bytes);
    read_for_copy(addresses_[lane], std::as_writable_bytes(std::span(values[lane])).first(bytes));
  }
  ++counts_.global_load_requests;
  counts_.global_load_sectors += count_sectors(reading);

  form_addresses({.space = Space::kShared, .offset = access.shared_offset}, request.sources + 2, addresses_);
  for (std::uint64_t& address : addresses_) address = offset_in_block(address);
  const Part shared{.space = Space::kShared, .lanes = lanes, .data = request.block.shared()};
  announce(request, Touch::Kind::kWrite, shared, access.bytes);
  for (const unsigned lane : SetBits(lanes)) put(bytes_of(shared, lane), values[lane].data(), access.bytes);
}

unsigned MemoryPort::count_sectors(LaneMask lanes) const {
  LaneAddresses sectors;
  unsigned count = 0;
  std::uint64_t highest = 0;
  const LaneMask repeats = lanes << 1 & ~sector_changes(addresses_);
  for (const unsigned lane : SetBits(lanes & ~repeats)) {
    const std::uint64_t sector = addresses_[lane] / kSectorBytes;
    if (sector == highest) continue;
    if (sector < highest &&
        std::find(sectors.begin(), sectors.begin() + count, sector) != sectors.begin() + count) {
      continue;
    }
    highest = std::max(highest, sector);
    sectors[count++] = sector;
  }
  return count;
}

}  // namespace heddle::reference
