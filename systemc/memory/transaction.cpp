#include "systemc/memory/transaction.h"

#include <fmt/core.h>

#include "isa/machine/atomics.h"
#include "isa/support/error.h"

namespace heddle {

std::string_view name_of(BusOp op) {
  constexpr std::array<std::string_view, 6> kNames = {"read",   "write",    "atomic",
                                                      "reduce", "prefetch", "translate"};
  return kNames[static_cast<unsigned>(op)];
}

void Transaction::describe() {
  unsigned begin = 0, end = 0, runs = 0;
  if (op == BusOp::kWrite) {
    const std::uint64_t low = std::uint64_t{bytes[1]} << 32 | bytes[0],
                        high = std::uint64_t{bytes[3]} << 32 | bytes[2];
    const std::uint64_t low_starts = low & ~(low << 1), high_starts = high & ~(high << 1 | low >> 63);
    const auto up_to_two = [](std::uint64_t bits) { return (bits != 0) + ((bits & (bits - 1)) != 0); };
    runs = up_to_two(low_starts) + up_to_two(high_starts);
    begin = low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high);
    end = high != 0 ? 64 + std::bit_width(high) : std::bit_width(low);
  }
  if (runs == 0) {
    begin = std::countr_zero(sectors) * kSectorBytes;
    end = std::bit_width(sectors) * kSectorBytes;
  }
  const bool has_gaps = op == BusOp::kWrite && runs != 1;
  if (has_gaps) {
    for (unsigned offset = begin / 8 * 8; offset < end; offset += 8) {
      const std::uint64_t enables = bits_to_bytes(bytes[offset / kSectorBytes] >> (offset % kSectorBytes));
      std::memcpy(&extras().byte_enables[offset], &enables, 8);
    }
  }
  set_command(op == BusOp::kWrite       ? tlm::TLM_WRITE_COMMAND
              : op == BusOp::kTranslate ? tlm::TLM_IGNORE_COMMAND
                                        : tlm::TLM_READ_COMMAND);
  set_address(line_address + begin);
  set_data_ptr(&data[begin]);
  set_data_length(end - begin);
  set_streaming_width(end - begin);
  set_byte_enable_ptr(has_gaps ? &extras().byte_enables[begin] : nullptr);
  set_byte_enable_length(has_gaps ? end - begin : 0);
  set_dmi_allowed(false);
  set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
}

Transaction::Extras& Transaction::extras() {
  if (!extras_) extras_ = std::make_unique<Extras>();
  return *extras_;
}

void Transaction::apply_atomic_to(LineData& line) {
  copy_sectors(data, line, sectors);
  const AtomicOperands& atomic = operands();
  const bool swaps = atomic.op == AtomicOp::kCompareAndSwap;
  // A 16-byte compare-and-swap is one comparison, not one for each half.
  const unsigned size = swaps ? atomic.bytes : atomic_element_bytes(atomic.type, atomic.bytes);
  for_each_run(bytes, [&](unsigned begin, unsigned count) {
    for (unsigned offset = begin; offset < begin + count; offset += size) {
      if (swaps) {
        if (std::memcmp(&line[offset], &atomic.compare[offset], size) != 0) continue;
        std::memcpy(&line[offset], &atomic.values[offset], size);
        continue;
      }
      std::uint64_t value = 0, operand = 0;
      std::memcpy(&value, &line[offset], size);
      std::memcpy(&operand, &atomic.values[offset], size);
      value = apply_atomic(atomic.op, atomic.type, size, value, operand, 0);
      std::memcpy(&line[offset], &value, size);
    }
  });
}

void Transaction::throw_refusal(const char* initiator) const {
  throw InputError(fmt::format("error: the memory bound to {} answered a {} of {} bytes at {:#x} with {}",
                               initiator, is_write() ? "write" : "read", get_data_length(), get_address(),
                               get_response_string()));
}

}  // namespace heddle
