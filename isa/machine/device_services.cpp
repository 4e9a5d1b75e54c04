#include "isa/machine/device_services.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstring>
#include <fmt/core.h>
#include <string_view>

#include "isa/support/error.h"

namespace heddle {
namespace {

// The start of the allocation. device_library.ptx has the same offsets.
struct Header {
  std::uint64_t printed_bytes = 0, lost_calls = 0;
  std::uint64_t print_capacity = 0, print_address = 0;
  std::uint64_t heap_limit = 0, heap_used = 0;
  std::uint64_t arena_address = 0, arena_bytes = 0, arena_used = 0;
  std::uint64_t rings_address = 0;
};
constexpr std::uint64_t kHeaderBytes =
    4096;  // with the counters of each size class, from byte 256, and the locks
constexpr std::uint64_t kMaxHeapBytes = std::uint64_t{1} << 34;

bool is_among(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

// Reads what vprintf wrote: each format, with an argument after each '*' and each conversion.
class PrintedCalls {
 public:
  explicit PrintedCalls(std::string_view records) : rest_(records) {}

  std::string text() && {
    while (!rest_.empty()) {
      const char next = take();
      if (next == '%') {
        convert();
      } else if (next != '\0') {
        text_ += next;
      }
    }
    return std::move(text_);
  }

 private:
  static constexpr int kWidest = 1 << 16;

  char take() {
    if (rest_.empty()) return '\0';
    const char next = rest_.front();
    rest_.remove_prefix(1);
    return next;
  }

  std::uint64_t take_number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 8)
      value |= std::uint64_t{static_cast<std::uint8_t>(take())} << shift;
    return value;
  }

  std::string take_string() {
    std::string text;
    for (char next = take(); next != '\0'; next = take()) text += next;
    return text;
  }

  // Only flags, a width and a precision of a sane size reach the host's printf.
  static bool is_well_formed(std::string_view layout) {
    const auto skip_number = [&] {
      int value = 0;
      for (; !layout.empty() && layout[0] >= '0' && layout[0] <= '9' && value <= kWidest;
           layout.remove_prefix(1)) {
        value = value * 10 + (layout[0] - '0');
      }
      return value <= kWidest;
    };
    layout.remove_prefix(std::min(layout.find_first_not_of("-+ #0"), layout.size()));
    if (!skip_number()) return false;
    if (layout.starts_with('.')) layout.remove_prefix(1);
    return skip_number() && layout.empty();
  }

  template <class Value>
  void append(const std::string& layout, std::string_view conversion, Value value) {
    const std::string format = fmt::format("%{}{}", layout, conversion);
    const std::size_t start = text_.size();
    const auto length =
        static_cast<std::size_t>(std::max(std::snprintf(nullptr, 0, format.c_str(), value), 0));
    text_.resize(start + length);
    std::snprintf(&text_[start], length + 1, format.c_str(), value);
  }

  void append_integer(const std::string& layout, std::string_view size, char conversion,
                      std::uint64_t value) {
    unsigned unused_bits = size.empty() ? 32 : 0;
    if (size.starts_with('h')) unused_bits = size == "h" ? 48 : 56;
    const std::uint64_t high = value << unused_bits;
    const std::string wide = fmt::format("ll{}", conversion);
    if (conversion == 'd' || conversion == 'i') {
      return append(layout, wide, static_cast<long long>(high) >> unused_bits);
    }
    append(layout, wide, static_cast<unsigned long long>(high >> unused_bits));
  }

  void append_conversion(const std::string& layout, const std::string& size, char conversion) {
    const std::string string = conversion == 's' ? take_string() : "";
    const std::uint64_t value = conversion == 's' ? 0 : take_number();
    if (!is_well_formed(layout) || !is_among(conversion, "sdiouxXaAeEfFgGcp")) {
      text_ += fmt::format("%{}{}{}", layout, size, conversion);
    } else if (conversion == 's') {
      append(layout, "s", string.c_str());
    } else if (conversion == 'c') {
      append(layout, "c", static_cast<int>(value));
    } else if (conversion == 'p') {
      append(layout, "s", (value == 0 ? "(nil)" : fmt::format("{:#x}", value)).c_str());
    } else if (is_among(conversion, "diouxX")) {
      append_integer(layout, size, conversion, value);
    } else {
      append(layout, {&conversion, 1}, std::bit_cast<double>(value));
    }
  }

  void convert() {
    std::string layout;
    std::string size;
    char next = take();
    for (; next != '\0' && next != '%'; next = take()) {
      if (is_among(next, "hlLjtz")) {
        size += next;
      } else if (next >= 'A') {
        break;
      } else if (next != '*') {
        layout += next;
      } else if (const auto value = static_cast<std::int32_t>(take_number());
                 value >= 0 || !layout.ends_with('.')) {
        layout += std::to_string(value);
      } else {
        layout.pop_back();  // a negative precision counts as none
      }
    }
    if (next == '%') return text_.push_back('%');
    if (next != '\0') append_conversion(layout, size, next);
  }

  std::string_view rest_;
  std::string text_;
};

// Chunks are powers of two and never merge, so the arena is a few times what may be in use at once.
std::uint64_t arena_bytes_for(std::uint64_t heap_bytes) {
  return std::bit_ceil(std::max(heap_bytes, kHeaderBytes)) * 4;
}
std::uint64_t rings_bytes_for(std::uint64_t heap_bytes) { return arena_bytes_for(heap_bytes) / 4; }

}  // namespace

DeviceServices::DeviceServices(GlobalMemory& memory, std::uint64_t heap_bytes, bool narrow_addresses)
    : DeviceServices(0, heap_bytes, narrow_addresses ? kPrintBytes / 16 : kPrintBytes) {
  const std::uint64_t bytes = bytes_for(heap_bytes, print_bytes_);
  // Wide gaps on both sides keep a kernel that overruns a buffer from landing here unnoticed.
  const std::uint64_t distance = std::uint64_t{1} << (narrow_addresses ? 24 : 34);
  const auto region = narrow_addresses ? GlobalMemory::Region::kModule : GlobalMemory::Region::kDevice;
  const auto leave_gap = [&] {
    memory.free(memory.allocate({.internal = true, .region = region}, distance).address);
  };
  leave_gap();
  address_ =
      memory.allocate({.name = "the device's heap", .bytes = bytes, .region = region}, distance).address;
  leave_gap();
  start([&](std::uint64_t address, std::span<const std::byte> data) { memory.write(address, data); }, true);
}

std::uint64_t DeviceServices::bytes_for(std::uint64_t heap_bytes, std::uint64_t print_bytes) {
  if (heap_bytes > kMaxHeapBytes) {
    throw InputError(
        fmt::format("error: the device's heap can have at most {} bytes, not {}", kMaxHeapBytes, heap_bytes));
  }
  return kHeaderBytes + print_bytes + rings_bytes_for(heap_bytes) + arena_bytes_for(heap_bytes);
}

void DeviceServices::start(const Writer& write, bool holds_zeros) const {
  const std::uint64_t print_address = address_ + kHeaderBytes, rings_address = print_address + print_bytes_;
  const Header header{.print_capacity = print_bytes_,
                      .print_address = print_address,
                      .heap_limit = heap_bytes_,
                      .arena_address = rings_address + rings_bytes_for(heap_bytes_),
                      .arena_bytes = arena_bytes_for(heap_bytes_),
                      .rings_address = rings_address};
  static constexpr std::array<std::byte, kHeaderBytes> kZeros{};
  for (std::uint64_t at = address_; !holds_zeros && at < header.arena_address; at += kZeros.size())
    write(at, std::span(kZeros).first(std::min<std::uint64_t>(kZeros.size(), header.arena_address - at)));
  write(address_, std::as_bytes(std::span(&header, 1)));
}

bool DeviceServices::heap_was_used(const Reader& read) const {
  Header header;
  read(address_, std::as_writable_bytes(std::span(&header, 1)));
  return header.arena_used != 0;
}

DeviceServices::Output DeviceServices::drain(const Reader& read, const Writer& write) const {
  std::array<std::uint64_t, 2> counts{};  // the header's first two fields
  read(address_, std::as_writable_bytes(std::span(counts)));
  const auto [printed_bytes, lost_calls] = counts;
  if (printed_bytes == 0) return {};
  std::string records(std::min(printed_bytes, print_bytes_), '\0');
  read(address_ + kHeaderBytes, std::as_writable_bytes(std::span(records)));
  Output output{PrintedCalls(records).text(), lost_calls};
  // Zeros print as nothing, which is what a call that was cut short by a fault should leave.
  std::fill(records.begin(), records.end(), '\0');
  write(address_ + kHeaderBytes, std::as_bytes(std::span(records)));
  counts = {};
  write(address_, std::as_bytes(std::span(counts)));
  return output;
}

}  // namespace heddle
