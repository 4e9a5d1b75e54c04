#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace heddle {

// Ends a GPU's atomic on bytes that the host's threads may update too. If they are no longer as `seen`, it
// only reads them into `seen` again, and fails.
inline bool swap_with_host(std::byte* at, std::span<std::byte> seen, std::span<const std::byte> value) {
  const auto swap_as = [&]<class Word>(Word expected) {
    Word wanted;
    std::memcpy(&expected, seen.data(), sizeof(Word));
    std::memcpy(&wanted, value.data(), sizeof(Word));
    const bool swapped =
        std::atomic_ref(*reinterpret_cast<Word*>(at)).compare_exchange_strong(expected, wanted);
    std::memcpy(seen.data(), &expected, sizeof(Word));
    return swapped;
  };
  if (value.size() == 2) return swap_as(std::uint16_t{});
  if (value.size() == 4) return swap_as(std::uint32_t{});
  if (value.size() == 8) return swap_as(std::uint64_t{});
  std::memcpy(at, value.data(), value.size());
  return true;
}

}  // namespace heddle
