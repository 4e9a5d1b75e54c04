#include "systemc/lsu/shared_banks.h"

#include <cstring>
#include <new>
#include <stdexcept>

#include "isa/machine/atomics.h"
#include "isa/support/bits.h"
#include "systemc/config/lsu_config.h"

namespace heddle {

std::uint8_t* SharedBanks::allocate() {
  bytes_.reset(static_cast<std::uint8_t*>(std::calloc(kMaxSharedBytes, 1)));
  if (!bytes_) throw std::bad_alloc();
  return bytes_.get();
}

void SharedBanks::serve(const DecodedAccess& access, LaneMask lanes, LsuRows& rows) {
  if (access.returns_data()) load_lanes(bytes(), access.shared_addresses, lanes, access.format, rows);
  if (access.is_atomic()) {
    update(access, lanes);
  } else if (!access.returns_data()) {
    store_lanes(bytes(), access.shared_addresses, lanes, access.format, access.data);
  }
}

void SharedBanks::update(const DecodedAccess& access, LaneMask lanes) {
  const unsigned size = access.format.bytes;
  if ((size != 4 && size != 8) || access.access.atomic_type > AtomicType::kSigned) {
    throw std::logic_error("shared memory has only integer atomics of 4 and 8 bytes");
  }
  for (unsigned lane : SetBits(lanes)) {
    const auto operand = [&](unsigned row) {
      return access.data[row][lane] | (size == 8 ? std::uint64_t{access.data[row + 1][lane]} << 32 : 0);
    };
    std::uint8_t* place = bytes() + access.shared_addresses[lane];
    std::uint64_t value = 0;
    std::memcpy(&value, place, size);
    value = apply_atomic(access.access.atomic_op, access.access.atomic_type, size, value, operand(0),
                         operand(size / 4));
    std::memcpy(place, &value, size);
  }
}

void SharedBanks::copy(const TrackedAccess& access, const TrackedCopy& copy, const LineData& line,
                       LaneMask lanes) {
  for (unsigned lane : SetBits(lanes)) {
    std::uint8_t* place = bytes() + copy.destinations[lane];
    std::memcpy(place, line.data() + access.offsets[lane], copy.bytes[lane]);
    std::memset(place + copy.bytes[lane], 0, access.format.bytes - copy.bytes[lane]);
  }
}

}  // namespace heddle
